"""Adds a layer to a KML, KMZ or GML file, which GDAL can do only by writing all of it anew."""

from __future__ import annotations

import hashlib
import shutil
import zipfile
from pathlib import Path
from typing import Any

from osgeo import gdal

from ..layers.datasets import checked, configured, layers, opened
from ..layers.draft import File
from .faults import UnwritableError
from .markup import outline

_LOSS = "no layer can be added to it without loss", "choose another name, or a GeoPackage"


def names(file: File) -> dict[str, bool]:
    """Each layer, all of which can be replaced."""
    with _opened(file.path) as dataset:
        return {layer.GetName(): True for layer in layers(dataset)}


def add(source: Path, staged: File, name: str, result: Path) -> None:
    """Write `source` as `result`, with the layer of `staged` under `name`; or refuse."""
    with _opened(source) as old, _opened(staged.path) as new:
        kept = {layer.GetName(): _digest(layer) for layer in layers(old) if layer.GetName() != name}
        if staged.driver == "GML":
            # GDAL reads only a part of what the schemas of other programs can hold.
            if outline(source.read_bytes(), 0).tag != "ogr:FeatureCollection":
                raise UnwritableError(*_LOSS)
            target = checked(gdal.GetDriverByName("GML").Create, str(result), 0, 0, 0, 0)
            for each in kept:
                _copy(old.GetLayerByName(each), target, each)
            _copy(new.GetLayer(0), target, name)
            del target
        else:
            shutil.copyfile(source, result)
            with opened(result, update=True) as target:
                found = [layer.GetName() for layer in layers(target)]
                if name in found:
                    checked(target.DeleteLayer, found.index(name))
                _copy(new.GetLayer(0), target, name)
        wanted = new.GetLayer(0).GetFeatureCount()
    with _opened(result) as dataset:
        now = {layer.GetName(): layer for layer in layers(dataset)}
        whole = name in now and now[name].GetFeatureCount() == wanted
        if not (whole and all(n in now and _digest(now[n]) == old for n, old in kept.items())):
            raise UnwritableError(*_LOSS)
    if _attachments(source) - _attachments(result):
        raise UnwritableError(*_LOSS)


def _opened(path: Path) -> Any:
    """Without these, GDAL may write a .gfs file beside a GML file, or fetch its schema."""
    gml = path.suffix.lower() == ".gml"
    return opened(path, options=["WRITE_GFS=NO", "DOWNLOAD_SCHEMA=NO"] if gml else [])


def _copy(layer: Any, target: Any, name: str) -> None:
    with configured(OGR2OGR_USE_ARROW_API="NO"):
        checked(target.CopyLayer, layer, name)


def _digest(layer: Any) -> bytes:
    digest = hashlib.sha256()
    for feature in layer:
        shape = feature.GetGeometryRef()
        values = {name: value for name, value in feature.items().items() if value is not None}
        digest.update(repr((sorted(values.items()), shape and shape.ExportToIsoWkt())).encode())
    return digest.digest()


def _attachments(path: Path) -> set[str]:
    """The pictures and models in a KMZ file."""
    if not zipfile.is_zipfile(path):
        return set()
    with zipfile.ZipFile(path) as archive:
        return {name for name in archive.namelist() if not name.lower().endswith((".kml", "/"))}
