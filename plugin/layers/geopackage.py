"""Changing a GeoPackage in place: indexing a new layer, and joining a file that holds others."""

from __future__ import annotations

import sqlite3
import threading
import uuid
from contextlib import closing, suppress
from typing import Any

from osgeo import gdal
from qgis.core import QgsSqliteUtils

from ...algorithms.feedback import Feedback
from .draft import File
from .plainfile import strict

_HOUSEKEEPING = ("gpkg_", "rtree_", "sqlite_", "layer_styles")
_POLL_SECONDS = 0.05


def quoted(name: str) -> str:
    """An SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


@strict()
def clear_empty_geometries(file: File) -> None:
    """QGIS's writer turns a missing geometry into an empty one."""
    dataset = _opened(file)
    shape = quoted(dataset.GetLayer(0).GetGeometryColumn())
    dataset.ExecuteSQL(
        f"UPDATE {quoted(file.layer)} SET {shape} = NULL WHERE ST_IsEmpty({shape})"  # nosec B608
    )


@strict()
def add_index(file: File, feedback: Feedback) -> None:
    """Give the layer of a new file its spatial index, if it has geometry."""
    _index(_opened(file), file.layer, feedback)


def is_shared(file: File) -> bool:
    """Whether replacing the whole file would take more than the layer, or surprise a reader."""
    if not file.path.is_file():
        return False
    if any(file.path.with_name(file.path.name + end).exists() for end in ("-wal", "-journal")):
        return True
    try:
        with closing(sqlite3.connect(file.path.as_uri() + "?mode=rw", uri=True, timeout=1)) as db:
            names = db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
            own = (file.layer.lower(),)
            return any(n.lower() not in own and not n.startswith(_HOUSEKEEPING) for (n,) in names)
    except sqlite3.OperationalError:  # locked
        return True
    except sqlite3.DatabaseError:  # no database at all
        return False


@strict()
def merge(staged: File, file: File, feedback: Feedback) -> None:
    """In one transaction, copy the layer in under a passing name and swap it for the old one."""
    dataset = _opened(file)
    passing = f"unfinished_{uuid.uuid4().hex}"
    _checked(dataset.StartTransaction() == 0)
    try:
        _copy(staged, dataset, passing, feedback)
        _index(dataset, passing, feedback)
        _drop(dataset, file.layer)
        dataset.ExecuteSQL(f"ALTER TABLE {quoted(passing)} RENAME TO {quoted(file.layer)}")
        _checked(dataset.GetLayerByName(file.layer) is not None)
        _checked(dataset.CommitTransaction() == 0)
    except BaseException:
        with suppress(RuntimeError):  # SQLite rolls back by itself after some faults
            dataset.RollbackTransaction()
        with suppress(RuntimeError, OSError):  # a full disk leaves that to the next reader
            _opened(file)
        raise
    finally:
        del dataset


def _copy(staged: File, dataset: Any, name: str, feedback: Feedback) -> None:
    def report(fraction: float, *_: Any) -> bool:
        return not feedback.cancelled()

    options = ["-nln", name, "-preserve_fid", "-gt", "0", "-lco", "SPATIAL_INDEX=NO"]
    # GDAL's Arrow shortcut moves date-times to UTC in some versions.
    gdal.SetThreadLocalConfigOption("OGR2OGR_USE_ARROW_API", "NO")
    try:
        _checked(gdal.VectorTranslate(dataset, str(staged.path), options=options, callback=report))
    finally:
        gdal.SetThreadLocalConfigOption("OGR2OGR_USE_ARROW_API", None)
        feedback.check()


def _index(dataset: Any, name: str, feedback: Feedback) -> None:
    """GDAL builds an index in one call. Asked for in SQL, it can be broken off from outside."""
    if not (column := dataset.GetLayerByName(name).GetGeometryColumn()):
        return
    arguments = ", ".join(map(QgsSqliteUtils.quotedString, (name, column)))
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_POLL_SECONDS):
            if feedback.cancelled():
                dataset.AbortSQL()

    watcher = threading.Thread(target=watch, name="densiclust")
    watcher.start()
    try:
        answer = dataset.ExecuteSQL(f"SELECT CreateSpatialIndex({arguments})")
        made = answer is not None and answer.GetNextFeature().GetField(0)
        dataset.ReleaseResultSet(answer)
    finally:
        over.set()
        watcher.join()
        feedback.check()
    _checked(made)


def _opened(file: File) -> Any:
    return _checked(gdal.OpenEx(str(file.path), gdal.OF_VECTOR | gdal.OF_UPDATE))


def _drop(dataset: Any, name: str) -> None:
    for index in range(dataset.GetLayerCount()):
        if dataset.GetLayer(index).GetName().lower() == name.lower():
            dataset.DeleteLayer(index)
            return


def _checked(outcome: Any) -> Any:
    """An old GDAL returns nothing where a new one raises."""
    if not outcome:
        raise OSError(gdal.GetLastErrorMsg())
    return outcome
