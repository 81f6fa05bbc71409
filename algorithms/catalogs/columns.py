"""The columns of a file or a layer, each read when first wanted, and what a bad value leads to."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import DensiclustError
from ..feedback import Feedback
from ..table import Array
from .names import is_sure, matching, named
from .numbers import Numbers, is_empty, to_numbers
from .placeholders import no_data_codes, unknown_words

SAMPLE_ROWS = 200


class Columns:
    """A layer's fields. A few bad values count as empty, as the user may be unable to mend them."""

    in_file = False
    mark: str | None = None

    def __init__(
        self,
        names: Sequence[str],
        read: Callable[[Sequence[str]], Mapping[str, Array]],
        options: Mapping[str, Any],
        feedback: Feedback,
        zoned: Mapping[str, bool] | None = None,
    ) -> None:
        self.names, self.options, self.feedback = list(names), options, feedback
        self.zoned = zoned or {}  # whether a date-time field has a zone, where that is known
        self._read = read
        self._held: dict[str, Array] = {}
        given = options.get("no_data")
        listed = given if isinstance(given, list | tuple) else re.split("[;,]", str(given))
        self.codes = set() if given is None else {str(code).strip() for code in listed} - {""}
        self.guessing = "none" not in map(str.casefold, self.codes)  # of placeholders

    def load(self, names: Iterable[str]) -> None:
        """Read several columns in one pass."""
        if wanted := [name for name in dict.fromkeys(names) if name not in self._held]:
            self._held |= {name: self.cleared(each) for name, each in self._read(wanted).items()}

    def __getitem__(self, name: str) -> Array:
        self.load([name])
        return self._held[name]

    def take(self, name: str, rows: Array | slice) -> Array:
        return self[name][rows]

    def size(self, name: str) -> int:
        return len(self[name])

    def sample(self, name: str) -> Array:
        """Some filled cells, from all along the column."""
        for step in (self.size(name) // SAMPLE_ROWS + 1, 1):
            cells = self.take(name, slice(None, None, step))
            if cells.dtype == object:
                cells = cells[[not (cell is None or is_empty(str(cell))) for cell in cells]]
            if len(cells := cells[cells == cells]) >= 10:
                break
        return cells[:: len(cells) // SAMPLE_ROWS + 1]

    def sample_numbers(self, name: str) -> Array | None:
        """The numbers of the sample; None unless most of its cells hold one."""
        if (cells := self.sample(name)).dtype.kind == "M":
            return None
        numbers = to_numbers(cells, name, self.mark or ".")
        known = numbers.values[~np.isnan(numbers.values)]
        return known[~no_data_codes(known)] if 2 * len(known) >= len(cells) else None

    def cleared(self, column: Array) -> Array:
        """`column` with the values of NO_DATA empty."""
        if not self.codes or column.dtype.kind not in "fO":
            return column
        if column.dtype == object:
            keys = set(map(str.casefold, self.codes))
            coded = [str(cell).strip().casefold() in keys for cell in column]
            return np.where(coded, np.array(None), column)
        for code in self.codes:
            with suppress(ValueError):
                column = np.where(np.isclose(column, float(code), 1e-7, 0), np.nan, column)
        return column

    def given(self, meaning: str) -> list[str] | None:
        """The columns that the user named for a meaning: None if unset, and [] for `none`."""
        option = f"{meaning} field".replace(" ", "_")
        if not (value := self.options.get(option)):
            return None
        parts = list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
        if len(parts) == 1 and not matching(self.names, parts[0]):
            if parts[0].casefold() == "none" and meaning != "weight":
                return []
            parts = re.split("[;,]", parts[0]) if meaning == "time" else parts
        return [named(self.names, part, option) for part in parts]

    def numbers(
        self, name: str, convert: Callable[..., Numbers] = to_numbers, high: bool = False
    ) -> Numbers:
        """A column as numbers, without its no-data codes; `high` is that of `no_data_codes`."""
        numbers = convert(self[name], name, self.mark, self.feedback.watch)
        values = self.cleared(numbers.values)
        if (coded := self.coded(name, values, high) & ~numbers.above).any():
            self.note_empty(name, coded, "are no-data codes")
            values = np.where(coded, np.nan, values)
        return numbers._replace(values=values)

    def coded(self, name: str, values: Array, high: bool = False) -> Array:
        """Which of a column's values are the usual no-data codes. -99.9 is also a longitude."""
        coded = no_data_codes(values, high) & self.guessing
        return coded & (np.abs(values) > 360) if is_sure(name, "longitude") else coded

    def quantity(self, name: str, convert: Callable[..., Numbers] = to_numbers) -> Array:
        """A column that must hold numbers, or words for "unknown"."""
        values, _, _, unreadable = self.numbers(name, convert)
        if unreadable.any() and not np.isnan(values).all():
            unknown = unreadable.copy()
            unknown[unreadable] = unknown_words(self[name][unreadable])
            self.note_empty(name, unknown, "are words")
            unreadable = unreadable & ~unknown
        self.check([name], unreadable, "a number")
        return values

    def note_empty(self, name: str, rows: Array, why: str) -> None:
        if rows.any():
            self.feedback.warn(
                f"{np.count_nonzero(rows):,} values of {name!r}, such as "
                f"{self.shown([name], int(rows.argmax()))}, {why} and count as empty."
            )

    def shown(self, names: Sequence[str], row: int) -> str:
        cells = (self.take(name, slice(row, row + 1))[0] for name in names)
        return repr(" ".join(str(cell).removesuffix(".0") for cell in cells)[:80])

    def check(self, names: Sequence[str], unreadable: Array, wanted: str) -> None:
        """Count the values that could not be read, and stop if they are most of the field."""
        wanted = "numbers" if wanted == "a number" else "dates"
        if 2 * np.count_nonzero(unreadable) > len(unreadable):
            raise DensiclustError(
                f"Most values of {', '.join(names)!r}, such as "
                f"{self.shown(names, int(unreadable.argmax()))}, are not {wanted}; choose another "
                "field."
            )
        self.note_empty(names[-1], unreadable, f"are not {wanted}")


def doubt(meaning: str, names: Sequence[str]) -> DensiclustError:
    """For a catalog that seems to have a time, depth or magnitude in one of `names`."""
    return DensiclustError(
        f"The {meaning} may be in {' or '.join(map(repr, names[:8]))}, so set "
        f"{meaning.upper()}_FIELD to the right column, or to none."
    )
