"""Which of a layer's fields a run reads, and what their values mean.

A field that the user names must exist and be readable. In an earthquake catalog, time, depth,
magnitude and id are also found by name; they describe clusters and mark repeats, never become axes
unasked, and are dropped with a note if they prove to be something else.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..catalogs import selection
from ..catalogs.depths import EARTH_RANGE_KM, to_depth_km
from ..catalogs.names import is_catalog, matching, named, recognised, unit_in
from ..catalogs.numbers import distinct, to_numbers
from ..catalogs.times import to_times
from ..errors import DensiclustError
from ..feedback import Feedback
from ..geo.measures import Measures
from ..geo.reference import reference
from ..geo.shocks import real_magnitudes
from ..table import Array, PointSource, Words

_MEANINGS = ("depth", "time", "magnitude", "id", "event type", "magnitude type", "weight")
_EARTH_RADII_M = (6.3e6, 6.4e6)


@dataclass(frozen=True)
class Fields:
    """One row a feature."""

    xy: Array
    measures: Measures  # without `value`
    names: dict[str, str]  # the field of each meaning
    columns: dict[str, Array]  # as read, by the name of the field

    def raw(self, meaning: str) -> Array | None:
        return self.columns[self.names[meaning]] if meaning in self.names else None


def read_fields(
    source: PointSource,
    options: Mapping[str, Any],
    feedback: Feedback,
    *,
    needs: Mapping[str, str],
    describing: bool,
    extra: Sequence[str] = (),
) -> Fields:
    """`needs` maps each meaning that the run cannot do without to the option that asks for it."""
    if options["depth_from_z"] and options["depth_field"]:
        raise DensiclustError("DEPTH_FIELD and DEPTH_FROM_Z both give depth, so set only one.")
    names, guessed = _choose(source.field_names, options, needs, describing)
    coordinates, columns = source.read(list(dict.fromkeys([*names.values(), *extra])))

    def measure(meaning: str, convert: Callable[[Array, str], Any]) -> Any:
        if meaning not in names:
            return None
        try:
            return convert(columns[names[meaning]], names[meaning])
        except DensiclustError as error:
            if meaning not in guessed:
                raise
            feedback.warn(f"The field {names.pop(meaning)!r} is not used as {meaning}. {error}")
            return None

    def depth(column: Array, name: str) -> Array:
        unit, direction = options["depth_unit"], options["depth_direction"]
        if name.casefold() == "depth_km" and "depth" in guessed:
            unit, direction = "km", "down"
        elif "depth" in guessed:
            unit, direction = unit.replace("km", "auto"), direction.replace("down", "auto")
        values = _numbers(column, name, feedback)
        return to_depth_km(values, name, unit, direction, feedback, _depth_range(source.crs))

    def time(column: Array, name: str) -> Array:
        times = to_times(column, name, options["date_order"], feedback.watch)
        note_unreadable(column, times.unreadable, name, "dates", feedback)
        if times.reading:
            feedback.info(f"The numbers in {name!r} are read as {times.reading}.")
        return times.values

    magnitude = measure("magnitude", lambda column, name: _magnitudes(column, name, feedback))
    if magnitude is None and "magnitude" in guessed:  # so this is no catalog after all
        for meaning in {"id", "depth"} & set(guessed):
            if not unit_in(names[meaning]):
                del names[meaning]
    if not options["depth_from_z"]:
        depth_km = measure("depth", depth)
    elif coordinates.shape[1] == 3 or not len(coordinates):
        depth_km = depth(coordinates[:, -1], "Z")
    else:
        raise DensiclustError("The layer has no Z, so turn DEPTH_FROM_Z off and set DEPTH_FIELD.")
    measures = Measures(
        depth_km,
        measure("time", time),
        magnitude,
        measure("magnitude type", lambda column, _: _words(column)),
    )
    if found := [f"{names[each]!r} as {each}" for each in guessed if each in names]:
        feedback.info(f"Found by name: {', '.join(found)}.")
    return Fields(np.ascontiguousarray(coordinates[:, :2]), measures, names, columns)


def note_unreadable(
    column: Array, unreadable: Array, name: str, wanted: str, feedback: Feedback
) -> None:
    """Count the values that could not be read, and stop if they are most of the field."""
    if not (count := np.count_nonzero(unreadable)):
        return
    example = str(column[unreadable.argmax()])[:40]
    if 2 * count > len(column):
        raise DensiclustError(
            f"Most values of {name!r}, such as {example!r}, are not {wanted}; choose another field."
        )
    feedback.warn(
        f"{count:,} values of {name!r}, such as {example!r}, are not {wanted} and count as empty."
    )


def _choose(
    fields: Sequence[str], options: Mapping[str, Any], needs: Mapping[str, str], describing: bool
) -> tuple[dict[str, str], list[str]]:
    """The field of each meaning, and the meanings that the run can do without."""
    if is_catalog(fields):
        useful = {"time", "magnitude", "id", "depth", "magnitude type"}
    else:
        useful = {"time", "depth"} if matching(fields, "depth_km") else set()
    if not describing:
        useful -= {"depth", "magnitude type"}
    if options["depth_from_z"]:
        useful -= {"depth"}
    if options["count_repeats"]:
        useful -= {"id"}

    names, guessed = {}, []
    for meaning in _MEANINGS:
        option = f"{meaning} field".replace(" ", "_")
        if options.get(option):
            names[meaning] = named(fields, options[option], option)
        elif meaning in needs or meaning in useful:
            found = recognised(fields, meaning)
            if found := found or (recognised(fields, "date") if meaning == "time" else None):
                names[meaning] = found
                guessed += [meaning] * (meaning not in needs)
            elif meaning in needs:
                raise selection.missing(meaning, needs[meaning])
    return names, guessed


def _numbers(column: Array, name: str, feedback: Feedback) -> Array:
    numbers = to_numbers(column, name, watch=feedback.watch)
    note_unreadable(column, numbers.unreadable, name, "numbers", feedback)
    return numbers.values


def _magnitudes(column: Array, name: str, feedback: Feedback) -> Array:
    values = _numbers(column, name, feedback)
    magnitudes = real_magnitudes(values)
    if np.isnan(magnitudes).all() and not np.isnan(values).all():
        raise DensiclustError(
            f"The values of {name!r}, such as {np.nanmax(values):g}, cannot be magnitudes; set "
            "MAGNITUDE_FIELD to another field."
        )
    return magnitudes


def _words(column: Array) -> Words | None:
    if column.dtype != object:
        return None
    words, codes = distinct(column)
    return Words(codes, tuple(words))


def _depth_range(crs: str | None) -> tuple[float, float]:
    """On the Moon, quakes lie over 1000 km down; on Mars, mountains stand over 20 km high."""
    globe = reference(crs).globe
    if globe is None or _EARTH_RADII_M[0] < globe.radius < _EARTH_RADII_M[1]:
        return EARTH_RANGE_KM
    return -30.0, globe.radius / 1000
