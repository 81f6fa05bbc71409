"""Times in any common form, read as UTC milliseconds whatever the machine's zone and locale."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..errors import DensiclustError
from ..feedback import Watch
from ..table import Array
from .numbers import distinct, is_empty, is_number, to_numbers

DAY_MS = 86_400_000
TIME = np.dtype("datetime64[ms]")
NO_TIME = np.datetime64("NaT", "ms")

_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d\d?)[-/. ]+(\d\d?)(?!\d)[,_ T]*(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)[,_ T]*(.*)")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_UTC_NAME = re.compile(r" ?\(?(UTC|GMT|UT)\)?(?=$|[+-]\d)", re.IGNORECASE)
_OTHER_ZONE = re.compile(r"\d ?(?![AP]M$|Z$)([AP]M )?[A-Z]+$", re.IGNORECASE)
_SECOND_60 = re.compile(r"(?<=\d:\d\d:)60(?!\d)")
_PARSED_ROWS = 4096  # in one call of pandas, which Cancel cannot stop
_FIRST_YY = 69  # POSIX reads two-digit years as 1969 to 2068
_SPREADSHEET_DAY_OF_1970 = 25_569


class Times(NamedTuple):
    values: Array  # NaT where empty or unreadable
    unreadable: Array
    reading: str | None = None  # what bare numbers were taken for


def to_times(column: Array, name: str, date_order: str = "auto", watch: Watch = iter) -> Times:
    """Read date-times, text, epoch numbers or decimal years. No zone means UTC."""
    if column.dtype.kind == "M":
        return Times(column.astype(TIME, copy=False), np.zeros(len(column), bool))
    if column.dtype.kind in "fiu":
        return _from_numbers(np.asarray(column, dtype=np.float64), name)
    if (plain := _plain_iso(column)) is not None:
        return Times(plain, np.zeros(len(column), bool))

    texts, codes = distinct(column)
    empty = np.array([is_empty(text) for text in watch(texts)], dtype=bool)
    if all(is_number(text) or is_empty(text) for text in watch(texts)):
        return _from_numbers(to_numbers(column, name, ".", watch).values, name)
    values = _from_texts([" ".join(text.split()) for text in watch(texts)], name, date_order, watch)
    return Times(values[codes], (np.isnat(values) & ~empty)[codes])


def from_parts(
    year: Array, month: Array, day: Array, hour: Array, minute: Array, second: Array
) -> Times:
    """Join columns of numbers. Historical catalogs leave the finer parts empty or 0."""
    month, day = (np.where(np.nan_to_num(part) == 0, 1, part) for part in (month, day))
    hour, minute, second = map(np.nan_to_num, (hour, minute, second))
    known = ~np.isnan(year)
    if (year[known] < 100).all():
        year = year + np.where(year >= _FIRST_YY, 1900, 2000)
    if (year[known] % 1).any():
        # A decimal year may be rounded across New Year; the month says which side it is on.
        year = np.round(year - (month - 0.5) / 12)
    valid = np.abs(year) < 10_000
    for part, most in ((month, 12), (day, 31), (hour, 24), (minute, 60), (second, 61)):
        valid &= (part >= 0) & (part <= most)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("M8[M]")
    days = months.astype("M8[D]") + np.where(valid, day - 1, 0).astype(np.int64)
    valid &= days.astype("M8[M]") == months
    clock_ms = np.where(valid, ((hour * 60 + minute) * 60 + second) * 1000, np.nan)
    return Times(_after(days.astype(TIME), clock_ms), known & ~valid)


def _after(start: Array | np.datetime64, ms: Array) -> Array:
    known = np.abs(ms) < 2.0**62
    return np.where(known, start + np.where(known, ms, 0).round().astype("m8[ms]"), NO_TIME)


def _from_numbers(values: Array, name: str) -> Times:
    known = np.isfinite(values)
    readable = np.zeros(len(values), bool)
    if not known.any():
        return Times(np.full(len(values), NO_TIME), readable)
    low, high = values[known].min(), values[known].max()
    epoch = np.datetime64(0, "ms")

    if low >= -5000 and 1000 <= np.median(values[known]) <= high <= 2200:
        years = (np.where(known, np.floor(values), 1970) - 1970).astype(np.int64).astype("M8[Y]")
        length_ms = ((years + 1).astype(TIME) - years.astype(TIME)).astype(np.float64)
        return Times(_after(years.astype(TIME), values % 1 * length_ms), readable, "decimal years")
    for scale, form in ((1e6, "YYYYMMDD"), (1e2, "YYYYMMDDhhmm"), (1, "YYYYMMDDhhmmss")):
        if low * scale >= 1e13 and high * scale < 2.2e13:
            digits = values * scale
            parts = [digits // 10**power % 100 for power in (8, 6, 4, 2)]
            packed = from_parts(digits // 1e10, *parts, digits % 100)  # type: ignore[call-arg]
            if not packed.unreadable.any():
                return packed._replace(reading=form)
    if low >= 10_000 and high < 55_000:
        days = values - _SPREADSHEET_DAY_OF_1970
        return Times(_after(epoch, days * DAY_MS), readable, "spreadsheet day numbers")
    # As seconds, 1e11 is the year 5138; as milliseconds it is 1973.
    size = np.median(np.abs(values[known]))
    units = ((1e17, "nano", 1e-6), (1e14, "micro", 1e-3), (1e11, "milli", 1), (3e6, "", 1e3))
    for least, prefix, unit_ms in units:
        if size >= least:
            return Times(_after(epoch, values * unit_ms), readable, f"{prefix}seconds since 1970")
    raise DensiclustError(
        f"The numbers in {name!r} ({low:g} to {high:g}) are neither decimal years nor seconds or "
        "milliseconds since 1970, so convert them to one of these or to date-times."
    )


def _plain_iso(column: Array) -> Array | None:
    """The usual case, ISO 8601 in UTC, for which numpy is quick and pandas need not be loaded."""
    items = column.tolist()
    try:
        texts = [item.strip().removesuffix("Z").removesuffix("+00:00") for item in items if item]
        # numpy would also take offsets, bare years and "today".
        joined = "\n".join(texts)
        other_signs = joined.encode().translate(None, b"0123456789-T:. \n")
        if other_signs or " \n" in joined or joined.count("-") != 2 * len(texts):
            return None
        parsed = np.array(texts, dtype=TIME)
    except (ValueError, AttributeError):
        return None
    if any(texts[row][4:5] != "-" for row in np.flatnonzero(parsed < np.datetime64("1000"))):
        return None
    values = np.full(len(items), NO_TIME)
    values[column.astype(bool)] = parsed
    return values


def _from_texts(texts: list[str], name: str, date_order: str, watch: Watch) -> Array:
    day_first = _day_first(watch(texts), name, date_order)
    values = np.full(len(texts), NO_TIME)
    for start in range(0, len(texts), _PARSED_ROWS):
        part = slice(start, start + _PARSED_ROWS)
        values[part] = _parsed([_year_first(text, day_first) for text in watch(texts[part])])
    return values


def _parsed(tidy: list[str]) -> Array:
    import pandas as pd

    values = np.full(len(tidy), NO_TIME)
    for form in ("ISO8601", "mixed"):
        rows = [row for row in np.flatnonzero(np.isnat(values)) if tidy[row]]
        # pandas has no 60th second, which leap seconds and rounding both write.
        todo = [_SECOND_60.subn("59", tidy[row]) for row in rows]
        parsed = pd.to_datetime([text for text, _ in todo], format=form, utc=True, errors="coerce")
        leaps = np.array([count for _, count in todo], dtype="m8[s]")
        values[rows] = parsed.tz_localize(None).to_numpy().astype(TIME) + leaps
    return values


def _year_first(text: str, day_first: bool) -> str:
    """`text` with a numeric date put in ISO order; "" if it holds no whole date in a known zone."""
    text = re.sub(r"(?<=:\d\d),(?=\d)", ".", _UTC_NAME.sub("", text))
    if _OTHER_ZONE.search(text):
        return ""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, clock = match.groups()
    elif match := _YEAR_LAST.fullmatch(text):
        month, day, year, clock = match.groups()
        if day_first:
            month, day = day, month
        if len(year) == 2:
            year = ("19" if int(year) >= _FIRST_YY else "20") + year
    else:
        dated = _MONTH_NAME.search(text) and len(re.findall(r"(?<![\d:])\d+(?![\d:])", text)) > 1
        return text if dated or re.match(r"\d{8}[T ]\d", text) else ""
    return f"{year}-{month:0>2}-{day:0>2} {clock}".strip() if int(month) <= 12 else ""


def _day_first(texts: Iterable[str], name: str, date_order: str) -> bool:
    if date_order != "auto":
        return date_order == "dmy"
    day_first, month_first, doubt = 0, 0, ""
    for date in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        first, second = int(date[1]), int(date[2])
        day_first, month_first = day_first + (first > 12), month_first + (second > 12)
        # Dates with dots are day first wherever they are used.
        if not doubt and first != second and date[0][date.end(1)] != ".":
            doubt = date[0]
    if day_first or month_first:
        return day_first >= month_first
    if doubt:
        raise DensiclustError(
            f"In {name!r}, {doubt!r} may have the day or the month first, so set DATE_ORDER to "
            "dmy or mdy."
        )
    return True
