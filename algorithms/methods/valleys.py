"""Density peaks that real valleys set apart, found on the graph of nearest neighbours.

1. Each point climbs to its nearest denser neighbour, which gives many small basins.
2. From the highest pass down, two basins merge unless both stand above the pass by more than
   sampling noise allows. The noise is read from the spacing of their own points.
3. The same is done within each result on a smoothed density, to find wide, shallow valleys.
4. Peaks that form a long thin group, far better isolated than they are from each other, are one.

Density here is the log of one over the sum of squared distances to the eight nearest points.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..parallel.space import Space
from ..spatial import knn
from ..spatial.components import number_basins, number_sets
from ..spatial.index import Index
from ..spatial.runner import Runner
from ..spatial.sorting import sorted_order
from ..table import Array
from . import branches, passes
from .ladder import stacking
from .line import line_of
from .passes import NEIGHBOURS, Descent, Graph, Test

FINE = Test(height=0.62, per_size=0.055, points=12.0, per_chance=0.15)
COARSE = Test(height=0.17, per_size=0.05, points=10.0, per_chance=0.08)
SMOOTHING_STEPS = 6
_TILE = 5000
WHOLE, PER_ELONGATION, ISOLATION, TALLEST = 0.3, 1.1, 3.2, 1.8


def zones(space: Space, distance: Array, found: Array) -> Array:
    """The zone of each distinct point, numbered from 0. Each zone surrounds one real peak."""
    return space.keep("zones", lambda: _zones(space, distance, found))


def note_if_one(space: Space, clusters: int) -> None:
    if clusters == 1:
        space.feedback.info(
            "No real valley divides the points, which lie evenly or round one peak, so they form "
            "one cluster."
        )


def _zones(space: Space, distance: Array, found: Array) -> Array:
    (part,) = space.parts
    runner, n, stage = part.index.runner, len(part), space.feedback.stage
    zone = np.zeros(n, np.int32)
    if n <= NEIGHBOURS:
        return zone
    if line := line_of(space):
        return line.stretch(part.index.coordinates)
    graph = Graph(
        distance, found, runner.apply(np.positive, np.float64, distance[:, passes.SHORT - 1])
    )
    tiles = runner.tiles(n, _TILE)
    density, noise = np.empty(n), np.empty(n)
    runner.run(passes.measure, tiles, graph, part.weight, density, noise, light=True)
    fine = _Surface.of(space, graph, density, noise)
    with stage(0, 0.4):
        zone = _divide(runner, fine, zone, FINE)
    with stage(0.4, 0.8):
        unstretched = graph._replace(short=np.empty(0))
        smoothed = _smoothed(runner, graph, zone, density)
        zone = _divide(runner, _Surface.of(space, unstretched, smoothed, noise), zone, COARSE)
    del smoothed, noise
    return _regroup(part.index, fine, zone) if zone.max() > 1 else zone


def _smoothed(runner: Runner, graph: Graph, zone: Array, density: Array) -> Array:
    spare, tiles = (np.empty_like(density), np.empty_like(density)), runner.tiles(len(zone), _TILE)
    for step in range(SMOOTHING_STEPS):
        rough, density = density, spare[step % 2]
        runner.run(passes.smooth, tiles, graph, zone, rough, density, light=True)
    return density


class _Surface(NamedTuple):
    graph: Graph
    density: Array
    order: Array
    ordered: tuple[Array, ...]  # density, weight and noise in that order

    @classmethod
    def of(cls, space: Space, graph: Graph, density: Array, noise: Array) -> _Surface:
        runner, weight = space.scheduler.runner, space.weight[0]
        order = sorted_order(runner, density, falling=True)
        if stacking(space) > 1:  # or else all weigh 1, in any order
            weight = runner.take(weight, order)
            weight /= stacking(space)
        ordered = (runner.take(density, order), weight, runner.take(noise, order))
        return cls(graph, density, order, ordered)

    def descent(self, runner: Runner, basin: Array) -> Descent:
        return Descent(self.ordered[0], runner.take(basin, self.order), *self.ordered[1:])


def _divide(runner: Runner, surface: _Surface, zone: Array, test: Test) -> Array:
    """Steps 1 and 2, within each zone."""
    graph, density, tiles = surface.graph, surface.density, runner.tiles(len(zone), _TILE)
    uphill, basin = np.empty_like(zone), np.empty_like(zone)
    runner.run(passes.climb, tiles, graph, density, zone, uphill, light=True)
    parent = np.arange(runner.call(number_basins, uphill, basin), dtype=np.int32)
    found = runner.run(passes.collect, tiles, graph, density, basin, zone, light=True)
    runner.call(
        passes.flood, _highest_first(runner, found), surface.descent(runner, basin), test, parent
    )
    runner.call(number_sets, parent)
    return runner.take(parent, basin)


def _highest_first(runner: Runner, found: list[Array]) -> Array:
    """Equal passes come in the order of their basins, however the tiles were cut."""
    rows = np.concatenate(found)
    order = sorted_order(runner, rows[:, 0] * (rows[:, 1].max(initial=0) + 1) + rows[:, 1])
    return rows.take(order[sorted_order(runner, rows[order, 2], falling=True)], 0)


def _far_passes(index: Index, graph: Graph, density: Array, zone: Array) -> Iterator[Array]:
    """The passes between zones. Ever thinner samples supply those that no list spans."""
    runner = index.runner
    while True:
        arrays = (graph, density, zone, np.zeros(len(zone), np.int32))
        yield from runner.run(passes.collect, runner.tiles(len(zone), _TILE), *arrays, light=True)
        if len(index) <= 8:
            return
        chosen = np.zeros(len(index), bool)
        chosen[::4] = True
        index = index.subset(chosen)
        short, density, zone = (each[::4].copy() for each in (graph.short, density, zone))
        graph = Graph(*knn.neighbours(index, min(8, len(index) - 1)), short)


def _regroup(index: Index, surface: _Surface, zone: Array) -> Array:
    """Step 4: the new zone of each point."""
    runner, count = index.runner, int(zone.max()) + 1
    found = _highest_first(runner, list(_far_passes(index, surface.graph, surface.density, zone)))
    axes = np.empty((len(index.tree.points), len(zone)))
    for axis, ordered in zip(index.tree.points, axes, strict=True):
        runner.take(axis, surface.order, ordered)
    parent, level = np.full(2 * count, -1, np.int32), np.zeros(2 * count)
    formed, excess = np.zeros((2 * count, 4 + len(axes))), np.zeros(count)
    given = (found, surface.descent(runner, zone), axes)
    runner.call(passes.merge_tree, *given, parent, level, formed, excess)
    size, height, rough, squares = formed[:, :4].T
    area = size / 8 * np.exp(-height / np.maximum(size, 1e-300))
    whole = WHOLE * np.exp(PER_ELONGATION * branches.elongation(size, formed[:, 4:], squares, area))
    life = np.where(parent < 0, 0, np.minimum(level - level[parent], ISOLATION))
    # However isolated, a group is not evenly filled if its points stand this high over its meeting.
    worth = np.where(height - size * level <= TALLEST * rough, whole * size * life, 0)
    worth[count:] = np.maximum(excess, 1e-300)
    chosen = np.empty_like(parent)
    runner.call(branches.choose, parent, worth, chosen)
    return runner.take(np.unique(chosen[count:], return_inverse=True)[1].astype(np.int32), zone)
