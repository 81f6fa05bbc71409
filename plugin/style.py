"""How results look when they load, and what a GeoPackage remembers of the run."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsSymbol,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.specs.outputs import BACKGROUND, CLUSTER_COLOUR, CLUSTER_ID, PALETTE

_NUMBERED = 30  # hulls that show their number
_DOT_MM = ((5000, 1.6), (100_000, 1.0), (math.inf, 0.7))  # by the number of points
_LISTED = 3  # clusters that a legend entry names


@dataclass(frozen=True)
class Style:
    """One category for each colour, so that 10,000 clusters draw as quickly as nine."""

    colours: Mapping[Any, Any]  # by CLUSTER_ID; None for nested clusters that are wider than any

    def apply(self, layer: QgsVectorLayer) -> None:
        if layer.geometryType() == Qgis.GeometryType.Point:
            size_mm = next(mm for most, mm in _DOT_MM if layer.featureCount() <= most)
            categories = self._categories(lambda colour: _dot(colour, size_mm, level=1))
            background = _dot(BACKGROUND, max(0.6 * size_mm, 0.7), level=0)
            categories.append(QgsRendererCategory(None, background, "In no cluster"))
        else:
            categories = self._categories(_area)
            if None in self.colours:
                categories.insert(0, QgsRendererCategory(None, _area(BACKGROUND), "Wider zones"))
            _number(layer)
        renderer = QgsCategorizedSymbolRenderer(_field(layer, CLUSTER_COLOUR.name), categories)
        renderer.setUsingSymbolLevels(True)
        layer.setRenderer(renderer)
        layer.triggerRepaint()

    def _categories(self, symbol: Any) -> list[QgsRendererCategory]:
        wearers: dict[int, list[int]] = {}
        for cluster, colour in self.colours.items():
            if cluster is not None:
                wearers.setdefault(colour, []).append(cluster)
        return [
            QgsRendererCategory(colour, symbol(PALETTE[colour]), _legend(clusters))
            for colour, clusters in wearers.items()
        ]


def _legend(clusters: list[int]) -> str:
    more = f" and {len(clusters) - _LISTED:,} more" if len(clusters) > _LISTED else ""
    return f"Cluster{'s' * (len(clusters) > 1)} {', '.join(map(str, clusters[:_LISTED]))}{more}"


def _field(layer: QgsVectorLayer, name: str) -> str:
    """A Shapefile has cut the name to ten characters."""
    return name if layer.fields().lookupField(name) >= 0 else name[:10]


def _dot(colour: str, size_mm: float, level: int) -> QgsSymbol:
    properties = {"color": colour, "size": str(size_mm), "outline_style": "no"}
    symbol = QgsMarkerSymbol.createSimple(properties)
    symbol.symbolLayer(0).setRenderingPass(level)
    return symbol


def _area(colour: str) -> QgsSymbol:
    symbol = QgsFillSymbol.createSimple({"outline_color": colour, "outline_width": "0.4"})
    tint = QColor(colour)
    tint.setAlpha(50)
    symbol.symbolLayer(0).setFillColor(tint)
    return symbol


def _number(layer: QgsVectorLayer) -> None:
    settings, halo = QgsPalLayerSettings(), QgsTextBufferSettings()
    number = QgsExpression.quotedColumnRef(CLUSTER_ID.name)
    settings.fieldName, settings.isExpression = f"if({number} <= {_NUMBERED}, {number}, NULL)", True
    settings.placement = Qgis.LabelPlacement.OutsidePolygons
    text = QgsTextFormat()
    halo.setEnabled(True)
    text.setBuffer(halo)
    text.setSize(9)
    settings.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


class OnLoad(QgsProcessingLayerPostProcessorInterface):
    """Styles a layer on the main thread, once Processing has loaded it."""

    # QGIS keeps only the C++ half of this object alive.
    _waiting: set[OnLoad] = set()  # noqa: RUF012

    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style
        self._waiting.add(self)

    def postProcessLayer(self, layer: QgsVectorLayer, context: Any, feedback: Any) -> None:
        self._waiting.discard(self)
        self._style.apply(layer)


def embed(uri: str, style: Style | None, title: str, abstract: str, history: list[str]) -> str:
    """Store the default style and the metadata in a GeoPackage. Gives the fault, if any."""
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(uri, title, "ogr", options)
    if not layer.isValid():
        return "QGIS cannot open the layer"
    # Otherwise QGIS saves through a second connection, and leaves the file in WAL mode.
    layer.dataProvider().enterUpdateMode()
    if style:
        style.apply(layer)
    metadata = layer.metadata()
    metadata.setTitle(title)
    metadata.setAbstract(abstract)
    metadata.setHistory(history)
    layer.setMetadata(metadata)
    message, saved = layer.saveDefaultMetadata()
    if not saved or style is None:
        return "" if saved else message
    if hasattr(layer, "saveStyleToDatabaseV2"):  # from QGIS 3.44
        outcome, message = layer.saveStyleToDatabaseV2("densiclust", "", True, "")
        return message if outcome & QgsVectorLayer.SaveStyleResult.DatabaseWriteFailed else ""
    return layer.saveStyleToDatabase("densiclust", "", True, "")
