"""A run's output files. Each is written in a hidden folder, and appears when all are whole."""

from __future__ import annotations

import os
import re
import sqlite3
import tempfile
import textwrap
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsFeatureSink,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsVectorFileWriter,
)
from qgis.PyQt import sip

from ...algorithms.errors import DensiclustError
from ...algorithms.feedback import Feedback
from ...algorithms.table import Column
from . import by_sink, geopackage, writing
from .draft import SHAPEFILE, Draft, File
from .inputs import Input
from .rows import Rows, TableRows

# A scratch layer has no bulk route, so from this size a temporary output is a GeoPackage.
SCRATCH_ROWS = 50_000


class Outputs(ExitStack):
    """Checks the destinations on entry, so that a bad one costs no computing."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: Feedback,
    ) -> None:
        super().__init__()
        self._algorithm, self._parameters = algorithm, parameters
        self._context, self._feedback = context, feedback
        self._named: set[str] = set()
        self.files: dict[str, File] = {}
        self._staged: dict[str, File] = {}
        self._sunk: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._named

    def is_temporary(self, name: str) -> bool:
        value = self._parameters[name]
        return (value.sink.staticValue() if hasattr(value, "sink") else value) == "TEMPORARY_OUTPUT"

    def forget(self, name: str) -> None:
        self._named.discard(name)
        self.files.pop(name, None)

    def reserve(self, inputs: Collection[Input]) -> None:
        """Find where each output goes, which must not be where one of the `inputs` is."""
        for definition in self._algorithm.destinationParameterDefinitions():
            name, value = definition.name(), self._parameters.get(definition.name())
            if isinstance(definition, QgsProcessingParameterFeatureSink):
                text = QgsProcessingParameters.parameterAsOutputLayer(
                    definition, value, self._context, True
                )
                file = _layer_file(text, value, self._context)
            else:
                text = self._algorithm.parameterAsFileOutput(self._parameters, name, self._context)
                file = File(Path(os.path.realpath(text)), "", "")
            if text:
                self._named.add(name)
                if file:
                    self._stage(name, file, [(i.path, i.table) for i in inputs if i.path])
                elif any(each.is_at(text) for each in inputs):
                    raise _overwriting(name, "the input")

    def _stage(self, name: str, file: File, inputs: list[tuple[Path, str]]) -> None:
        if file.path.suffix.lower() == ".dbf":  # which may be part of a Shapefile
            raise DensiclustError(f"{name} cannot be a .dbf file; save it as GeoPackage or CSV.")
        others = [(each.path, each.layer) for each in self.files.values()]
        if _clashes(file, others) and file.driver == "GPKG":
            file = replace(file, layer=f"{file.layer}_{name.lower()}")
        for what, taken in (("the input", inputs), ("another output", others)):
            if _clashes(file, taken):
                raise _overwriting(name, what)
        with self._explained(file):
            if file.path.exists() and not (file.path.is_file() and os.access(file.path, os.W_OK)):
                raise OSError("it is read-only, or no ordinary file")
            folder = tempfile.TemporaryDirectory(
                prefix=".unfinished-", dir=file.path.parent, ignore_cleanup_errors=True
            )
        self.files[name] = file
        self._staged[name] = replace(file, path=Path(self.enter_context(folder), file.path.name))

    def write_page(self, name: str, html: str) -> None:
        with self._explained(self.files[name]):
            self._staged[name].path.write_text(html, encoding="utf-8")

    def write(self, name: str, rows: Rows, added: Mapping[str, Column]) -> None:
        temporary = self.is_temporary(name) and name not in self.files
        if temporary and len(rows) >= SCRATCH_ROWS and (rows.file or isinstance(rows, TableRows)):
            path = QgsProcessingUtils.generateTempFilename(f"{name}.gpkg", self._context)
            self._stage(name, File(Path(path), name, "GPKG"), [])
        file = self._staged.get(name)
        draft = Draft(rows, added, file.driver if file else "", self._feedback)
        if draft.driver == SHAPEFILE and not draft.has_geometry:
            raise DensiclustError(f"{name} has no geometry; save it as GeoPackage or CSV.")
        if file:
            with self._explained(self.files[name]):
                route = writing.write(draft, file, self._feedback)
            self._feedback.info(f"Wrote {len(rows):,} features to {name} through {route}.")
        else:
            self._pour(name, draft)

    def _pour(self, name: str, draft: Draft) -> None:
        """Scratch layers, databases and appending are left to QGIS."""
        rows = draft.rows
        flags = QgsFeatureSink.SinkFlags()
        if not rows.key:
            flags |= QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
        sink, self._sunk[name] = self._algorithm.parameterAsSink(
            self._parameters, name, self._context, draft.fields, rows.wkb_type, rows.qgis_crs, flags
        )
        try:
            by_sink.pour(draft, sink, self._feedback)
        except Exception as error:
            if not self.is_temporary(name):
                self._feedback.warn(f"{name} was being written in place, and may be incomplete.")
            if not isinstance(error, OSError):
                raise
            cause = textwrap.shorten(str(error), 300)  # QGIS gives a line for every value
            raise DensiclustError(f"{name} refused a feature ({cause}); save to a file.") from error
        finally:
            sip.delete(sink)

    def publish(self) -> dict[str, str]:
        """Move the files into place. Gives each output's path or layer id."""
        self._feedback.check()
        found: dict[str, str] = {}
        # Joining an existing GeoPackage can still fail or be cancelled, so those go first.
        written = [name for name in self.files if any(self._staged[name].path.parent.iterdir())]
        for name in sorted(written, key=lambda name: not _joins(self.files[name])):
            file, staged = self.files[name], self._staged[name]
            with self._explained(file):
                if joins := _joins(file):  # once one file is in place, Cancel comes too late
                    geopackage.merge(staged, file, Feedback() if found else self._feedback)
                else:
                    _move(staged, file)
            twice = sum(each.path == file.path for each in self.files.values()) > 1
            own = file.driver != "GPKG" or not (joins or twice or file.layer != file.path.stem)
            found[name] = str(file.path) if own else file.uri
        return self._sunk | found

    @contextmanager
    def _explained(self, file: File) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, sqlite3.Error) as error:  # GDAL raises RuntimeError
            self._feedback.check()  # GDAL takes an interruption for a fault
            cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
            raise DensiclustError(
                f"Cannot write {file.path} ({cause}); check that its folder exists, is writable "
                "and has room, and that no other program holds the file."
            ) from error


def _layer_file(text: str, value: Any, context: QgsProcessingContext) -> File | None:
    """The file that a destination names, in any of QGIS's spellings; None if QGIS must write it."""
    options = getattr(value, "createOptions", {})
    path, _, layer = text.partition("|layername=")
    if text.startswith("ogr:"):
        uri = QgsDataSourceUri(text.removeprefix("ogr:"))
        path, layer = uri.database(), uri.table()
        if not path.lower().endswith(".gpkg"):
            return None
    elif not text or re.match(r"\w{3,}:|/vsi", text) or Path(path).is_dir():
        return None
    if hasattr(value, "useRemapping") and value.useRemapping():
        return None
    driver = QgsVectorFileWriter.driverForExtension(Path(path).suffix) if Path(path).suffix else ""
    target = Path(os.path.realpath(path if driver else path + ".gpkg"))
    encoding = options.get("fileEncoding") or context.defaultEncoding()
    if encoding.lower() in ("", "system"):
        encoding = "UTF-8"
    return File(
        target, layer or options.get("layerName") or target.stem, driver or "GPKG", encoding
    )


def _clashes(file: File, taken: list[tuple[Path, str]]) -> bool:
    return any(
        (path == file.path or (path.exists() and file.path.exists() and path.samefile(file.path)))
        and (file.driver != "GPKG" or layer.lower() == file.layer.lower())
        for path, layer in taken
    )


def _overwriting(name: str, what: str) -> DensiclustError:
    return DensiclustError(f"{name} would overwrite {what}; give it another name.")


def _joins(file: File) -> bool:
    return file.driver == "GPKG" and geopackage.is_shared(file)


def _move(staged: File, file: File) -> None:
    if file.path.suffix.lower() == ".shp":
        QgsVectorFileWriter.deleteShapeFile(str(file.path))  # with its indexes, which go stale
    for part in sorted(staged.path.parent.iterdir(), key=lambda part: part == staged.path):
        part.replace(file.path.with_name(part.name))
