"""How long Cancel keeps a user waiting, at each stage of a run in QGIS."""

from __future__ import annotations

import json
import math
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

from densiclust.algorithms.specs.methods import METHODS

from .files import MILLION, Bench
from .rows import Cost, Row

# A stage; its algorithm and parameters; and at what percent, and how much later, Cancel is pressed.
Case = tuple[str, str, dict[str, Any], float, float]


def cancel(bench: Bench, points: int = MILLION) -> Iterator[Row]:
    """The longer of the wait after a press late in the stage, and any earlier spell of deafness."""
    bench.layer(points, "csv")
    catalog = str(bench.folder / f"points{points}.csv")
    arguments = (bench.layer(1000), bench.layer(points), catalog)
    command = [sys.executable, "-W", "ignore", "-m", __name__, *arguments]
    printed = subprocess.check_output(command, cwd=bench.folder, env=bench.environment)
    for stage, seconds in json.loads(printed).items():
        yield Row(f"Cancel: {stage}", points, Cost(seconds), target="1 s", met=seconds <= 1)


def _cases(layer: str, catalog: str) -> Iterator[Case]:
    from qgis.core import QgsProcessingFeatureSourceDefinition

    plain = {"INPUT": layer, "RADIUS": 500, "MIN_SIZE": 10}
    table = plain | {"INPUT": catalog, "CRS": "EPSG:3067"}
    part = plain | {"INPUT": QgsProcessingFeatureSourceDefinition(layer, featureLimit=10**9)}
    yield "reading a GeoPackage", "dbscan", plain, 7, 0
    yield "reading a catalog", "dbscan", table, 5, 0
    for name in METHODS:
        yield name, name, {"INPUT": layer}, 50, 0
    yield "hulls", "dbscan", plain | {"HULLS": "hulls.gpkg"}, 55, 0
    yield "report", "dbscan", plain | {"REPORT": "report.html"}, 60, 0
    yield "writing through SQLite", "dbscan", plain | {"OUTPUT": "new.gpkg"}, 90, 0
    # With the last row written, these go on to build a spatial index.
    yield "writing through Arrow", "dbscan", table | {"OUTPUT": "new.gpkg"}, 97.99, 1
    yield "writing through a sink", "dbscan", part | {"OUTPUT": "new.gpkg"}, 97.99, 1
    yield "joining a GeoPackage", "dbscan", plain | {"OUTPUT": "shared.gpkg"}, 97.99, 2
    yield "writing FlatGeobuf", "dbscan", plain | {"OUTPUT": "new.fgb"}, 97.99, 0


def _wait(name: str, given: dict[str, Any], percent: float, later: float) -> float:
    from qgis.core import (
        QgsApplication,
        QgsProcessingContext,
        QgsProcessingException,
        QgsProcessingFeedback,
    )

    class Button(QgsProcessingFeedback):
        """Pressed by the clock, because a thread could not press it while the GIL is held."""

        pressed, longest, looked = math.inf, 0.0, time.perf_counter()

        def setProgress(self, reached: float) -> None:  # noqa: N802
            if reached >= percent:
                self.pressed = min(self.pressed, time.perf_counter() + later)

        def isCanceled(self) -> bool:  # noqa: N802
            now = time.perf_counter()
            self.longest, self.looked = max(self.longest, now - self.looked), now
            return now >= self.pressed

    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"densiclust:{name}")
    button, context = Button(False), QgsProcessingContext()
    try:
        algorithm.run(given, context, button, {}, False)
    except QgsProcessingException as error:
        if "cancelled" not in str(error):
            raise
    button.isCanceled()
    return max(button.longest, button.looked - button.pressed)


def main(small: str, layer: str, catalog: str) -> None:
    from qgis.core import QgsApplication

    import densiclust

    application = QgsApplication([], False)
    application.initQgis()
    plugin = densiclust.classFactory(None)
    plugin.initProcessing()
    for name in METHODS:  # imports and compiles
        _wait(name, {"INPUT": small, "HULLS": "hulls.gpkg", "REPORT": "report.html"}, math.inf, 0)
    shutil.copy(small, "shared.gpkg")
    print(json.dumps({case[0]: _wait(*case[1:]) for case in _cases(layer, catalog)}))
    plugin.unload()
    application.exitQgis()


if __name__ == "__main__":
    main(*sys.argv[1:])
