"""The quadrant method (patent CN106845536B).

Each quadrant is clustered alone, with values from its own point spacing. Sub-clusters whose
outlines meet are then merged, and every other point joins its nearest core point.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..parallel import searches
from ..parallel.layout import Layout
from ..parallel.searches import Groups
from ..parallel.space import Field, Part, Space
from ..spatial import balls, knn
from ..spatial.kernel import kernel
from ..spatial.runner import Runner
from ..specs import methods
from ..table import Array
from . import ladder
from .contours import LINK, contours
from .estimator import Estimator, Found, roles
from .job import Job

# With no `levels`, a quadrant of more rows than this is split again.
CROWD = 1_000_000
GRID = 100


class Spacing(NamedTuple):
    """The mean and deviation of the distance from each distinct point to the nearest other."""

    tau: float
    sigma: float
    points: int

    @property
    def radius(self) -> float:
        """Formula 17."""
        return 1.152 * self.tau + 2.704 * self.sigma

    @property
    def link(self) -> float:
        return max(self.radius, 3 * self.tau)


class Quadrant(Estimator):
    spec = methods.QUADRANT

    def find(self, job: Job, params: dict[str, Any]) -> Found:
        stage, levels = job.context.feedback.stage, params["levels"]
        layout = Layout(job.scheduler, job.mapped, levels or 1, math.inf if levels else CROWD)
        space = layout.space
        with stage(0.1, 0.85):
            swept = levels is None and space.size >= ladder.FEWEST_POINTS
            cores, reach = _swept_cores(space) if swept else _published_cores(space)
        core = searches.grouped(space, cores)
        with stage(0.85, 0.95):
            groups = searches.extended(space, cores)
        return Found(
            layout,
            groups,
            role=roles(space, core, groups),
            dense=core,
            reach=reach,
            values={"levels": layout.levels, "merge_radius": reach},
            diagnostic=partial(_outlines, layout.boxes, space.parts, cores.of),
        )


def _published_cores(space: Space) -> tuple[Groups, float]:
    """The merged clusters of core points, and the distance at which they were merged."""
    spacings = Field(space.collect(_spacing))
    groups = searches.connected(
        space, space.map(_core_points, spacings), Field(each.link for each in spacings)
    )
    reach = _overall(spacings).link
    outline = space.map(_outline, groups.of, space.scheduler.runner)
    merged = searches.joined(space, groups, outline, reach)
    return _dissolve(space, searches.renumbered(space, groups, merged)), reach


def _swept_cores(space: Space) -> tuple[Groups, float]:
    """The same with the density limit swept, so that each cluster gets the one that suits it.

    Densities must then compare across the split lines, so all quadrants share one radius and count
    their neighbours' points too.
    """
    tree, choice = contours(space)
    if (choice >= 0).any():
        return tree.clusters(choice), LINK * tree.radius
    space.feedback.info(ladder.EVEN_SCATTER.format("they form one cluster"))
    return Groups(space.each(np.zeros_like, space.weight, np.int32), 1), LINK * tree.radius


def _spacing(part: Part) -> Spacing:
    if len(part) < 2:
        return Spacing(0.0, 0.0, 0)
    distance = knn.neighbours(part.index, 1)[0]
    return Spacing(float(distance.mean()), float(distance.std()), len(part))


def _overall(spacings: list[Spacing]) -> Spacing:
    """The count-weighted means over the quadrants."""
    tau, sigma, points = np.array(spacings).T
    share = points / max(points.sum(), 1)
    return Spacing(float(tau @ share), float(sigma @ share), int(points.sum()))


def _core_points(part: Part, spacing: Spacing) -> Array:
    """Those with more neighbours than the mean less one deviation; if none has, all."""
    rho = balls.ball_sums(part.index, part.index, part.weight, balls.Ball(spacing.radius)) - 1
    core = rho > rho.mean() - rho.std()
    return core if core.any() else ~core


def _plan(part: Part) -> Array:
    """The two axes that quadrants follow, one to a row."""
    axes = part.index.coordinates if part.plan is None else part.plan
    return np.array([axes[:, 0], axes[:, min(1, axes.shape[1] - 1)]])


def _outline(part: Part, group: Array, runner: Runner) -> Array:
    """The core points in the outer cells of their sub-cluster's 100 x 100 grid."""
    plan, outline = _plan(part), np.zeros(len(part), bool)
    first = group[group >= 0].min(initial=max(group.max(), 0))
    runner.call(_mark_outline, plan, group - first, group.max() - first + 1, outline)
    return outline


@kernel
def _mark_outline(plan: Array, group: Array, groups: int, outline: Array) -> None:
    # Each sub-cluster's points as a chain: head[group], then following[point] until -1.
    head, following = np.full(groups, -1, np.int32), np.empty(len(group), np.int32)
    for point in range(len(group)):
        if group[point] >= 0:
            following[point], head[group[point]] = head[group[point]], point
    members, cell = np.empty(len(group), np.int32), np.empty((2, len(group)), np.int32)
    # The first and last occupied cell along each axis, in every line of cells across it.
    first, last = np.empty((2, GRID), np.int32), np.empty((2, GRID), np.int32)
    for number in range(groups):
        point, size = head[number], 0
        while point >= 0:
            members[size], point = point, following[point]
            size += 1
        for axis in range(2):
            low, high = np.inf, -np.inf
            for i in range(size):
                low, high = min(low, plan[axis, members[i]]), max(high, plan[axis, members[i]])
            for i in range(size):
                share = (plan[axis, members[i]] - low) / (high - low) if high > low else 0.0
                cell[axis, i] = min(int(share * GRID), GRID - 1)
                first[1 - axis, cell[axis, i]], last[1 - axis, cell[axis, i]] = GRID, -1
        for axis in range(2):
            for i in range(size):
                line = cell[1 - axis, i]
                first[axis, line] = min(first[axis, line], cell[axis, i])
                last[axis, line] = max(last[axis, line], cell[axis, i])
            for i in range(size):
                line = cell[1 - axis, i]
                outline[members[i]] |= not first[axis, line] < cell[axis, i] < last[axis, line]


def _dissolve(space: Space, groups: Groups) -> Groups:
    """Drop the clusters with fewer than sqrt(n) / 2 core points, except the largest."""
    size = searches.totals(space, groups, space.weight)
    return searches.only(space, groups, size >= min(math.sqrt(space.total_weight) / 2, size.max()))


def _outlines(boxes: Array, parts: Field, cores: Field) -> dict[str, Array]:
    points = []
    for part, group in zip(parts, cores, strict=True):
        outline = _outline(part, group, Runner())  # the run's own threads have ended
        points.append(_plan(part).T[outline])
    return {"boxes": boxes, "outline": np.concatenate(points)}
