"""From a file's own columns to coordinates, `time`, `depth_km` and `magnitude`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DensiclustError
from ..feedback import Feedback
from ..geo.reference import reference
from ..table import Array
from .catalog import Catalog, Rows, column_of, field_of
from .clashes import make_way
from .depths import to_depth_km
from .header import coordinate_names
from .layers import coordinates_of
from .names import candidates, is_catalog, listed, named, recognised, unit_in
from .numbers import is_empty, to_degrees, to_numbers
from .times import Times, from_parts, to_times

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")


def standardised(
    rows: Rows, file_name: str, options: Mapping[str, Any], feedback: Feedback, placeless: bool
) -> Catalog:
    """With `placeless`, a table with no coordinates is no error."""
    columns = _Columns(rows, file_name, options, feedback)
    coordinates, crs = columns.place(placeless)
    made = {
        "time": columns.time(),
        "depth_km": columns.depth_km(coordinates),
        "magnitude": columns.magnitude(),
    }
    standard = {name: each[1] for name, each in made.items() if each}
    # A column gives way to its own standard form, and any other of that name is kept.
    replaced = [each[0] for name, each in made.items() if each and each[0].casefold() == name]
    others = rows.table.drop(columns=replaced).reset_index(drop=True)
    others = others.rename(columns=make_way(list(others), [*standard, "geometry"], feedback))
    table = pd.concat([pd.DataFrame(standard, index=others.index), others], axis=1)
    if "time" in standard:
        table["time"] = table["time"].dt.tz_localize("UTC")
    sources = [f"{name} from {each[0]}" for name, each in made.items() if each]
    feedback.info("; ".join([f"Read {len(table):,} rows of {file_name}", *sources]) + ".")
    return Catalog(table, coordinates, crs)


class _Columns:
    """Each standard column is returned after the name of its source; None if there is none."""

    def __init__(
        self, rows: Rows, file_name: str, options: Mapping[str, Any], feedback: Feedback
    ) -> None:
        self.rows, self.file_name, self.options, self.feedback = rows, file_name, options, feedback
        self.watch = feedback.watch
        self.names: list[str] = list(rows.table.columns)
        # A fault in a time or depth is an error in a catalog, but not in a survey.
        self.is_catalog = is_catalog(self.names) and self._holds_magnitudes()

    def place(self, placeless: bool) -> tuple[Array, str | None]:
        given = _crs_text(self.options["crs"])
        plane = given is not None and given.casefold() == "none"
        crs = None if plane else given
        if self.rows.coordinates is not None:
            return self.rows.coordinates, crs if given else self.rows.crs
        for option in ("x_field", "y_field"):
            if self.options[option]:
                named(self.names, self.options[option], option)
        projected = plane or (crs is not None and not reference(crs).geographic)
        found = coordinate_names(self.names, self.options, projected)
        if not found:
            if placeless:
                return np.full((len(self.rows.table), 2), np.nan), None
            raise DensiclustError(
                f"No columns of {self.file_name} are named as coordinates, so set X_FIELD and "
                f"Y_FIELD to two of {listed(self.names)}."
            )
        if len(found) == 1:
            coordinates = self._from_wkt(found[0])
        else:
            coordinates = np.column_stack([self._coordinate(name) for name in found])
        if not projected:
            self._check_degrees(coordinates, found, assumed=given is None)
        return coordinates, crs if given else "EPSG:4326"

    def time(self) -> tuple[str, Array] | None:
        given = self._given("time_field")
        name, date = given or recognised(self.names, "time"), recognised(self.names, "date")
        parts = {part: found for part in _DATE_PARTS if (found := recognised(self.names, part))}
        if not self.is_catalog:  # where Mo, Dy, Ho, Mn and Se are elements
            parts = {part: found for part, found in parts.items() if len(found) > 2}
        if name and date and not given and self.rows.table[name].dtype.kind in "if":
            name = None  # 1430 beside a date is a time of day in some form, and no year
        on_clock = name is not None and self._is_clock(name)
        by_parts = {"year", "month", "day"} <= set(parts) and (not name or on_clock)
        if name and not on_clock:
            sources, times = [name], self._times(name)
        elif by_parts and not (date and on_clock):
            sources, times = self._from_parts(parts, name)
        elif date:
            sources, times = [date, *filter(None, [name])], self._times(date, name)
        elif given:
            raise DensiclustError(f"{given!r} holds times of day, and no column holds their dates.")
        elif "year" in parts and self._is_decimal(parts["year"]):
            sources, times = [parts["year"]], self._times(parts["year"])
        else:
            return None
        if times is None or not self._accept(sources, times.unreadable, "a date and time", given):
            return None
        if times.reading:
            self.feedback.info(f"The numbers in {sources[0]!r} are read as {times.reading}.")
        return ", ".join(sources), times.values

    def depth_km(self, coordinates: Array) -> tuple[str, Array] | None:
        given = self._given("depth_field")
        if name := given or recognised(self.names, "depth"):
            values = self._numbers(name, given)
        elif coordinates.shape[1] == 3 and self.is_catalog:
            name, values = "Z", coordinates[:, 2]
        else:
            return None
        if values is None:
            return None
        unit, direction = self.options["depth_unit"], self.options["depth_direction"]
        if unit == "auto" and not (given or unit_in(name) or self.is_catalog):
            self.feedback.warn(f"{name!r} names no unit; set DEPTH_UNIT if it is not in km.")
        try:
            return name, to_depth_km(values, name, unit, direction, self.feedback)
        except DensiclustError as error:
            if given or self.is_catalog:
                raise
            self.feedback.warn(f"There is no depth_km. {error}")
            return None

    def magnitude(self) -> tuple[str, Array] | None:
        given = self._given("magnitude_field")
        found = [given] if given else candidates(self.names, "magnitude")
        if not found or not (given or self.is_catalog or found[0].casefold() == "magnitude"):
            return None
        if len(found) > 1:
            self.feedback.warn(
                f"{listed(found)} all look like magnitudes; {found[0]} is used unless "
                "MAGNITUDE_FIELD names another."
            )
        values = self._numbers(found[0], given)
        return None if values is None else (found[0], values)

    def _holds_magnitudes(self) -> bool:
        """In a survey, Mag is magnetics."""
        column = field_of(self.rows.table[candidates(self.names, "magnitude")[0]].iloc[:1000])
        return column.dtype.kind != "f" or not (np.abs(column) > 10).sum() > len(column) / 2

    def _given(self, option: str) -> str | None:
        return named(self.names, self.options[option], option) if self.options[option] else None

    def _coordinate(self, name: str) -> Array:
        numbers = to_degrees(field_of(self.rows.table[name]), name, self.rows.mark, self.watch)
        self._accept([name], numbers.unreadable, "a number", needed=True)
        return numbers.values

    def _numbers(self, name: str, needed: object = False) -> Array | None:
        numbers = to_numbers(field_of(self.rows.table[name]), name, self.rows.mark, self.watch)
        read = self._accept([name], numbers.unreadable, "a number", needed)
        return numbers.values if read else None

    def _accept(self, names: list[str], unreadable: Array, wanted: str, needed: object) -> bool:
        """Whether all values were read. A bad one is an error if the column is needed."""
        if not unreadable.any():
            return True
        row = int(unreadable.argmax())
        value = " ".join(str(self.rows.table[name].iloc[row]) for name in names)[:80]
        fault = (
            f"At {self.rows.place(row)} of {self.file_name}, {', '.join(names)} is {value!r}, "
            f"which is not {wanted}"
        )
        if needed or self.is_catalog:
            raise DensiclustError(f"{fault}; correct it or leave it empty.")
        self.feedback.warn(f"{fault}, so the column is kept as it is.")
        return False

    def _is_clock(self, name: str) -> bool:
        """Whether a column holds times of day with no date."""
        texts = [str(item) for item in self.rows.table[name].iloc[:1000].dropna()]
        filled = pd.Series([text for text in texts if not is_empty(text)], dtype=object)
        return len(filled) > 0 and bool(filled.str.match(r"\s*\d\d?:\d").mean() > 0.5)

    def _is_decimal(self, name: str) -> bool:
        column = self.rows.table[name]
        return column.dtype.kind == "f" and bool((column % 1 > 0).any())

    def _times(self, name: str, clock: str | None = None) -> Times | None:
        column = field_of(self.rows.table[name])
        try:
            times = to_times(column, name, self.options["date_order"], self.watch)
        except DensiclustError as error:
            if self.options["time_field"] or (column.dtype == object and self.is_catalog):
                raise
            self.feedback.warn(f"There is no time. {error}")
            return None
        return self._at_clock(times, clock) if clock else times

    def _from_parts(
        self, parts: dict[str, str], clock: str | None
    ) -> tuple[list[str], Times | None]:
        if clock:
            parts = {part: parts[part] for part in _DATE_PARTS[:3]}
        absent = np.zeros(len(self.rows.table))
        numbers: list[Any] = [
            self._numbers(parts[part]) if part in parts else absent for part in _DATE_PARTS
        ]
        if any(each is None for each in numbers):
            return [], None
        times = from_parts(*numbers)
        if clock:
            return [*parts.values(), clock], self._at_clock(times, clock)
        return list(parts.values()), times

    def _at_clock(self, dates: Times, clock: str) -> Times:
        days = dates.values.astype("M8[D]").astype(str)
        hours = column_of(self.rows.table[clock])
        joined = [
            None if day == "NaT" else day if is_empty(hour or "") else f"{day} {hour.strip()}"
            for day, hour in self.watch(zip(days.tolist(), hours, strict=True))
        ]
        times = to_times(np.array(joined, dtype=object), clock, watch=self.watch)
        return times._replace(unreadable=times.unreadable | dates.unreadable)

    def _from_wkt(self, name: str) -> Array:
        import shapely

        texts = column_of(self.rows.table[name].astype(object))
        points = shapely.from_wkt(texts, on_invalid="ignore")
        self._accept([name], shapely.is_missing(points) & texts.astype(bool), "WKT", needed=True)
        return coordinates_of(points)

    def _check_degrees(self, coordinates: Array, names: tuple[str, ...], assumed: bool) -> None:
        lon, lat = np.abs(coordinates[:, :2].T)
        wrong = (lon > 360) | (lat > 90)
        called = " and ".join(names)
        if assumed and recognised(names, "easting") and not recognised(names, "longitude"):
            wrong = ~np.isnan(lon)
        if not wrong.any():
            if assumed and not recognised(names, "longitude"):
                self.feedback.warn(
                    f"{called} are taken as WGS 84 degrees; if they are not, set CRS, or set it "
                    "to none for a plain grid."
                )
            return
        row = int(wrong.argmax())
        point = "({:.10g}, {:.10g})".format(*coordinates[row])
        start = f"At {self.rows.place(row)} of {self.file_name}, {called} give {point}"
        if (lon[wrong] <= 90).all() and 90 < np.nanmax(lat) <= 360 and wrong.mean() > 0.05:
            raise DensiclustError(
                f"{start}, with a latitude beyond 90°; if the columns are swapped, set X_FIELD and "
                "Y_FIELD the other way round, and if they are not degrees, set CRS."
            )
        if wrong.sum() * 2 > np.count_nonzero(~np.isnan(lon)) or not recognised(names, "longitude"):
            raise DensiclustError(
                f"{start}, which is not in degrees, so set CRS to that of the coordinates, such "
                "as EPSG:32633, or to none for a plain grid."
            )
        raise DensiclustError(f"{start}, which is no place on the globe; correct that value.")


def _crs_text(crs: Any) -> str | None:
    """A CRS given as text, as an EPSG number, or as a pyproj object."""
    if crs is None or crs == "":
        return None
    text = str(crs.to_wkt() if hasattr(crs, "to_wkt") else crs).strip()
    return f"EPSG:{text}" if text.isdigit() else text
