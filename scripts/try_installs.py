"""Installs the package into clean virtual environments, with no QGIS, and clusters in each.

The wheel gets numpy 1.24 and the git URL numpy 2. Both come from the last commit. Start it as
`./run try-installs`.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
JOB = """
import importlib.util, sys
import geopandas, numpy, densiclust as dc
assert dc.__file__.startswith(sys.prefix) and not importlib.util.find_spec("qgis")
rng = numpy.random.default_rng(0)
xy = numpy.vstack([rng.normal(centre, 0.01, (300, 2)) for centre in ((20, 60), (21, 61))])
points = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(*xy.T), crs=4326)
hulls = dc.cluster(points, dc.DPS()).hulls
assert len(hulls) == 2 and hulls.is_valid.all(), hulls
print(f"numpy {numpy.__version__}: {len(hulls)} hulls")
"""


def main(folder: Path) -> None:
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, env=clean, check=True)

    url = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", url)
    for name, wanted in {
        "wheel": (str(next(folder.glob("*.whl"))), "numpy==1.24.*"),
        "git": (url, "numpy>=2"),
    }.items():
        print(f"From the {name} install, ", end="", flush=True)
        run(sys.executable, "-m", "venv", name)
        run(folder / name / "bin" / "python", "-m", "pip", "install", "--quiet", *wanted)
        run(folder / name / "bin" / "python", "-c", JOB)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="densiclust-installs-") as temporary:
        main(Path(temporary).resolve())
