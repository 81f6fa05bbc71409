"""The ladder of plain density contours, by which DBSCAN and the quadrant method set themselves."""

from __future__ import annotations

from ..parallel.space import Space
from ..table import Array
from .ladder import Ladder, Rule, heights, variance
from .levels import point_densities
from .reach import ladder_radius

GROWTH = 0.35
# Points link at this share of the radius over which their density is taken.
LINK = 0.75
RULE = Rule(noise=0.38, power=0.75, height=0.15, points=11, whole=0.1, per_elongation=1.45)


def contours(space: Space) -> tuple[Ladder, Array]:
    """The components of the points whose DPS density (p = 1) reaches each level, and the choice."""
    with space.feedback.stage(0, 0.6):
        radius = ladder_radius(space, GROWTH)
        density = point_densities(space, radius, 1.0).values
    with space.feedback.stage(0.6, 0.9):
        ladder = Ladder.of(space, density, heights(space, density), radius, LINK, variance(1))
    return ladder, ladder.choose(RULE)
