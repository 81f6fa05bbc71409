"""Clusters that each have their own density level, found by raising the level step by step.

The components at each level nest in those of the level below, and so form a tree. A branch is
real if its points stand higher above its foot than sampling noise would lift them. DPS, DBSCAN and
the quadrant method climb this ladder when no parameter is set, each with its own kind of height.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..parallel import searches
from ..parallel.searches import Groups
from ..parallel.space import Field, Part, Space
from ..spatial.kernel import kernel
from ..table import Array
from . import branches
from .levels import Histogram
from .line import line_of
from .nesting import FINE, nesting

STEP = 1.2
# Under this level even scatter falls apart by itself, so a branch's height counts from here.
_SPARSE = 1.6
# A branch with this share of the clustered points above a fork is the main one there.
DOMINANT = 0.9
# With fewer distinct points than this, nothing stands out from sampling noise.
FEWEST_POINTS = 30
EVEN_SCATTER = "The points look evenly scattered: no part stands out from sampling noise, so {}."


class Rule(NamedTuple):
    """The constants of the test, for one kind of height."""

    noise: float  # the height that a branch needs, in standard errors of the density at its foot
    power: float  # of the log of the number of chances, by which that rises
    height: float  # and beyond that, as a mean log ratio of density
    points: float  # the least size of a branch
    whole: float  # the worth of keeping a compact group whole, against its parts
    per_elongation: float  # the rise in the log of that, for long thin groups


@dataclass(frozen=True)
class Ladder:
    space: Space
    density: Field  # in points; each point counts itself as one
    radius: float
    variance: float  # of a density of 1 under even scatter
    top: Field  # the highest node that holds each point
    parent: Array
    level: Array

    @classmethod
    def of(
        cls,
        space: Space,
        density: Field,
        height: Field,
        radius: float,
        link: float,
        variance: float,
    ) -> Ladder:
        """A point stands on every rung up to its `height`, and links at `link` times the radius."""
        top, parent, rung = nesting(space, height, link * radius)
        return cls(space, density, radius, variance, top, parent, level_at(space, rung))

    @property
    def _centre(self) -> Array:
        return (self.space.boxes[:, 0].min(0) + self.space.boxes[:, 1].max(0)) / 2

    @cached_property
    def _sums(self) -> Array:
        """Over each node's points: weight, area, squared coordinates, and each coordinate."""
        space, centre = self.space, self._centre
        sums = np.zeros((len(self.parent), 3 + len(centre)))
        for present, found in space.collect(_moments, self.top, self.density, centre, self.radius):
            sums[present] += found
        space.scheduler.runner.call(branches.add_to_parents, self.parent, sums)
        return sums

    @cached_property
    def elongation(self) -> Array:
        size, area, squares = self._sums[:, :3].T
        return branches.elongation(size, self._sums[:, 3:], squares, area)

    @cached_property
    def _histogram(self) -> Histogram:
        return Histogram.of(self.space, self.density)

    def _noise(self, density: float) -> float:
        return math.sqrt(self.variance * density * stacking(self.space))

    def choose(self, rule: Rule, ceiling: float = math.inf) -> Array:
        """The cluster of each node, from 0, or -1; all -1 if the points are scattered evenly.

        What is still one component at the level `ceiling` is never divided. On a line, the
        pieces that no real valley parts are one cluster.
        """
        call, size, under = self.space.scheduler.runner.call, self._sums[:, 0], self.level < ceiling
        # Each node's points, summed over all its levels and over those under the ceiling.
        mass = np.column_stack([size, np.where(under, size, 1e-9)])
        call(branches.add_to_parents, self.parent, mass)
        height = (mass[:, 0] / np.maximum(size, 1e-300) - 0.5) * math.log(STEP)
        real = self._stands_out(rule, height)
        whole = np.where(under, rule.whole * np.exp(rule.per_elongation * self.elongation), 0)
        worth, chosen = np.zeros(len(size)), np.empty(len(size), np.int32)
        call(branches.weigh, self.parent, size.copy(), mass[:, 1].copy(), whole, real, worth)
        worth[np.append(~under, False)[self.parent]] = 0
        call(branches.choose, self.parent, worth, chosen)
        feet = np.flatnonzero(chosen == np.arange(len(chosen)))
        if len(feet) < 2 and self._looks_even(feet):
            return np.full_like(chosen, -1)
        chosen = self._above_background(chosen, real, height)
        if line := line_of(self.space):
            middles = (
                self._centre + self.radius * self._sums[:, 3:] / np.maximum(size, 1e-300)[:, None]
            )
            chosen = np.append(line.stretch(middles), np.int32(-1))[chosen]
        used = np.bincount(chosen + 1)[1:] > 0
        return np.append(np.cumsum(used) - 1, -1).astype(np.int32)[chosen]

    def _stands_out(self, rule: Rule, height: Array) -> Array:
        """Which nodes are larger, and stand higher over their own level, than accidents do."""
        space, size, unit = self.space, self._sums[:, 0], stacking(self.space)
        # The more sets of its size the layer holds, the higher the highest accident among them.
        chances = np.log(math.e * space.total_weight / np.maximum(size, unit)) ** rule.power
        needed = rule.height + rule.noise * chances * np.sqrt(self.variance * unit / self.level)
        needed += np.log(np.maximum(_SPARSE * unit / self.level, 1))
        if self._looks_even(size > space.total_weight / 2):
            needed += 2 / math.sqrt(space.size)
        return (height > needed) & (size >= rule.points * unit)

    @cached_property
    def _floor(self) -> float:
        """The top of the background, or 0 if there is none.

        There is a background if 70% of the area has one density, to within sampling noise.
        """
        by_area = self._histogram.by_area()
        background = by_area.quantile(0.5)
        floor = background + 2 * self._noise(max(background - stacking(self.space), 0))
        return floor if by_area.quantile(0.7) < floor else 0.0

    def _above_background(self, chosen: Array, real: Array, height: Array) -> Array:
        """Cut each cluster off at the top of the background, if it stands well above that."""
        if not self._floor:
            return chosen
        above = self.level >= self._floor
        clear = above & ~np.append(above, False)[self.parent] & real & (height > 0.5)
        raised = np.isin(chosen, chosen[clear]) & ~above[chosen]
        kept = np.where(raised, np.int32(-1), chosen)
        self.space.scheduler.runner.call(
            branches.inherit, self.parent, raised & above & real, chosen, kept
        )
        return kept

    def _looks_even(self, nodes: Array) -> bool:
        """Whether the density is flat and these nodes are compact: a lone line is a cluster."""
        return self._flat and not (self.elongation[nodes] > 1.2).any()

    @cached_property
    def _flat(self) -> bool:
        """Whether the densities spread no more, and peak no higher, than chance makes them."""
        low, middle, high, peak = map(self._histogram.quantile, (0.2, 0.6, 0.8, 1))
        # The Poisson log-likelihood ratio of the peak against the middle.
        surprise = (
            (peak * math.log(peak / middle) - peak + middle) * middle / self._noise(middle) ** 2
        )
        return high - low < 2.45 * self._noise(middle) and surprise < math.log(self.space.size) + 2

    def clusters(self, choice: Array) -> Groups:
        return searches.renumbered(self.space, Groups(self.top, len(self.parent)), choice)

    def flanks(self, choice: Array) -> Field:
        """The points that a cluster loses only because small branches part from it higher up."""
        size = np.where(np.append(choice, -1)[self.parent] < 0, self._sums[:, 0], 0) * (choice >= 0)
        flank = (choice < 0) & (self.level >= self._floor)
        self.space.scheduler.runner.call(branches.flanks, self.parent, size, DOMINANT, flank)
        return searches.look_up(self.space, Groups(self.top, len(choice)), flank, False)

    def levels(self, choice: Array) -> Array:
        """The level of each cluster, by its number."""
        lowest = np.full(choice.max(initial=-1) + 2, np.inf)
        np.minimum.at(lowest, choice, self.level)
        return lowest[:-1]

    def best_share(self, choice: Array) -> float:
        """The share of the points above the one level that best shows the chosen clusters.

        Each cluster scores the root of the share of its points that its largest piece holds.
        """
        levels, rung = np.unique(self.level, return_inverse=True)
        size, inside = self._sums[:, 0], np.flatnonzero(choice >= 0)
        largest = np.zeros((len(levels), choice.max() + 1))
        np.maximum.at(largest, (rung[inside], choice[inside]), size[inside])
        best = np.argmax(np.sqrt(largest / largest.max(0)).sum(1).round(9))
        return float(size[rung == best].sum() / self.space.total_weight)

    def summits(self, choice: Array) -> Field:
        """1 at the points of each cluster's highest node, and 0 elsewhere."""
        inside = np.flatnonzero(choice >= 0)
        size, _, squares = self._sums[inside, :3].T
        order = inside[np.lexsort((squares.round(3), size, self.level[inside], choice[inside]))]
        highest = order[np.diff(choice[order], append=-1) != 0]
        marks = np.bincount(highest, minlength=len(choice)).astype(np.int8)
        return searches.look_up(self.space, Groups(self.top, len(choice)), marks, 0)


def variance(p: float) -> float:
    """The variance of a density of 1 under even scatter on a plane, with distance decay p."""
    return (p + 1) * (p + 2) / ((2 * p + 1) * (2 * p + 2))


def stacking(space: Space) -> float:
    """The mean weight of a distinct point. Repeats make counts that much noisier."""
    return space.total_weight / space.size or 1.0


def level_at(space: Space, rung: Any) -> Any:
    return STEP * stacking(space) * STEP**rung


def heights(space: Space, density: Field) -> Field:
    """How high each density stands on the ladder, in the fine steps of `nesting`."""
    return space.apply(_height, np.int32, density, level_at(space, 0))


def _height(density: Array, lowest: float) -> Array:
    return np.floor(np.log(np.maximum(density / lowest, 0.5)) * (FINE / math.log(STEP)))


def _moments(
    part: Part, top: Array, density: Array, centre: Array, radius: float
) -> tuple[Array, Array]:
    """The nodes that are some point's highest, and the sums over those points."""
    nodes = int(top.max()) + 1
    # Only the pages of these that a part uses take time or memory, however many nodes there are.
    row, sums = np.zeros(nodes, np.int32), np.zeros((min(nodes, len(top)), 3 + len(centre)))
    given = (part.index.tree.points, part.weight, top, density, centre, radius)
    present = part.index.runner.call(_add_moments, *given, row, sums)
    return present, sums[: len(present)].copy()


@kernel
def _add_moments(
    points: Array,
    weight: Array,
    top: Array,
    density: Array,
    centre: Array,
    radius: float,
    rows: Array,
    sums: Array,
) -> Array:
    """Each node that is met takes the next row of `sums`; rows[node] is that row, plus one."""
    present, count = np.empty(len(sums), np.int32), 0
    for point in range(len(top)):
        node = top[point]
        if node >= 0:
            if not rows[node]:
                present[count], rows[node] = node, count + 1
                count += 1
            row = rows[node] - 1
            sums[row, 0] += weight[point]
            sums[row, 1] += weight[point] / density[point]
            for axis in range(len(centre)):
                offset = (points[axis, point] - centre[axis]) / radius
                sums[row, 2] += weight[point] * offset * offset
                sums[row, 3 + axis] += weight[point] * offset
    return present[:count]
