"""From points to clusters at any detail."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...feedback import Feedback
from ...spatial.index import Index
from ...spatial.runner import Runner
from ...table import Array
from .branches import Branches, branches_of
from .constants import FITTED, MIN_SIZE, Fitted
from .density import Density, density_of
from .membership import Membership, membership_of
from .shapes import Shapes, shapes_of

DETAIL = 0.5
# The nested clusters are those at these details and at the run's own.
NESTED_DETAILS = (0.15, 0.3, 0.5, 0.7, 1.0)


def default_min_size(points: int) -> int:
    """A layer of under 30 distinct points gets a third of their number, and at least 3."""
    return min(max(points // 3, 3), MIN_SIZE)


@dataclass(frozen=True)
class Hierarchy:
    """The significant branches of the density tree of some weighted points."""

    density: Density
    shapes: Shapes
    min_size: int
    runner: Runner
    widest: float = math.inf  # see `branches_of`
    fitted: Fitted = FITTED

    @classmethod
    def of(
        cls,
        index: Index,
        weight: Array,
        min_size: int,
        feedback: Feedback,
        widest: float = math.inf,
    ) -> Hierarchy:
        """There must be at least `min_size` points or ten, each with a weight above zero."""
        density = density_of(index, weight, min_size, feedback)
        return cls(density, shapes_of(density, index.runner), min_size, index.runner, widest)

    @cached_property
    def branches(self) -> Branches:
        return branches_of(self.density, self.shapes, self.widest, self.fitted, self.runner)

    @property
    def core(self) -> Array:
        """The core distance of each given point."""
        core, place = self.density.core, self.density.place
        return core if place is None else core[place]

    def clusters(self, detail: float = DETAIL) -> Membership:
        given = (self.branches, self._cohesion(detail), self.min_size, 2 * self.widest)
        found = membership_of(self.density, *given, self.fitted, self.runner)
        place = self.density.place
        if place is None:
            return found
        return Membership._make([*(each[place] for each in found[:3]), found.significance])

    def nested(self, detail: float, own: Array) -> Iterator[tuple[float, Array]]:
        """Each of several details, coarse to fine, with the branch of each point or -1.

        `own` is the result at `detail`. A coarser cluster takes in all of the finer ones within
        it, and a finer one only points of its parent.
        """
        levels, finer, coarser = [(detail, own)], own, own
        for each in (d for d in NESTED_DETAILS[::-1] if d < detail):
            within = self._holders(each)[finer]
            finer = np.where(within >= 0, within, self.clusters(each).cluster)
            levels.insert(0, (each, finer))
        yield from levels
        for each in (d for d in NESTED_DETAILS if d > detail):
            found = self.clusters(each).cluster
            coarser, detail = np.where(self._holders(detail)[found] == coarser, found, -1), each
            yield each, coarser

    def _holders(self, detail: float) -> Array:
        return np.append(self.branches.chosen(self._cohesion(detail)), np.int32(-1))

    def _cohesion(self, detail: float) -> float:
        """The odds of `detail` multiply the cohesion that a zone needs to stay whole."""
        return self.fitted.cohesion * detail / (1 - detail) if detail < 1 else math.inf
