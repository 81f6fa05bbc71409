"""Files that carry their own geometry: GeoJSON, and whatever else GDAL reads."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DensiclustError
from ..feedback import Feedback
from ..table import Array
from .catalog import Rows
from .header import column_names

_POINT_KINDS = (0, 4)  # shapely's codes for a point and a multipoint


def read_geojson(path: Path, options: Mapping[str, Any], feedback: Feedback) -> Rows:
    """Read without GDAL, so that a damaged file's line can be named."""

    def watched(member: dict[str, Any]) -> dict[str, Any]:
        if next(members) % 4096 == 0:
            feedback.check()
        return member

    members = count()
    try:
        document = json.loads(path.read_bytes(), object_hook=watched)
    except (json.JSONDecodeError, UnicodeError) as error:
        where = (
            f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else "non-UTF-8 text"
        )
        raise DensiclustError(
            f"{path.name} is cut short or damaged at {where}, so download it again."
        ) from None
    try:
        features = [document] if document["type"] == "Feature" else document["features"]
        crs = (document.get("crs") or {}).get("properties", {}).get("name", "CRS84")
        coordinates = np.full((len(features), 3), np.nan)
        records, others = [], []
        for row, feature in enumerate(features):
            if row % 4096 == 0:
                feedback.progress(row / len(features))
            if (position := _position(feature.get("geometry"))) is None:
                others.append(feature["geometry"]["type"])
            else:
                coordinates[row, : len(position)] = position
            record = {"id": feature["id"]} if "id" in feature else {}
            record |= feature.get("properties") or {}
            records.append({name: _flat(value) for name, value in record.items()})
    except (KeyError, TypeError, AttributeError, ValueError, IndexError):
        raise DensiclustError(
            f"{path.name} is JSON but no GeoJSON collection of points; download it as GeoJSON."
        ) from None
    if others and np.isnan(coordinates).all():
        raise DensiclustError(
            f"{path.name} holds {others[0]} geometries, so turn them into single points first."
        )
    if others:
        feedback.warn(
            f"{len(others):,} of {len(records):,} features, such as a {others[0]}, are no single "
            "points; they keep their attributes and have no geometry."
        )
    keys = list(dict.fromkeys(key for record in feedback.watch(records) for key in record))
    columns = (pd.Series([record.get(key) for record in feedback.watch(records)]) for key in keys)
    table = pd.DataFrame(dict(zip(column_names(keys), columns, strict=True)), range(len(records)))
    return _rows(table, coordinates, "EPSG:4326" if crs.endswith("CRS84") else crs)


def read_layer(path: Path, options: Mapping[str, Any], feedback: Feedback) -> Rows:
    import geopandas as gpd

    layer = gpd.read_file(path, layer=options["sheet"] or None)
    if not isinstance(layer, gpd.GeoDataFrame):
        return Rows(layer, _feature)
    table = pd.DataFrame(layer.drop(columns=layer.geometry.name))
    return _rows(table, coordinates_of(layer.geometry), layer.crs and layer.crs.to_wkt())


def coordinates_of(geometries: Any) -> Array:
    """A row for each shapely geometry: NaN unless it is a point, or a multipoint of one."""
    import shapely

    geometries = np.asarray(geometries)
    kinds = shapely.get_type_id(geometries)
    if (kinds > 0).any() and not np.isin(kinds, _POINT_KINDS).any():
        raise DensiclustError(
            f"The layer holds {geometries[kinds > 0][0].geom_type} geometries, so turn them into "
            "points first, for example with their centroids."
        )
    axes = 3 if shapely.has_z(geometries).any() else 2
    if axes == 2 and not kinds.any():  # three times as quick as get_coordinates
        return np.ascontiguousarray(shapely.bounds(geometries)[:, :2])
    found, rows = shapely.get_coordinates(geometries, include_z=axes == 3, return_index=True)
    if len(found) == len(geometries) and not kinds.any():
        return np.asarray(found)
    coordinates = np.full((len(geometries), axes), np.nan)
    single = np.bincount(rows)[rows] == 1
    coordinates[rows[single]] = found[single]
    return coordinates


def _rows(table: pd.DataFrame, coordinates: Array, crs: str | None) -> Rows:
    flat = np.isnan(coordinates[:, 2:]).all()
    return Rows(table, _feature, ".", coordinates[:, :2].copy() if flat else coordinates, crs)


def _feature(row: int) -> str:
    return f"feature {row + 1}"


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _position(geometry: Any) -> list[float] | None:
    """Empty for no geometry, and None for any other than a single point."""
    if not geometry or geometry.get("coordinates") == []:
        return []
    if geometry["type"] == "Point":
        return list(geometry["coordinates"][:3])
    if geometry["type"] == "MultiPoint" and len(geometry["coordinates"]) == 1:
        return list(geometry["coordinates"][0][:3])
    return None
