"""Write a layer to a new file by the fastest route that is right for it."""

from __future__ import annotations

import shutil
from importlib import import_module

from osgeo import gdal

from ...algorithms.feedback import Feedback
from . import by_sink, by_sqlite, geopackage
from .draft import Draft, File
from .plainfile import DRIVERS, strict


def write(draft: Draft, file: File, feedback: Feedback) -> str:
    """The name of the route that was taken."""
    if by_sqlite.write(draft, file, feedback):
        return "SQLite"
    if _by_arrow(draft, file, feedback):
        route = "Arrow"
    else:
        route = "a feature sink"
        by_sink.write(draft, file, feedback)
    if file.driver == "GPKG":
        geopackage.add_index(file, feedback)
    _verify(file, len(draft.rows))
    return route


def _by_arrow(draft: Draft, file: File, feedback: Feedback) -> bool:
    try:
        route = import_module(".by_arrow", __package__)
    except ImportError:  # pyarrow is optional
        return False
    return route.write(draft, file, feedback)


def _verify(file: File, expected: int) -> None:
    """Drivers report little that goes wrong as they close a file, and some drop rows unasked."""
    if not shutil.disk_usage(file.path.parent).free:
        raise OSError("the disk is full")
    if file.driver in (*DRIVERS, "CSV") and expected:
        with strict():
            dataset = gdal.OpenEx(str(file.path), gdal.OF_VECTOR)
            found = sum(
                dataset.GetLayer(i).GetFeatureCount() for i in range(dataset.GetLayerCount())
            )
            del dataset
        if found != expected:
            raise OSError(f"it took {found:,} of {expected:,} features")
