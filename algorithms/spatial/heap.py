"""A four-way heap in two arrays. The smallest key is on top; of equals, the smallest item."""

from __future__ import annotations

from ..table import Array
from .kernel import inline


@inline
def _before(key: float, item: int, other_key: float, other: int) -> bool:
    return (key < other_key) | ((key == other_key) & (item < other))


@inline
def push(keys: Array, items: Array, size: int, key: float, item: int) -> None:
    """Add an entry to a heap of `size` entries."""
    while size and _before(key, item, keys[(size - 1) >> 2], items[(size - 1) >> 2]):
        keys[size], items[size] = keys[(size - 1) >> 2], items[(size - 1) >> 2]
        size = (size - 1) >> 2
    keys[size], items[size] = key, item


@inline
def replace_top(keys: Array, items: Array, size: int, key: float, item: int) -> None:
    """To remove the top, replace it with the last entry and give the size without that."""
    at = 0
    while 4 * at + 1 < size:
        best = 4 * at + 1
        for child in range(best + 1, min(best + 4, size)):
            best = child if _before(keys[child], items[child], keys[best], items[best]) else best
        if not _before(keys[best], items[best], key, item):
            break
        keys[at], items[at], at = keys[best], items[best], best
    keys[at], items[at] = key, item
