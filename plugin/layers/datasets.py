"""Calls to GDAL that report faults in the same way on every version of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import Any

from osgeo import gdal, ogr, osr

_LOCK_WAIT_MS = 60_000


@contextmanager
def _raising(wanted: bool) -> Iterator[None]:
    """Before GDAL 3.7 the setting belongs to the whole process, and is left alone."""
    with ExitStack() as stack:
        for module in (gdal, ogr, osr) if hasattr(gdal, "ExceptionMgr") else ():
            stack.enter_context(module.ExceptionMgr(wanted))
        yield


@contextmanager
def strict() -> Iterator[None]:
    """GDAL raises its errors inside this block, and other threads keep their own setting."""
    with _raising(True):
        yield


@contextmanager
def recorded() -> Iterator[list[str]]:
    """GDAL's errors inside this block are listed, and neither raised nor printed."""
    errors: list[str] = []

    def record(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure and not _is_false_alarm(message):
            errors.append(message)

    with _raising(False):
        gdal.PushErrorHandler(record)
        try:
            yield errors
        finally:
            gdal.PopErrorHandler()


def _is_false_alarm(message: str) -> bool:
    """GDAL says this as it first reads a table whose name has a letter outside ASCII, and goes on.

    It looks for UNIQUE constraints under a name that it and SQLite put in upper case differently.
    """
    return message.startswith("Cannot find table ") and not message.isascii()


def checked(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """The result of a call to GDAL. Its first error, which names the cause, is an OSError."""
    with recorded() as errors:
        result = call(*arguments, **keywords)
    if errors:
        raise OSError(errors[0])
    return result


@contextmanager
def configured(**options: str) -> Iterator[None]:
    """Set GDAL's options for this thread."""
    before = {name: gdal.GetThreadLocalConfigOption(name, None) for name in options}
    try:
        for name, value in options.items():
            gdal.SetThreadLocalConfigOption(name, value)
        yield
    finally:
        for name, value in before.items():
            gdal.SetThreadLocalConfigOption(name, value)


def lock_wait_seconds() -> float:
    """How long to wait for another program that has locked a GeoPackage or SQLite file."""
    setting = gdal.GetConfigOption("SQLITE_BUSY_TIMEOUT", "")
    return (int(setting) if setting.isdigit() else _LOCK_WAIT_MS) / 1000


@contextmanager
def waiting_for_locks() -> Iterator[None]:
    """Files opened inside this block wait that long, where GDAL alone waits five seconds."""
    with configured(SQLITE_BUSY_TIMEOUT=str(round(1000 * lock_wait_seconds()))):
        yield


@contextmanager
def opened(
    path: str | os.PathLike[str],
    update: bool = False,
    drivers: Sequence[str] = (),
    options: Sequence[str] = (),
) -> Iterator[Any]:
    """A vector dataset, which is closed when the block ends."""
    flags = gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR | (gdal.OF_UPDATE if update else 0)
    with recorded() as errors:
        only = {"allowed_drivers": list(drivers)} if drivers else {}
        dataset = gdal.OpenEx(os.fspath(path), flags, open_options=list(options), **only)
        # A stale view is reported as its definition is read, which any later call might do.
        for layer in layers(dataset) if dataset and update else ():
            layer.GetLayerDefn()
    try:
        if locks := [message for message in errors if is_lock(message)]:
            raise OSError(locks[0])
        if not dataset:
            raise OSError(errors[0] if errors else "GDAL cannot open it")
        with _raising(False):
            yield dataset
    finally:
        with recorded():
            if hasattr(dataset, "Close"):  # from GDAL 3.8
                dataset.Close()
            del dataset


def is_lock(message: str) -> bool:
    return "database is locked" in message


def layers(dataset: Any) -> list[Any]:
    return [dataset.GetLayer(index) for index in range(dataset.GetLayerCount())]


def execute(dataset: Any, statement: str) -> list[list[Any]]:
    """The rows that an SQL statement gives."""

    def fetch() -> list[list[Any]]:
        if (answer := dataset.ExecuteSQL(statement)) is None:
            return []
        try:
            return [[row.GetField(i) for i in range(row.GetFieldCount())] for row in answer]
        finally:
            dataset.ReleaseResultSet(answer)

    return checked(fetch)


def identified(path: str | os.PathLike[str]) -> str:
    """The driver that the content of a file calls for; empty if there is none."""
    with recorded():
        driver = gdal.IdentifyDriverEx(os.fspath(path), gdal.OF_VECTOR)
    return driver.ShortName if driver else ""


def quoted(name: str) -> str:
    """An SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """A string in SQLite's SQL."""
    return "'" + text.replace("'", "''") + "'"


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows share goes in the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"
