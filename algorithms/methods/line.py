"""Real valleys among points on one straight line, such as the values of a single attribute.

On a plane the neighbours of a point go round a chance gap. On a line every such gap cuts, so the
tests that serve elsewhere would find clusters in even scatter. Here runs of 1, 2, 4 and so on
points each bound the density, and a valley is real if its upper bound is under a lower bound on
both sides.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..feedback import Feedback
from ..parallel.space import Space
from ..table import Array
from .radius import gathered, thinning

# Samples of at least so many points tell whether there is a line, and where its valleys are.
_FEW, _MANY = 1000, 100_000
# A bound on one of m separate runs lies sqrt(PER_CHANCE ln m + BASE) deviations from its estimate.
PER_CHANCE, BASE = 3.0, 1.0


class Line(NamedTuple):
    direction: Array
    cuts: Array

    def stretch(self, points: Array) -> Array:
        """The number of the stretch between real valleys in which each point lies."""
        return np.searchsorted(self.cuts, _along(points, self.direction)).astype(np.int32)


class Runs(NamedTuple):
    """From one place to another along the line, with bounds on the mean density between them."""

    start: Array
    end: Array
    least: Array
    most: Array


def line_of(space: Space) -> Line | None:
    """None, unless the points stray from one line by less than they are apart along it."""
    # A small sample rules out nearly every layer, and a large one misses no small cluster beside.
    few, many = thinning(space, _FEW), thinning(space, _MANY)
    if _direction(gathered(space, few, space.weight)[0], 4**few) is None:
        return None
    points, weight = gathered(space, many, space.weight)
    if (direction := _direction(points, 4**many)) is None:
        return None
    places, place = np.unique(_along(points, direction), return_inverse=True)
    valleys = _valleys(places, _runs(places, np.bincount(place, weight)), space.feedback)
    return Line(direction, (places[valleys] + places[valleys + 1]) / 2)


def _direction(sample: Array, thinned: int) -> Array | None:
    """That of the line, from one point in every `thinned`."""
    if len(sample) < 3:
        return None
    # Sorted, so that the parts play no part in the rounding.
    offsets = sample[np.lexsort(sample.T)]
    offsets -= offsets[0]
    span = offsets[np.argmax(np.square(offsets).sum(1))]
    direction = span / (math.hypot(*span) or 1.0)
    along = _along(offsets, direction)
    astray = np.abs(offsets - along[:, None] * direction).max()
    return direction if astray < np.median(np.diff(np.sort(along))) / thinned else None


def _along(points: Array, direction: Array) -> Array:
    return np.sum([axis * share for axis, share in zip(points.T, direction, strict=True)], axis=0)


def _runs(places: Array, weight: Array) -> Runs:
    """Runs of 1, 2, 4 and so on gaps, each overlapping the last by three quarters."""
    gaps, below, found = len(places) - 1, np.cumsum(weight) - weight / 2, []
    for k in (1 << power for power in range(gaps.bit_length())):
        start = np.arange(0, gaps - k + 1, max(k // 4, 1))
        density = (below[start + k] - below[start]) / (places[start + k] - places[start])
        deviations = math.sqrt(PER_CHANCE * math.log(gaps / k) + BASE)
        # A run's length has a gamma distribution, whose cube root is nearly normal.
        low, high = (1 - 1 / (9 * k) + side * deviations / (3 * k**0.5) for side in (-1, 1))
        found.append((start, start + k, density * max(low, 0) ** 3, density * high**3))
    return Runs._make(map(np.concatenate, zip(*found, strict=True)))


def _valleys(places: Array, runs: Runs, feedback: Feedback) -> Array:
    """The gaps to cut: the widest of the lowest real valley, then likewise on each side of it."""
    cuts, waiting = [], [(0, len(places) - 1, runs)]
    while waiting:
        feedback.check()
        first, last, runs = waiting.pop()
        before, after = np.zeros((2, last - first + 1))
        np.maximum.at(before, runs.end - first, runs.least)
        np.maximum.at(after, last - runs.start, runs.least)
        before, after = np.maximum.accumulate(before), np.maximum.accumulate(after)
        sides = np.minimum(before[runs.start - first], after[last - runs.end])
        if len(real := np.flatnonzero(runs.most < sides)):
            lowest = real[np.argmin(runs.most[real])]
            start, end = runs.start[lowest], runs.end[lowest]
            cuts.append(cut := start + np.argmax(np.diff(places[start : end + 1])))
            for a, b in ((first, cut), (cut + 1, last)):
                inside = (runs.start >= a) & (runs.end <= b)
                waiting.append((a, b, Runs._make(column[inside] for column in runs)))
    return np.sort(cuts).astype(np.int64)
