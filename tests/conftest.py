"""Makes this checkout importable as `densiclust`, whatever its folder is called."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"


def _linked():
    """A folder with a link to the checkout, by which child processes find the package too.

    The one that `./run` made is preferred, because numba keeps compiled code by path.
    """
    for folder in map(Path, sys.path):
        if (link := folder.absolute() / "densiclust").is_symlink() and link.resolve() == ROOT:
            return link.parent
    folder = Path(tempfile.mkdtemp(prefix="densiclust-tests-"))
    (folder / "densiclust").symlink_to(ROOT, target_is_directory=True)
    atexit.register(shutil.rmtree, folder)
    return folder


PLUGINS = _linked()
sys.path.insert(0, str(PLUGINS))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(PLUGINS), os.environ.get("PYTHONPATH")])
)

# conda lets PROJ fetch datum grids, and no test may depend on the network.
os.environ["PROJ_NETWORK"] = "OFF"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--headless", nargs="?", const=str(PLUGINS), metavar="PLUGINS",
        help="run the cases of data safety through qgis_process, with the plugin in this folder",
    )  # fmt: skip


@pytest.fixture(scope="session")
def shared():
    """The folder of real catalogs and labelled sets, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the real data sets in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def plugins_folder():
    """A folder that holds this checkout under the name `densiclust`."""
    return PLUGINS
