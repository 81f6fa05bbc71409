"""The highest links between groups of points that lie within a radius of each other."""

from __future__ import annotations

import numpy as np

from ..table import Array
from .index import Index
from .kernel import inline, kernel
from .lanes import WIDTH, first_bit, greatest, load, where
from .tree import START, Tree, child_gaps2, distances2, members, points_near, push

RECENT = 1 << 10


def saddles(index: Index, radius: float, group: Array, height: Array) -> Array:
    """Rows of two groups and the height of a link between them, which is that of its lower end.

    Each pair of groups appears with its highest link, and perhaps with some lower ones.
    """
    if not len(index):
        return np.empty((0, 3))
    table = np.zeros((2, len(index) + WIDTH))
    table[:, : len(index)] = group, height
    return np.concatenate(index.search(_saddles_tile, float(radius) * radius, table))


@inline
def link_row(found: Array, count: int, recent: Array, a: int, b: int) -> int:
    """The recent row of `found` for this pair, or else row `count`, begun at the lowest height."""
    low, high = min(a, b), max(a, b)
    slot = (low * 37 + high) & (RECENT - 1)
    row = recent[slot]
    if row >= 0 and found[row, 0] == low and found[row, 1] == high:
        return row
    recent[slot], found[count, 0], found[count, 1], found[count, 2] = count, low, high, -np.inf
    return count


@kernel
def with_room(found: Array, rows: int) -> Array:
    """`found`, or a longer copy, with at least this many rows."""
    if rows <= len(found):
        return found
    longer = np.empty((2 * rows, 3))
    for row in range(len(found)):
        for column in range(3):
            longer[row, column] = found[row, column]
    return longer


@inline
def _between(
    tree: Tree,
    leaf: int,
    node: int,
    reach2: float,
    table: Array,
    found: Array,
    count: int,
    recent: Array,
) -> int:
    start = tree.spans[leaf, START]
    groups, heights = load(table, 0, start), load(table, 1, start)
    others = points_near(tree, node, tree, leaf, reach2)
    while others:
        other = tree.spans[node, START] + first_bit(others)
        others &= others - 1
        hits = members(tree, leaf) & ~(groups == table[0, other])
        hits &= distances2(tree, tree.points, start, tree.points, other) <= reach2
        while hits:
            group = table[0, start + first_bit(hits)]
            same = hits & (groups == group)
            hits ^= same
            height = min(greatest(where(same, heights, -np.inf)), table[1, other])
            row = link_row(found, count, recent, int(group), int(table[0, other]))
            found[row, 2] = max(found[row, 2], height)
            count += row == count
    return count


@kernel
def _saddles_tile(first: int, end: int, tree: Tree, reach2: float, table: Array) -> Array:
    stack = np.empty(WIDTH * tree.levels, np.int32)
    found, count, recent = np.empty((0, 3)), 0, np.full(RECENT, -1, np.int32)
    for leaf in range(first, end):
        stack[0], top = len(tree.spans) - 1, 1
        while top and not tree.halt[0]:
            top -= 1
            node = stack[top]
            if tree.spans[node, START] > tree.spans[leaf, START]:
                continue
            if node >= tree.leaves:
                top = push(tree, node, child_gaps2(tree, node, tree, leaf) <= reach2, stack, top)
                continue
            if count + WIDTH * WIDTH > len(found):
                found = with_room(found, count + WIDTH * WIDTH)
            count = _between(tree, leaf, node, reach2, table, found, count, recent)
    return found[:count]
