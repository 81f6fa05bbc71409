"""Turns a failure to write into one sentence, with its true cause and the remedy for that cause."""

from __future__ import annotations

import errno
import os
import re
import sqlite3
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...algorithms.errors import DensiclustError
from ...algorithms.feedback import Feedback

IN_USE = (
    "another program has it open",
    "close it there, or remove its layer from QGIS, or choose another name",
)
_FULL = "there is no room for it", "free some space, or choose another disk"
_DENIED = "you may not write there", "change its permissions, or choose another folder"
_NO_FOLDER = "its folder does not exist", "create the folder, or choose another"
_BY_NUMBER = {
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.EACCES: _DENIED,
    errno.EPERM: _DENIED,
    errno.EROFS: ("the disk is read-only", "choose another folder"),
    errno.ENOSPC: _FULL,
    errno.EFBIG: _FULL,
    errno.EDQUOT: _FULL,
    errno.EBUSY: IN_USE,
    errno.ENAMETOOLONG: ("its name is too long", "choose a shorter one"),
}
# GDAL and SQLite give only words.
_BY_WORDS = {
    "database is locked": ("another program has locked it", "let that finish, and run again"),
    "disk is full|No space left|File too large": _FULL,
    "disk I/O error": (
        "the disk refused a write, as when there is no room for it or a share is cut off",
        "check the disk, and run again",
    ),
    "readonly database|Permission denied": _DENIED,
}
_SHARING_VIOLATIONS = (32, 33)  # Windows's numbers
_PROBE_BYTES = 1 << 20


class UnwritableError(OSError):
    """Raised with a cause and its remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.diagnosis = cause, remedy


@contextmanager
def explained(
    what: object,
    feedback: Feedback,
    staging: Path | None = None,
    remedy: str = "choose another name or format",
) -> Iterator[None]:
    """`staging` is the folder that was being filled, and `remedy` serves for any other cause."""
    try:
        yield
    except (OSError, RuntimeError, sqlite3.Error) as error:  # GDAL raises RuntimeError
        feedback.check()  # GDAL takes an interruption for a fault
        words = textwrap.shorten(str(getattr(error, "strerror", None) or error), 300).rstrip(".")
        cause, remedy = _diagnosis(error) or _lack_of_room(staging) or (words, remedy)
        raise DensiclustError(f"Cannot write {what}: {cause}; {remedy}.") from error


def _diagnosis(error: Exception) -> tuple[str, str] | None:
    if isinstance(error, UnwritableError):
        return error.diagnosis
    if getattr(error, "winerror", None) in _SHARING_VIOLATIONS:
        return IN_USE
    if isinstance(error, OSError) and error.errno in _BY_NUMBER:
        return _BY_NUMBER[error.errno]
    return next((found for words, found in _BY_WORDS.items() if re.search(words, str(error))), None)


def _lack_of_room(staging: Path | None) -> tuple[str, str] | None:
    """Most drivers hide why a write failed, so ask the system whether the file could grow."""
    if staging is None:
        return None
    try:
        parts = [part for part in staging.rglob("*") if part.is_file()]
        with max(parts, key=os.path.getsize, default=staging / "probe").open("ab") as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return _FULL if _diagnosis(error) == _FULL else None
    return None
