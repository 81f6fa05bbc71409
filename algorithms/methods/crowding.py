"""Keeps DPS quick where its radius holds a crowd.

With p above 0 each pair of points has a term of its own. So where the radius holds tens of
thousands of points, packed far closer than it can tell apart, densities are taken between the
cells of a fine grid.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..parallel import searches
from ..parallel.layout import Rows, by_row, part_of
from ..parallel.space import Field, Part, Space, own
from ..spatial import balls
from ..spatial.balls import Ball
from ..spatial.index import Index
from .radius import gathered, sampled, thinning

# A crowd has this many distinct points in the radius on average, and this many in a grid step.
NEIGHBOURS, CLOSE = 20_000, 4
# In a radius. No point moves by over 0.2% of it on an axis; maps are further out of scale.
STEPS = 256
_ASKED = 1000


class Cells(NamedTuple):
    """The space in which densities are taken. It is that of the points if they are not crowded."""

    space: Space
    points: Space

    def to_points(self, field: Field) -> Field:
        return field if self.space is self.points else self.space.map(by_row, field)


def cells_for(space: Space, radius: float, p: float) -> Cells:
    if not p or not _is_crowded(space, radius):
        return Cells(space, space)
    step = radius / STEPS
    space.feedback.info(
        f"The radius holds over {NEIGHBOURS:,} points on average, so densities are taken with the "
        f"coordinates rounded to steps of {step:.3g}, which is 1/{STEPS} of it."
    )
    return Cells(Space(space.scheduler, space.map(_rounded, step)), space)


def _is_crowded(space: Space, radius: float) -> bool:
    """Judged from a sample that the coordinates alone pick, so in the same way in any layout."""
    if space.size <= NEIGHBOURS:
        return False
    level = thinning(space, _ASKED)
    few = Index.build(gathered(space, level, space.weight)[0], space.scheduler.runner)[0]
    others = balls.ball_sums(few, few, np.ones(len(few)), Ball(radius)) - 1
    if others.sum() * 4**level <= NEIGHBOURS * len(few):
        return False
    asked, ones = space.map(own, sampled(space, level)), space.each(np.ones_like, space.weight)
    close = searches.sums_at(space, asked, Ball(radius / STEPS), ones)
    return bool(sum(space.gather(space.each(np.sum, close))) >= CLOSE * len(few))


def _rounded(part: Part, step: float) -> Part:
    """A cell that lies in several parts is in each, with that part's share of its weight."""
    centres = part.index.coordinates / step
    rows = Rows(np.multiply(np.rint(centres, out=centres), step, out=centres), part.weight)
    return part_of([rows], part.index.runner, part.index.window)
