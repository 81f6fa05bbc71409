"""Numbers as people and laboratories write them: 1,5 and 1 234.5 and <0.5 and n/a."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import DensiclustError
from ..feedback import Watch
from ..table import Array

_EMPTY = re.compile(r"[-\u2013\u2014?.*_/ ]*|#?n[/.]?a\.?|na[nt]|null|none|\\n", re.IGNORECASE)

KM_PER_UNIT = {"km": 1.0, "m": 1e-3, "cm": 1e-5, "ft": 0.3048e-3}
PPM_PER_UNIT = {"%": 1e4, "wt%": 1e4, "ppm": 1.0, "g/t": 1.0, "mg/kg": 1.0, "ppb": 1e-3}
_UNIT = re.compile(rf"(?<=\d) ?({'|'.join(KM_PER_UNIT | PPM_PER_UNIT)})$", re.IGNORECASE)
MARKS = {"point": ".", "comma": ","}

_SIGNS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | {"\N{FULLWIDTH FULL STOP}": ".", "\N{FULLWIDTH HYPHEN-MINUS}": "-"}
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
)
_FORM = (
    r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[ '{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][+-]?\d+)?"
)
_WRITTEN = {
    ".": re.compile(_FORM.format(mark=".", group=",")),
    ",": re.compile(_FORM.format(mark=",", group=".")),
}
_PLAIN = {
    ".": str.maketrans("", "", " ',"),
    ",": str.maketrans(",", ".", " '."),
}
_ANGLE = re.compile(
    r"([NSEWO])? ?(-)?([\d.]+)(?:[°º˚度 :d]+(?:([\d.]+)(?:['\N{PRIME}分 :m]+"
    r"(?:([\d.]+)[\"'\N{DOUBLE PRIME}秒 ]*)?)?)?)?([NSEWO]|L[US]|B[TB])?",
    re.IGNORECASE,
)


class Numbers(NamedTuple):
    values: Array  # NaN where empty or unreadable; the limit itself where below or above one
    below: Array  # written as <limit
    above: Array  # written as >limit
    unreadable: Array


def _bare(text: str) -> str:
    return text.translate(_SIGNS).strip().lstrip("<>=≤≥ ")


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that most of the numbers prove; None if all read both ways, as 1,234 does."""
    lead = 0
    for text in map(_bare, texts):
        lead += bool(_WRITTEN["."].fullmatch(text)) - bool(_WRITTEN[","].fullmatch(text))
    return None if lead == 0 else "." if lead > 0 else ","


def is_number(text: str) -> bool:
    return any(form.fullmatch(text.translate(_SIGNS).strip()) for form in _WRITTEN.values())


def is_empty(text: str) -> bool:
    return bool(_EMPTY.fullmatch(text.strip()))


def is_numeric(text: str) -> bool:
    """Whether a cell is mainly digits, as a number, a date and 8.5 km are."""
    digits = sum(map(str.isdigit, text))
    return digits > 0 and digits >= sum(map(str.isalpha, text))


def common_unit(texts: Iterable[str]) -> str | None:
    """The unit that most cells end with, as 8.5 km does."""
    units = Counter(found[1].lower() for found in map(_UNIT.search, texts) if found)
    return max(sorted(units), key=units.__getitem__, default=None)


def to_numbers(column: Array, name: str, mark: str | None = None, watch: Watch = iter) -> Numbers:
    """Read a column of any type. `mark` settles text whose own numbers read both ways.

    Cells with units are brought to the commonest of them.
    """
    if column.dtype.kind == "M":
        raise DensiclustError(f"The field {name!r} holds dates, so choose a field of numbers.")
    if column.dtype.kind in "fiub":
        values = np.asarray(column, dtype=np.float64)
        nowhere = np.zeros(len(values), bool)
        if (endless := np.isinf(values)).any():
            values = np.where(endless, np.nan, values)
        return Numbers(values, nowhere, nowhere, endless)

    texts, codes = distinct(column)
    bare, factors = [_bare(text) for text in watch(texts)], np.ones(len(texts))
    if unit := common_unit(watch(bare)):
        sizes = next(sizes for sizes in (KM_PER_UNIT, PPM_PER_UNIT) if unit in sizes)
        for at, found in enumerate(map(_UNIT.search, watch(bare))):
            if found:
                bare[at] = bare[at][: found.start()]
                factors[at] = sizes.get(found[1].lower(), math.nan) / sizes[unit]
    mark = decimal_mark(watch(bare)) or mark
    if mark is None and (doubt := next((t for t in bare if "," in t and is_number(t)), None)):
        raise DensiclustError(
            f"In {name!r}, the comma of {doubt!r} may mark decimals or thousands; set "
            "DECIMAL_MARK for a file, or convert the field to numbers."
        )
    values = factors * [_number(text, mark or ".") for text in watch(bare)]
    signs = np.array([text.lstrip()[:1] for text in texts], dtype="U1")
    read = np.isfinite(values)
    unreadable = ~read & ~np.array([is_empty(text) for text in watch(texts)], dtype=bool)
    return Numbers(
        np.where(read, values, np.nan)[codes],
        (read & np.isin(signs, ["<", "≤"]))[codes],
        (read & np.isin(signs, [">", "≥"]))[codes],
        unreadable[codes],
    )


def to_degrees(column: Array, name: str, mark: str | None = None, watch: Watch = iter) -> Numbers:
    """As `to_numbers`, and also 35.7S and 35°42'26"S."""
    numbers = to_numbers(column, name, mark, watch)
    if column.dtype == object:
        for row in watch(np.flatnonzero(numbers.unreadable)):
            numbers.values[row] = _angle(str(column[row]))
    return numbers._replace(unreadable=numbers.unreadable & np.isnan(numbers.values))


def distinct(column: Array) -> tuple[list[str], Array]:
    """The distinct values of a text column, with NULL as "", and each row's place among them."""
    items = column.tolist()
    places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return ["" if item is None else str(item) for item in places], codes


def _number(text: str, mark: str) -> float:
    return float(text.translate(_PLAIN[mark])) if _WRITTEN[mark].fullmatch(text) else math.nan


def _angle(text: str) -> float:
    if not (match := _ANGLE.fullmatch(text.translate(_SIGNS).strip().replace(",", "."))):
        return math.nan
    before, minus, *parts, after = match.groups()
    degrees, minutes, seconds = (_number(part or "0", ".") for part in parts)
    if minutes >= 60 or seconds > 60 or (before and after):
        return math.nan
    # O is west in Spanish and French; LS and BB are south and west in Indonesian.
    sign = -1 if minus or (before or after or "").upper() in ("S", "W", "O", "LS", "BB") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)
