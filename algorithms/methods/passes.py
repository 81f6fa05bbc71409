"""Kernels for basins of density on the neighbour graph, and the passes between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..spatial.components import find
from ..spatial.kernel import inline, kernel
from ..spatial.lanes import first_bit
from ..spatial.saddles import RECENT, link_row, with_room
from ..table import Array

# How many neighbours form the graph, measure density, and count as short links.
NEIGHBOURS, MEASURED, SHORT = 12, 8, 5
_BATCH = 256


class Graph(NamedTuple):
    distance: Array
    found: Array
    # The length of each point's last short link; a longer one lowers its pass. If empty, none does.
    short: Array


class Descent(NamedTuple):
    """The points, densest first."""

    density: Array
    basin: Array
    weight: Array
    noise: Array


class Test(NamedTuple):
    """What both sides of a pass need for the valley between them to be real."""

    height: float  # the mean height of the points above the pass, in units of the local noise
    per_size: float  # more for each e-fold of points, since a long ridge has more chances to dip
    points: float  # above the pass
    per_chance: float  # more for each e-fold by which the layer outnumbers a side, past 200


@kernel
def measure(first: int, end: int, graph: Graph, stack: Array, density: Array, noise: Array) -> None:
    """Each point's density, and a term whose local mean scales with the density's sampling noise.

    That is 2 ln(d2 / d1): on average 1 for random points on a plane, 2 on a line, and less where
    points are evenly spaced or have more dimensions.
    """
    for point in range(first, end):
        squares, stacked = 1e-300, stack[point]
        for s in range(MEASURED):
            squares += graph.distance[point, s] * graph.distance[point, s]
            stacked += stack[graph.found[point, s]]
        density[point] = np.log(stacked / (MEASURED + 1) / squares)
        ratio = graph.distance[point, 1] / max(graph.distance[point, 0], 1e-300)
        # Repeats are a sign of rounding, which evens out spacing but not counts.
        noise[point] = 1.0 if stacked > MEASURED + 1 else min(2 * np.log(max(ratio, 1.0)), 3.0)


@kernel
def smooth(first: int, end: int, graph: Graph, zone: Array, rough: Array, result: Array) -> None:
    """The mean over each point and its neighbours in the same zone."""
    for point in range(first, end):
        total, count = rough[point], 1
        for s in range(NEIGHBOURS):
            other = np.uint32(graph.found[point, s])
            same = zone[other] == zone[point]
            total += rough[other] * same
            count += same
        result[point] = total / count


@kernel
def climb(first: int, end: int, graph: Graph, density: Array, zone: Array, uphill: Array) -> None:
    """Each point's nearest denser neighbour among its short links, or itself."""
    for point in range(first, end):
        step, here = point, density[point]
        for s in range(SHORT - 1, -1, -1):
            other = graph.found[point, s]
            denser = (density[other] > here) | ((density[other] == here) & (other < point))
            step = other if denser & (zone[other] == zone[point]) else step
        uphill[point] = step


@inline
def _note_passes(
    row: int,
    graph: Graph,
    density: Array,
    basin: Array,
    zone: Array,
    found: Array,
    count: int,
    recent: Array,
) -> int:
    foreign = 0
    for s in range(min(NEIGHBOURS, graph.found.shape[1])):
        foreign |= (basin[np.uint32(graph.found[row, s])] != basin[row]) << s
    while foreign:
        s = first_bit(foreign)
        foreign &= foreign - 1
        other = np.uint32(graph.found[row, s])
        if zone[other] == zone[row]:
            level = min(density[row], density[other])
            place = link_row(found, count, recent, np.int64(basin[row]), np.int64(basin[other]))
            count += place == count
            if level > found[place, 2]:
                if len(graph.short):
                    stretch = graph.distance[row, s] / max(graph.short[row], graph.short[other])
                    level -= 2 * np.log(stretch) if stretch > 1 else 0.0
                found[place, 2] = max(found[place, 2], level)
    return count


@kernel
def collect(first: int, end: int, graph: Graph, density: Array, basin: Array, zone: Array) -> Array:
    """The passes between basins of one zone, as in `saddles`.

    A link's level is that of its lower end, less the log of its squared length over a short link's.
    """
    found, count, recent = np.empty((0, 3)), 0, np.full(RECENT, -1, np.int32)
    for start in range(first, end, _BATCH):
        found = with_room(found, count + _BATCH * NEIGHBOURS)
        for row in range(np.uint32(start), np.uint32(min(start + _BATCH, end))):
            count = _note_passes(row, graph, density, basin, zone, found, count, recent)
    return found[:count]


@kernel
def flood(passes: Array, points: Descent, test: Test, parent: Array) -> None:
    """Merge basins at every pass, highest first, where the valley is not real."""
    sums, i = np.zeros((len(parent), 4)), 0  # points, height, distinct points and noise above
    for row in range(len(passes)):
        a, b = find(parent, np.int64(passes[row, 0])), find(parent, np.int64(passes[row, 1]))
        if a == b:
            continue
        level = passes[row, 2]
        while i < len(points.density) and points.density[i] >= level:
            root = find(parent, np.int64(points.basin[i]))
            sums[root, 0] += points.weight[i]
            sums[root, 1] += points.weight[i] * points.density[i]
            sums[root, 2] += 1
            sums[root, 3] += points.noise[i]
            i += 1
        smaller = min(sums[a, 0], sums[b, 0])
        real = smaller >= test.points
        if real:
            # Ten points of ordinary noise steady the estimate for small basins.
            scale = max((sums[a, 3] + sums[b, 3] + 10) / (sums[a, 2] + sums[b, 2] + 10), 0.1)
            needed = test.height + test.per_size * np.log((sums[a, 0] + sums[b, 0]) / 24)
            needed += test.per_chance * np.log(max(len(points.density) / (200 * smaller), 1.0))
            real = min(sums[a, 1] / sums[a, 0], sums[b, 1] / sums[b, 0]) - level >= scale * needed
        if not real:
            parent[max(a, b)] = min(a, b)
            for column in range(4):
                sums[min(a, b), column] += sums[max(a, b), column]


@kernel
def merge_tree(
    passes: Array,
    points: Descent,
    axes: Array,
    parent: Array,
    level: Array,
    formed: Array,
    excess: Array,
) -> None:
    """The tree in which basins meet. Basin b is node basins + b; each meeting takes a lower number.

    A meeting records its level and, over the points above it, the sums of weight, density, noise,
    squared coordinates and coordinates. A basin records the summed height over its first pass.
    """
    basins = len(excess)
    root, node = np.arange(basins, dtype=np.int32), np.arange(basins, 2 * basins, dtype=np.int32)
    sums, i, meeting = np.zeros((basins, formed.shape[1])), 0, basins - 1
    for row in range(len(passes)):
        a, b = find(root, np.int64(passes[row, 0])), find(root, np.int64(passes[row, 1]))
        if a == b:
            continue
        while i < len(points.density) and points.density[i] >= passes[row, 2]:
            home, weight = find(root, np.int64(points.basin[i])), points.weight[i]
            sums[home, 0] += weight
            sums[home, 1] += weight * points.density[i]
            sums[home, 2] += weight * points.noise[i]
            for axis in range(len(axes)):
                offset = axes[axis, i] - axes[axis, 0]
                sums[home, 3] += weight * offset * offset
                sums[home, 4 + axis] += weight * offset
            i += 1
        for side in (a, b):
            parent[node[side]] = meeting
            if node[side] >= basins:
                excess[side] = sums[side, 1] - sums[side, 0] * passes[row, 2]
        for column in range(sums.shape[1]):
            formed[meeting, column] = sums[a, column] = sums[a, column] + sums[b, column]
        root[b], node[a], level[meeting] = a, meeting, passes[row, 2]
        meeting -= 1
