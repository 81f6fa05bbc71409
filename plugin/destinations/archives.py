"""Zip archives, which workbooks and KMZ files are, copied with a few of their parts changed."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .faults import UnwritableError

# The new content of parts of an archive; None removes a part.
Changes = dict[str, bytes | None]


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, KeyError) as error:
        cause = "it is damaged or has a password, so no layer can be added"
        raise UnwritableError(cause, "delete it, or choose another name") from error


def copy(archive: zipfile.ZipFile, changes: Changes, result: Path) -> None:
    """The parts keep their order and compression, which OpenDocument and KMZ depend on."""
    old = {part.filename: part for part in archive.infolist()}
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as out:
        for name in {**old, **changes}:
            if (content := changes[name] if name in changes else archive.read(name)) is not None:
                out.writestr(old.get(name, name), content)
