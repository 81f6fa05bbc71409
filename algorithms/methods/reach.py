"""Radii chosen by how many neighbours they hold."""

from __future__ import annotations

import math

import numpy as np

from ..parallel import searches
from ..parallel.space import Field, Nearby, Space, own
from ..spatial.balls import Ball, exact_scale
from ..table import Array
from .radius import ROUGH, THOROUGH, Effort, sampled, spectrum, thinning

_STEP, _HALVINGS = 1.25, 10
_SHARE = 0.69
# On a large layer, a sample of at least this many points tells the share.
_ASKED = 30_000
# A radius may hold this many neighbours on average, or this many pairs in all.
_MEAN_NEIGHBOURS, _PAIRS = 400, 2e7


def radius_holding(space: Space, count: float, share: float, weight: Field | None = None) -> float:
    """The radius within which `share` of the distinct points have `count` points, themselves too.

    With weights, both are of weight. The search starts from the mean spacing, moves in steps of a
    quarter and interpolates. It stops where the radius would hold too many pairs to be quick.
    """
    return _search(space, count, share, weight, THOROUGH)[0]


def _search(
    space: Space, count: float, share: float, weight: Field | None, effort: Effort
) -> tuple[float, bool]:
    """The radius, and whether it is interpolated, as against one of the search's own steps."""
    pairs = spectrum(space, effort)
    if not pairs.pairs:
        return 1.0, False
    weight = weight or space.each(np.ones_like, space.weight)
    total = math.fsum(space.gather(space.each(np.sum, weight)))
    scale, level = exact_scale(total), thinning(space, _ASKED)
    asked = space.map(own, sampled(space, level), weight)
    longest = pairs.at_rank(max(_MEAN_NEIGHBOURS * space.size / 2, _PAIRS), distinct=True) * _STEP

    def excess(radius: float) -> float:
        sums = searches.sums_at(space, asked, Ball(radius, 0.0, scale), weight, count * scale)
        reached, weights = zip(
            *space.gather(space.each(_reaching, asked, sums, count * scale)), strict=True
        )
        return math.fsum(reached) / (math.fsum(weights) or 1.0) - share

    radius = pairs.at_rank(count * space.size**2 / total / 2, distinct=True)
    here = excess(radius)
    step = _STEP if here < 0 else 1 / _STEP
    while pairs.distance[0] / _STEP < radius and not (radius * step > longest and here < 0):
        there = excess(radius * step)
        if (there < 0) != (here < 0):
            # Take the larger where all the counts jump at once, as on a grid.
            if abs(there - here) > 0.5:
                return radius * max(step, 1), False
            # A rough start differs between CRSs. If all points are asked, no trace of it need stay.
            for _ in range(_HALVINGS if effort is ROUGH and not level else 0):
                step = math.sqrt(step)
                if ((middle := excess(radius * step)) < 0) == (here < 0):
                    radius, here = radius * step, middle
                else:
                    there = middle
            return radius * step ** (here / (here - there)), True
        radius, here = radius * step, there
    return longest if here < 0 else radius, False


def _reaching(asked: Nearby, sums: Array, enough: float) -> tuple[float, float]:
    """The weight of the asked points that have enough, and of all of them."""
    (weight,) = asked.fields
    return float(weight[sums >= enough].sum()), float(weight.sum())


def ladder_radius(space: Space, growth: float) -> float:
    """The radius for automatic settings: it holds 18 points round 69% of a thousand points.

    The count grows as a power of the number of points, up to 50, so that more data gives both a
    finer scale and less noise.
    """
    count = min(18 * (space.size / 1000) ** growth, 50)

    def search() -> float:
        # A rough spectrum is quicker, and serves unless the result would hang on its own values.
        if space.size > THOROUGH.points:
            radius, interpolated = _search(space, count, _SHARE, None, ROUGH)
            if interpolated:
                return radius
        return radius_holding(space, count, _SHARE)

    return space.keep(("radius", growth), search)
