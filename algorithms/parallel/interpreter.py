"""Finds the Python interpreter behind this process, which inside QGIS is not `sys.executable`."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def candidates(executable: str, prefix: str, base_prefix: str) -> list[Path]:
    """Programs that may be this Python, likeliest first. All are named python, so none is QGIS.

    Windows (OSGeo4W, conda) keeps python.exe in the prefix; Linux, conda and framework builds keep
    it in bin; macOS bundles keep it beside the QGIS program, or in a bin folder there. Where
    a bundle has the script `python`, only that sets PYTHONHOME, which its `python3.12` needs.
    """
    versioned = "python{}.{}".format(*sys.version_info)
    names = ["python.exe", versioned, "python3", "python"]
    folders = [Path(root, sub) for root in (prefix, base_prefix) for sub in ("bin", "Scripts", "")]
    if executable:
        folders += [Path(executable).parent, Path(executable).parent / "bin"]
    paths = [folder / name for folder in folders for name in names]
    if Path(executable).parent.parts[-2:] == ("Contents", "MacOS"):
        paths.insert(0, Path(executable).with_name("python"))
    return [path for path in dict.fromkeys(paths) if path.is_file() and os.access(path, os.X_OK)]


def identity() -> tuple[str, ...]:
    """What a worker must share with its parent."""
    import numba
    import numpy

    return "{}.{}".format(*sys.version_info), numpy.__version__, numba.__version__
