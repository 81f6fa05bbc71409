"""DBSCAN (Ester and others 1996), DBSCAN* and the time window of ST-DBSCAN.

A core point has `min_size` points at distances up to and including the radius, itself among them.
A border point joins its nearest core point, so the result does not depend on the order of rows.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from ..errors import DensiclustError
from ..parallel import searches
from ..parallel.layout import Layout
from ..parallel.space import Field, Space
from ..spatial.balls import Ball, exact_scale
from ..specs import methods
from ..table import Array
from . import ladder
from .contours import LINK, contours
from .estimator import Estimator, Found, roles
from .job import Job, as_row_values
from .levels import REACHED, Histogram, point_densities
from .neighbours import nearest_neighbours
from .reach import radius_holding

MIN_SIZE = 5
WIDENINGS = 6


class DBSCAN(Estimator):
    spec = methods.DBSCAN
    weighted = True

    def find(self, job: Job, params: dict[str, Any]) -> Found:
        stage = job.context.feedback.stage
        radius, min_size = params["radius"], params["min_size"] or MIN_SIZE
        if radius is None:
            with stage(0, 0.7):
                radius, min_size = _estimate(job.layout.space, params["min_size"])
        days = params["time_window_days"]
        layout = job.layout if days is None else _with_time(job, radius, days)
        space = layout.space
        with stage(0.3, 0.6):
            ball = Ball(radius, 0.0, exact_scale(space.total_weight))
            enough = min_size * REACHED * ball.scale
            counts = searches.ball_sums(space, ball, space.weight, enough=enough)
            core = space.each(np.greater_equal, counts, enough)
        with stage(0.6, 0.8):
            groups = searches.clusters(space, core, radius)
        if not params["core_only"]:
            with stage(0.8, 0.95):
                groups = searches.extended(space, groups, radius)
        return Found(
            layout,
            groups,
            role=roles(space, core, groups),
            dense=core,
            reach=radius,
            values={"radius": radius, "min_size": min_size},
            diagnostic=partial(_k_distances, job.blocks, min_size, job.scheduler.runner.workers),
        )


def _estimate(space: Space, min_size: int | None) -> tuple[float, int]:
    """The radius and minimum size that show the most real clusters and the fewest others.

    The density contours tell what share of the points should be core. A wider radius or a
    smaller share leaves fewer stray clusters, until real ones begin to merge or vanish.
    """
    if space.size < ladder.FEWEST_POINTS:
        min_size = min_size or MIN_SIZE
        return radius_holding(space, min_size, 0.5, space.weight), min_size
    tree, choice = contours(space)
    even = (choice < 0).all()
    if even:
        space.feedback.info(ladder.EVEN_SCATTER.format("the values are set to find no cluster"))
    share = 1e-12 if even else min(tree.best_share(choice), 0.99)
    if min_size is not None:
        radius = radius_holding(space, min_size, share, space.weight)
        return radius / 1.25 if even else radius, min_size
    radius = LINK * tree.radius
    if even:
        counts = point_densities(space, radius, 0.0).values
        return radius, math.floor(max(space.gather(space.each(np.max, counts)))) + 1
    summits, best, score = tree.summits(choice), (radius, MIN_SIZE), -math.inf
    known = choice.max() + 1
    for _ in range(WIDENINGS):
        counts = point_densities(space, radius, 0.0).values
        histogram, most = Histogram.of(space, counts), 0
        for part in (1, 0.93, 0.8):
            if known * part**0.5 <= score:
                break
            size = max(2, round(0.99 * histogram.quantile(1 - part * share)))
            groups = searches.clusters(space, space.each(np.greater_equal, counts, size), radius)
            real = int(np.count_nonzero(searches.totals(space, groups, summits)))
            if (here := real * part**0.5 - (groups.limit - real) / 3) > score:
                best, score = (radius, size), here
            most = max(most, real)
        if most <= score:
            break
        radius *= 1.5
    return best


def _with_time(job: Job, radius: float, days: float) -> Layout:
    """The points with time as a last axis that only the window looks at."""
    (rows,) = job.blocks
    time_ms = as_row_values(job.context.time_ms, len(rows.X), "times")
    if time_ms is None:
        raise DensiclustError("A time window needs each point's time; name the time field.")
    # The index works best if the window is about as long as the radius; a power of two keeps
    # times on the window's very edge exact.
    window_ms = round(days * 86_400_000, 3)
    scale = math.ldexp(1.0, math.frexp(radius / max(window_ms, 1))[1])
    timed = rows._replace(X=np.column_stack([rows.X, time_ms * scale]))
    return Layout(job.scheduler, Field([timed]), window=window_ms * scale)


def _k_distances(blocks: Field, min_size: int, workers: int) -> dict[str, Array]:
    """A thousand quantiles of the radius at which each point turns core, rising."""
    X = blocks[0].X
    k = min(max(min_size - 1, 1), len(X) - 1, max(1, 50_000_000 // len(X)))
    if k < 1:
        return {"k_distance": np.zeros(1)}
    reach = np.sort(nearest_neighbours(X, k, workers=workers)[0][:, -1])
    return {"k_distance": reach[np.linspace(0, len(X) - 1, min(len(X), 1000)).astype(int)]}
