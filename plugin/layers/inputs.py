"""What an input parameter stands for: a point layer, or a table that is read as a catalog."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsDataSourceUri,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...algorithms.catalogs.catalog import Catalog
from ...algorithms.errors import DensiclustError
from ...algorithms.feedback import Feedback
from ...algorithms.specs.inputs import CATALOG_SUFFIXES
from .. import libraries
from . import by_sink
from .draft import Draft, File
from .plainfile import is_as_stored
from .rows import LayerRows


class Input:
    """Create it on the thread that owns the layers; `open` it on any."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        name: str,
        given: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        value, whole = _unwrapped(given[name], context)
        self.rows: LayerRows | None = None
        self.path: Path | None = None  # the file behind it
        self.table = ""  # the layer or sheet in that file
        self._on_server: tuple[str, ...] = ()
        as_file = algorithm.parameterDefinition(name).type() == "file" or _is_catalog(value)
        layer = None
        if not (as_file and whole):
            layer = algorithm.parameterAsVectorLayer({name: value}, name, context)
        if layer is None:
            if not (isinstance(value, str) and os.path.isfile(value)):
                shown = QgsDataSourceUri.removePassword(str(value))
                raise DensiclustError(f"There is no layer or file {shown}; check {name}.")
            self.path = Path(value)
            self.name = self.path.stem
            return
        self.name = layer.name()
        if layer.geometryType() in (Qgis.GeometryType.Line, Qgis.GeometryType.Polygon):
            raise DensiclustError(
                f"{self.name} holds lines or polygons; turn them into points first, for example "
                "with the Centroids tool."
            )
        self._locate(layer)
        on_disk = whole and is_as_stored(layer) and _is_catalog(str(self.path))
        if layer.isSpatial() or not on_disk:
            # Named by its address again, a text layer would be scanned a second time.
            part = layer if whole else given[name]
            self.rows = LayerRows(
                algorithm.parameterAsSource({name: part}, name, context), layer, whole
            )

    def is_at(self, destination: str) -> bool:
        """Whether a database table, or a layer to append to, may be this input."""
        uri = QgsDataSourceUri(re.sub(r"^\w{3,}:(//)?", "", destination))
        path, _, table = destination.partition("|layername=")
        if uri.table():
            path, table = uri.database(), uri.table()
        if not (self.path and os.path.isfile(path)):
            return bool(uri.table()) and _server_table(uri) == self._on_server
        apart = table and self.table and table.lower() != self.table.lower()
        return self.path.samefile(path) and not apart

    def _locate(self, layer: QgsVectorLayer) -> None:
        self._on_server = _server_table(layer.dataProvider().uri())
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        if os.path.isfile(parts.get("path") or ""):
            self.path, self.table = Path(parts["path"]), parts.get("layerName") or ""
            if not self.table and layer.dataProvider().storageType() == "GPKG":
                tables = QgsProviderRegistry.instance().querySublayers(str(self.path))
                number = parts.get("layerId") or 0
                self.table = next(t.name() for t in tables if t.layerNumber() == number)

    def open(
        self, options: Mapping[str, Any], feedback: Feedback, placed: bool = True
    ) -> LayerRows | Catalog:
        """A `PointSource`. Unless it must be `placed`, a table without points will do."""
        if self.rows is not None:
            self.rows.feedback = feedback
            if self.rows.wkb_type != Qgis.WkbType.NoGeometry or not placed:
                return self.rows
        libraries.require("pandas")
        from ...algorithms.catalogs.reader import load_input

        if self.rows is None:
            sheet = {"sheet": options.get("sheet") or self.table or None}
            return load_input(str(self.path), {**options, **sheet}, feedback)
        # A selection, or a table that no file holds, is read from a copy.
        copy = File(Path(QgsProcessingUtils.generateTempFilename("table.csv")), "table", "CSV")
        with feedback.stage(0, 0.3):
            self.rows.read([])
        with feedback.stage(0.3, 0.6):
            by_sink.write(Draft(self.rows, {}, copy.driver, feedback), copy, feedback)
        try:
            with feedback.stage(0.6, 1):
                return load_input(copy.path, {**options, "encoding": None}, feedback)
        finally:
            copy.path.unlink()


def _server_table(uri: QgsDataSourceUri) -> tuple[str, ...]:
    place = uri.service(), uri.host(), uri.port(), uri.database()
    return (*place, uri.schema() or "public", uri.table())


def _unwrapped(value: Any, context: QgsProcessingContext) -> tuple[Any, bool]:
    """The layer or its address, and whether the run takes all of it."""
    whole = True
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        whole = value.featureLimit < 0 and not (
            value.selectedFeaturesOnly or value.filterExpression
        )
        value = value.source
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    return value, whole


def _is_catalog(value: Any) -> bool:
    if not (isinstance(value, str) and value.lower().endswith(CATALOG_SUFFIXES)):
        return False
    # A .tab file with a .map beside it is MapInfo's.
    siblings = (Path(value).with_suffix(suffix) for suffix in (".map", ".MAP"))
    return os.path.isfile(value) and not any(map(os.path.exists, siblings))
