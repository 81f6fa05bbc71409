"""From the text cells of a file or sheet to a table with columns of numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DensiclustError
from ..feedback import Feedback, Watch
from ..table import Array
from .header import Cells, Header, is_note
from .numbers import is_empty, is_number, to_numbers

# Codes that look like numbers, which reading them as such would change: 007, 12E3, 20 digits.
_CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
SAMPLE_CELLS = 1000  # a column whose first cells are no numbers is text
_TRUTHS = {"true": True, "false": False}


def are_numbers(texts: Iterable[Any]) -> bool:
    """Whether cells hold only numbers and signs such as n/a."""
    bare = (text.strip() for text in texts if text)
    return all((is_number(text) or is_empty(text)) and not _CODE.fullmatch(text) for text in bare)


def table_of(names: Sequence[str], rows: Iterable[Cells], mark: str | None, watch: Watch) -> Any:
    # A string for each cell would take ten times the memory, so only one column is split at once.
    rest, blocks = iter(rows), []
    while block := list(islice(rest, 1000)):
        blocks.append(["\0".join(column) for column in zip(*block, strict=True)])
    joined = ("\0".join(block[at] for block in blocks) for at in range(len(names)))
    columns = (np.array(text.split("\0") if blocks else [], object) for text in joined)
    return with_numbers(zip(names, columns, strict=True), mark, watch)


def with_numbers(columns: Iterable[tuple[str, Any]], mark: str | None, watch: Watch) -> Any:
    """A table of `columns`, where each array of text that holds only numbers becomes numbers."""
    typed = {
        name: _typed(column, name, mark, watch) if isinstance(column, np.ndarray) else column
        for name, column in columns
    }
    return pd.DataFrame(typed, copy=False)


def _typed(texts: Array, name: str, mark: str | None, watch: Watch) -> Array:
    filled = texts.astype(bool)
    head = set(watch(texts[filled][:SAMPLE_CELLS]))
    if len(head) and filled.all() and all(text.lower() in _TRUTHS for text in head):
        with suppress(KeyError):
            return np.array([_TRUTHS[text.lower()] for text in texts])
    if are_numbers(head):
        plain = np.where(filled, texts, "nan")
        if mark == "," and "." not in "".join(plain):
            plain = np.array([text.replace(",", ".") for text in plain], object)
        for kind in (np.int64, np.float64) if mark != "," or "." not in "".join(head) else ():
            with suppress(ValueError, OverflowError):
                return plain.astype(kind)
        # If commas read both ways it stays text, and the doubt is raised if the column is used.
        with suppress(DensiclustError):
            if are_numbers(watch(set(texts))):
                values = to_numbers(np.where(filled, texts, np.array(None)), name, mark, watch)[0]
                if not np.isnan(values).all():
                    return values.astype(np.int64) if (values % 1 == 0).all() else values
    if all(text == text.strip() for text in head):
        return np.where(filled, texts, np.array(None))
    return np.array([text.strip() or None if text else None for text in texts], dtype=object)


def note_passed(header: Header, passed: Sequence[Cells], feedback: Feedback) -> None:
    """Tell of the rows that were no data."""
    if prose := [cells for cells in passed if not is_note(cells) and not header.repeats(cells)]:
        example = " ".join(" ".join(prose[0]).split())[:60]
        feedback.warn(f"Left out {len(prose):,} rows that are no data, such as {example!r}.")
    elif passed:
        feedback.info(f"Passed over {len(passed):,} empty, comment or header lines.")
    if len(units := [cells for cells in header.headings[1:] if cells]):
        feedback.info(f"{len(units)} of the rows under the header belong to it, and are no data.")
