"""The Python libraries that QGIS may lack, and the command that installs them for this QGIS."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from qgis.PyQt.QtCore import QProcess, QProcessEnvironment

from ..algorithms.errors import DensiclustError
from ..algorithms.parallel.interpreter import candidates


@dataclass(frozen=True)
class Library:
    name: str  # to import, and to install with pip or conda
    purpose: str
    least: tuple[int, ...] = ()

    @property
    def requirement(self) -> str:
        return f"{self.name}>={'.'.join(map(str, self.least))}" if self.least else self.name


LIBRARIES = {
    each.name: each
    for each in (
        Library("numpy", "every run", (1, 24)),
        Library("numba", "every run", (0, 59)),
        Library("pyproj", "every run"),
        Library("shapely", "hulls and reports", (2, 0)),
        Library("pandas", "catalog files, and times written as text", (2, 0)),
        Library("scipy", "comparing labels"),
        Library("matplotlib", "reports and sweep sheets"),
        Library("openpyxl", ".xlsx files as input"),
        Library("pyogrio", ".xls and .ods files as input"),
        Library("pyarrow", "Parquet files as input, and faster reading and writing"),
    )
}
FOR_ANY_RUN = ("numpy", "numba", "pyproj")
PYTHON = (3, 10)
_NEWER_QGIS = "install QGIS 3.44 or later, which brings a newer one"


def version(name: str) -> str:
    return str(import_module(name).__version__)


def fault(name: str) -> str:
    """What is wrong with a library, as the end of a sentence; empty if nothing is."""
    try:
        found = version(name)
    except Exception as error:  # a numba that does not match numpy raises almost anything
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            return "is not installed"
        return f"is broken ({type(error).__name__}: {' '.join(str(error).split())[:200]})"
    if _numbers(found) < LIBRARIES[name].least:
        return f"is too old ({found}, where {LIBRARIES[name].requirement} is needed)"
    return ""


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))


def python_complaint() -> str:
    """One sentence if the Python of this QGIS is too old, which no package can mend."""
    if sys.version_info[:2] >= PYTHON:
        return ""
    needed = ".".join(map(str, PYTHON))
    found = platform.python_version()
    return f"This QGIS has Python {found}, and densiclust needs {needed}; {_NEWER_QGIS}."


def gdal_complaint() -> str:
    """One sentence if GDAL's numpy module does not load, as after pip has replaced numpy."""
    try:
        import_module("osgeo.gdal_array")
    except Exception as error:  # a mismatch raises ImportError, AttributeError or ValueError
        folder = Path(import_module("numpy").__path__[0]).parent
        return (
            f"GDAL cannot use numpy {version('numpy')} in {folder} ({type(error).__name__}), so "
            "large layers are read slowly and some tools of QGIS fail; if pip or qpip put it "
            f"there, close QGIS and remove it, as with: {_python()} -m pip uninstall numpy"
        )
    return ""


def complaint(*names: str) -> str:
    """One sentence on those of the libraries that do not work; empty if all do."""
    faults = {name: problem for name in names if (problem := fault(name))}
    if not faults:
        return ""
    causes = " and ".join(f"{name} {problem}" for name, problem in faults.items())
    return f"The Python package {causes}; {remedy(list(faults))}"


def require(*names: str) -> None:
    if message := complaint(*names):
        raise DensiclustError(message)


def explain(error: ImportError) -> str:
    """The complaint behind a failed import; empty if none of the libraries is the cause."""
    name = (error.name or "").partition(".")[0]
    return complaint(name) if name in LIBRARIES else ""


def remedy(names: Sequence[str], system: str = "") -> str:
    """How to install `names`. numpy is held at its version, because QGIS is built against it."""
    system = system or this_system()
    if system != "conda" and "too old" in fault("numpy"):
        return f"{_NEWER_QGIS}; a numpy from pip would break this one's GDAL."
    if system == "conda":
        command = f'conda install --prefix "{sys.prefix}" -c conda-forge {_requirements(names)}'
        return f"close QGIS and run: {command}"
    if system == "windows":
        return f"close QGIS and run in the OSGeo4W Shell: {_pip('python', names)}"
    commands = [_pip(_python(), names)]
    if system == "debian":
        # apt keeps numpy in step, but cannot give a package that it lacks or has too old.
        by_pip = [name for name in names if not _apt_has(LIBRARIES[name])]
        by_apt = [name for name in names if name not in by_pip]
        by_apt += ["pip"] * bool(by_pip and not find_spec("pip"))
        commands = [f"sudo apt install python3-{' python3-'.join(by_apt)}"] * bool(by_apt)
        commands += [f"PIP_BREAK_SYSTEM_PACKAGES=1 {_pip(_python(), by_pip)}"] * bool(by_pip)
    return f"close QGIS and run in a terminal: {' && '.join(commands)}"


def _requirements(names: Sequence[str]) -> str:
    held = [] if fault("numpy") else [f"numpy=={version('numpy')}"]
    return " ".join(f'"{each}"' for each in (*(LIBRARIES[n].requirement for n in names), *held))


def _pip(python: str, names: Sequence[str]) -> str:
    """An older wheel is better than a compilation: numba has no new ones for Intel Macs."""
    return f"{python} -m pip install --user --prefer-binary {_requirements(names)}"


def _python() -> str:
    if this_system() == "windows":
        return "python"
    found = candidates(sys.executable, sys.prefix, sys.base_prefix)
    return shlex.quote(str(found[0])) if found else "python3"


def _apt_has(library: Library) -> bool:
    """Whether apt's local index offers the library in a version that will do."""
    process, environment = QProcess(), QProcessEnvironment.systemEnvironment()
    environment.insert("LC_ALL", "C")
    process.setProcessEnvironment(environment)
    process.start(shutil.which("apt-cache") or "apt-cache", ["policy", f"python3-{library.name}"])
    process.waitForFinished()
    answer = bytes(process.readAllStandardOutput()).decode(errors="replace")
    offer = re.search(r"Candidate: (?:\d+:)?(\d\S*)", answer)
    return offer is not None and _numbers(offer[1]) >= library.least


def this_system() -> str:
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    if os.name == "nt":
        return "windows"
    return "debian" if sys.prefix == "/usr" and Path("/etc/debian_version").exists() else "other"
