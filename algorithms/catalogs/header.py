"""The header of a text file or sheet, and which of the rows under it are data."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high
from typing import Any

from ..errors import DensiclustError
from .layouts import known_layout
from .names import candidates, is_unknown, recognised, unit_in
from .numbers import is_empty, is_number, is_numeric
from .places import coordinate_names

# Title rows above the header are searched this far.
TITLE_ROWS = 500
NUMBER = re.compile(r"\s*[<>]?[+-]?\.?\d")
# The first cell of a row of totals, units or detection limits, and that of a possible comment.
_LABEL = (
    r"\s*((grand )?totals?|sum|units?|method|[lm]?dl|l?lo[dqr]|(\w+ )?detection( limits?)?)[: ]*$"
)
ODD_START = re.compile(f"(?i)^([#%]|{_LABEL})")
Cells = list[str]


class DamagedRowError(Exception):
    """A row of data with too few or too many cells."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    first: int  # the row at which the data start, counted from 0
    sample: list[Cells]  # the first rows of data
    headings: list[Cells]  # the header and the rows of units; joined downloads repeat them
    numeric: list[int]  # the columns of numbers and dates
    ragged: bool  # each row ends with any number of magnitudes, as the ISC writes them

    def data(self, cells: Cells) -> Cells | None:
        """A row with one cell for each name; None for a comment, a heading, a total or prose."""
        count, first = len(self.names), "".join(cells[:1])
        whole = len(cells) == count and self.numeric and not self.ragged
        if whole and NUMBER.match(cells[self.numeric[0]]) and not ODD_START.match(first):
            return cells
        if is_note(cells) or self.repeats(cells) or self._is_prose(cells):
            return None
        if self.ragged and len(cells) >= count - 4 and (len(cells) - count + 1) % 3 == 0:
            return [
                *[*cells, "", "", ""][: count - 1],
                " ".join(" ".join(cells[count - 1 :]).split()),
            ]
        if len(cells) >= count >= width(cells):
            return cells[:count]
        # A last column of text may hold the delimiter, if a column of numbers comes before it.
        after_number = self.numeric[-1:] == [count - 2] and len(cells) > count
        if after_number and is_numeric(cells[count - 2]) and not is_number(cells[count - 1]):
            return [*cells[: count - 1], " ".join(cells[count - 1 :])]
        raise DamagedRowError

    def repeats(self, cells: Cells) -> bool:
        return _trimmed(cells) in self.headings

    def _is_prose(self, cells: Cells) -> bool:
        filled = [cell.strip() for cell in cells if cell.strip()]
        if _is_label(filled[0]) and filled[0] not in {row[0] for row in self.sample[:-1]}:
            return True
        over_numbers = [cells[at] for at in self.numeric if "".join(cells[at : at + 1]).strip()]
        if len(cells) == len(self.names):
            lone = len(filled) == 1 and not is_numeric(filled[0]) and not is_empty(filled[0])
            return lone and (bool(over_numbers) or filled[0].count(" ") > 2)
        judged = [cell for cell in over_numbers if not is_empty(cell)] or filled
        return bool(self.numeric) and 2 * sum(map(is_numeric, judged)) <= len(judged)


def header_row(rows: Sequence[Cells], options: Mapping[str, Any]) -> tuple[tuple[int, ...], int]:
    """How well the best row names the coordinates of the data under it, and its number or -1."""
    best: tuple[tuple[int, ...], int] = ((), -1)
    given, data_rows = options["header_row"], 0
    for number, cells in enumerate(rows[: TITLE_ROWS if given is None else given]):
        if given is not None and number != given - 1:
            continue
        if (data_rows := data_rows + (numbers := _mostly_numbers(cells))) > 30:
            break
        if numbers or not (found := coordinate_names(cells, options)):
            continue
        places = [cells.index(name) for name in found]
        below = [
            len(row)
            for row in rows[number + 1 : number + 100]
            if len(row) > max(places) and all(re.search(r"\d", row[at]) for at in places)
        ]
        known = sum(not is_unknown(cell) for cell in cells)
        score = (bool(below), known, -abs(median_high(below or [0]) - len(cells)))
        best = (score, number) if score > best[0] else best
    return best


def find_header(rows: Sequence[Cells], at: int, options: Mapping[str, Any], name: str) -> Header:
    """The header at row `at`. If that is -1, the first full row is the header or the first data."""
    if (given := options["header_row"]) is not None and given > len(rows):
        raise DensiclustError(f"HEADER_ROW is {given}, past the first rows of {name}; lower it.")
    heading = rows[at := given - 1 if given else at] if given or at >= 0 else None
    if heading is None:
        usual = usual_width(rows)
        full = (n for n, row in enumerate(rows) if len(row) == usual > 1 and not is_note(row))
        full_rows = [n for n in full if 2 * width(rows[n]) >= usual]
        if not full_rows:
            raise DensiclustError(f"{name} holds no table; give a table of coordinates.")
        at = full_rows[0]
        if given == 0 or sum(map(is_number, rows[at])) >= 2:
            heading = known_layout([rows[n] for n in full_rows[:50]]) or [""] * usual
            at -= 1
    headings = [heading := list(heading or rows[at])]
    # Rows of units, dashes or methods may follow, and merged cells leave names in the row above.
    first = at + 1
    for number, cells in enumerate(rows[first : first + 8], first):
        valued = any(map(NUMBER.match, cells)) and not _is_label("".join(cells[:1]))
        if valued or (all(map(is_empty, cells)) and any(map(str.isalpha, "".join(cells)))):
            first = number
            break
        headings.append(cells)
    else:
        del headings[1:]
    above = [rows[at - 1]] if at > 0 and sum(map(bool, rows[at - 1])) > 1 and any(heading) else []
    others = [row for row in (*headings[1:], *above) if len(row) == len(heading)]
    names = [_joined(*cells) for cells in zip(heading, *others, strict=True)]

    sample = [cells for cells in rows[first:] if not is_note(cells) and cells != heading]
    usual = usual_width(sample)
    # A header's empty last cells count only where there is data under them.
    count = max([width(heading), *(width(row) for row in sample if len(row) == usual)])
    names = column_names(names[:count])
    tops = zip_longest(*(row[: len(names)] for row in sample[:100]), fillvalue="")
    filled = ([cell for cell in column if not is_empty(cell)] for column in tops)
    numeric = [n for n, cells in enumerate(filled) if 2 * sum(map(is_numeric, cells)) > len(cells)]
    ends = [word.split("_")[0].casefold() for word in names[-3:]]
    if ragged := ends == ["author", "type", "mag"]:
        names = [*names[:-2], "magnitude_type", names[-1], "other_magnitudes"]
    return Header(names, first, sample, list(map(_trimmed, headings)), numeric, ragged)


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


def usual_width(rows: Sequence[Cells]) -> int:
    """The number of cells in most rows of numbers, or in most rows if there are none such."""
    kept = [cells for cells in rows[:TITLE_ROWS] if not is_note(cells)]
    return median_high([*map(len, [c for c in kept if _mostly_numbers(c)] or kept)] or [0])


def column_names(cells: Sequence[str]) -> list[str]:
    """Trimmed names that differ in more than letter case."""
    names: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        name = " ".join((cell.lstrip("#% ") if number == 1 else cell).split()) or f"column_{number}"
        while name.casefold() in names:
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def _joined(name: str, *others: str) -> str:
    """A column's name, with what other header rows say of the unit of depth or the time zone."""
    name = name.strip() or next((each for each in others if not is_empty(each)), "")
    for other in others:
        unit = recognised([name], "depth") and not unit_in(name) and unit_in(f"depth {other}")
        if unit not in (None, False, "km"):
            return f"{name} ({unit})"
        if candidates([name], "time") and re.search(r"local|JST|(UTC|GMT) ?[+-]", other, re.I):
            return f"{name} {other}"
    return name


def _mostly_numbers(cells: Cells) -> bool:
    numbers = sum(map(bool, map(NUMBER.match, cells)))
    return numbers > 1 and 2 * numbers >= sum(map(bool, cells))


def _is_label(cell: str) -> bool:
    return bool(re.match(_LABEL, cell, re.IGNORECASE))


def _trimmed(cells: Cells) -> Cells:
    return [cell.strip("#% \ufeff") for cell in cells[: width(cells)]]
