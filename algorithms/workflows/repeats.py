"""Rows that report one event more than once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..catalogs.numbers import distinct
from ..table import Array


def find_repeats(
    ids: Array, time: Array, among: Array, details: Sequence[Array]
) -> tuple[Array, Array]:
    """The rows of `among` that repeat another's id and time, and the row that stands for each.

    Where the rows of one event differ, the least by `details` stands for all, whatever their order.
    """
    dated = among & ~np.isnat(time)
    ms = time.view(np.int64)
    ordered = np.sort(ms[dated])
    shared = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(shared):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    # A hash lets a few other rows through too, which repeat nothing. Its size shares no factor
    # with the length of a second or a day.
    suspect = np.zeros(30 * max(len(shared), 1 << 15) + 1, bool)
    suspect[shared % len(suspect)] = True
    rows = np.flatnonzero(dated & suspect[ms % len(suspect)])

    if ids.dtype == object:
        words, codes = distinct(ids[rows])
        identity = np.where(np.array([not word.strip() for word in words])[codes], np.nan, codes)
    else:
        identity = ids[rows]
    order = np.lexsort([*(each[rows] for each in reversed(details)), identity, ms[rows]])
    rows, identity = rows[order], identity[order]
    # An empty id is NaN, which equals nothing.
    repeat = np.r_[False, (identity[1:] == identity[:-1]) & (ms[rows[1:]] == ms[rows[:-1]])]
    first = np.maximum.accumulate(np.where(repeat, 0, np.arange(len(rows))))
    return rows[repeat], rows[first[repeat]]
