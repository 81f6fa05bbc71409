"""The header of a text file or sheet, and the types of the columns under it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DensiclustError
from ..feedback import Feedback, Watch
from .catalog import column_of
from .names import matching, recognised, unit_in
from .numbers import is_empty, is_number, to_numbers

# Title rows above the header are searched this far.
TITLE_ROWS = 200

# Codes that look like numbers, which reading them as such would change: 007, 12E3, 20 digits.
_CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
_UNIT = re.compile(
    r"[(\[]?(-+|°.?|(dec\S* )?deg.*|dd|m|km|ft|met(er|re)s|feet)[)\]]?", re.IGNORECASE
)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_PAIRS = (("longitude", "latitude"), ("easting", "northing"), ("x", "y"))


def coordinate_names(
    names: Sequence[str], options: Mapping[str, Any], projected: bool = False
) -> tuple[str, ...]:
    """The columns of X and Y, or the one of WKT, or none. A projected CRS prefers eastings."""
    given = (options["x_field"], options["y_field"])
    for pair in (*_PAIRS[1:], _PAIRS[0]) if projected else _PAIRS:
        x, y = (
            matching(names, name) if name else recognised(names, meaning)
            for name, meaning in zip(given, pair, strict=True)
        )
        if x and y and x != y:
            return x, y
    wkt = recognised(names, "wkt")
    return (wkt,) if wkt and not any(given) else ()


def header_row(rows: Sequence[Sequence[str]], options: Mapping[str, Any]) -> int | None:
    """The row that names the coordinates and has data under it; failing that, the first to name."""
    named = [
        number for number, cells in enumerate(rows[:TITLE_ROWS]) if coordinate_names(cells, options)
    ]
    for number in named:
        below = (cells for cells in rows[number + 1 :] if not is_note(cells))
        cells = next(below, rows[number])
        if len(cells) >= width(rows[number]) and any(map(is_number, cells)):
            return number
    return next(iter(named), None)


def is_note(cells: Sequence[str]) -> bool:
    """Whether a row is empty, or is a comment and nothing else."""
    if (filled := width(cells)) == 0:
        return True
    # A sample may be named #12, so a row of several cells needs more than that sign.
    return cells[0].startswith(("#", "%", "```") if filled == 1 else ("# ", "##", "% ")) or (
        cells[0] in ("#", "%")
    )


def width(cells: Sequence[str]) -> int:
    """How many cells there are up to the last filled one."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def column_names(cells: Sequence[str]) -> list[str]:
    """Trimmed names that differ in more than letter case."""
    names: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join((cell.lstrip("#% ") if number == 1 else cell).split()) or f"column_{number}"
        while name.casefold() in names:
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def holds_codes(cells: Sequence[str]) -> bool:
    return any(_CODE.fullmatch(cell.strip()) for cell in cells)


def with_units(
    header: Sequence[str], cells: Sequence[str], options: Mapping[str, Any], feedback: Feedback
) -> list[str] | None:
    """If `cells` are a row of units, the header with the unit of depth in its name."""
    units = dict(zip(header, map(str.strip, cells), strict=False))
    of_place = [units.get(name, "") for name in coordinate_names(header, options)]
    if not of_place or not all(map(_UNIT.fullmatch, of_place)) or any(map(is_number, cells)):
        return None
    feedback.info("The row under the header holds units, and is no data.")
    depth = recognised(header, "depth") or ""
    unit = unit_in(f"depth {units.get(depth)}")
    tell = depth and unit not in (None, "km") and not unit_in(depth)
    return [f"{name} ({unit})" if tell and name == depth else name for name in header]


def tidied(table: pd.DataFrame, mark: str | None, feedback: Feedback) -> pd.DataFrame:
    """`table` without a last row of totals, and with its columns of numbers as numbers."""
    if table.size and _TOTAL.fullmatch(str(table.iloc[-1, 0]).strip()):
        feedback.warn("The last row holds totals, and is left out.")
        table = table.iloc[:-1].copy()
    return with_numbers(table, mark, feedback.watch)


def with_numbers(table: pd.DataFrame, mark: str | None, watch: Watch) -> pd.DataFrame:
    """`table`, with each text column that holds only numbers and words such as n/a as numbers."""
    for name in table.columns:
        if table[name].dtype.kind != "O" or not _all_numbers(table[name].iloc[:100], watch):
            continue
        if not _all_numbers(table[name], watch):
            continue
        try:
            values = to_numbers(column_of(table[name]), name, mark, watch).values
        except DensiclustError:
            continue  # It stays text, and the doubt is raised if the column is used.
        if not np.isnan(values).all():
            whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
            table[name] = values.astype(np.int64) if whole else values
    return table


def _all_numbers(column: pd.Series, watch: Watch) -> bool:
    texts = map(str, watch(column.dropna().unique()))
    return all((is_number(text) or is_empty(text)) and not holds_codes([text]) for text in texts)
