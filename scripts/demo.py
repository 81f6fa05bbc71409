"""Clusters the demo catalog with qgis_process and draws the result. Start it as `./run demo`."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

ROOT = Path(__file__).resolve().parents[1]


def draw(files: Sequence[Path], picture: Path) -> None:
    """A map of GeoPackages, topmost first, in the styles that they carry."""
    layers = [QgsVectorLayer(str(file), file.stem) for file in files]
    settings = QgsMapSettings()
    settings.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    settings.setLayers(layers)
    settings.setOutputSize(QSize(1000, 840))
    settings.setExtent(settings.fullExtent().scaled(1.03))
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(picture))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    points, hulls = folder / "clusters.gpkg", folder / "hulls.gpkg"
    command = [
        "qgis_process", "run", "densiclust:autocluster",
        f"--INPUT={ROOT / 'resources' / 'demo_catalog.csv'}",
        f"--OUTPUT={points}", f"--HULLS={hulls}", f"--REPORT={folder / 'report.html'}",
    ]  # fmt: skip
    if failure := subprocess.run(command, check=False).returncode:
        sys.exit(failure)
    application = QgsApplication([], False)
    application.initQgis()
    draw([points, hulls], folder / "map.png")
    application.exitQgis()
    print(f"\nOpen {folder / 'map.png'} or report.html beside it, or the layers in QGIS.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute() if sys.argv[1:] else ROOT / "demo-output")
