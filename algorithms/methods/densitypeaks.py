"""Density peaks: ESDTS-DPC and ESD-DPC (Xie and Zhang 2024), and classic DPC.

The method runs on distinct points. Equal densities and distances are settled by index order,
which the coordinates alone decide.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import DensiclustError
from ..parallel import searches
from ..parallel.searches import Groups
from ..parallel.space import Field, Part
from ..spatial import balls, nearest
from ..spatial.kernel import kernel
from ..specs import methods
from ..table import Array
from . import growth, valleys
from .estimator import Estimator, Found
from .job import Job
from .neighbours import dense_part, neighbour_lists, rising_order

K = 12
CENTRE, CORE, OUTLIER = range(3)


class Peaks(NamedTuple):
    """The decision graph."""

    rho: Array
    spread: Array  # s, or for the classic variant 1 / (1 + rho): smaller is denser
    order: Array  # the points, densest first
    delta: Array
    denser: Array  # the nearest denser point; -1 for the densest


class DensityPeaks(Estimator):
    spec = methods.DENSITY_PEAKS

    def find(self, job: Job, params: dict[str, Any]) -> Found:
        space, stage = job.layout.space, job.context.feedback.stage
        (part,) = space.parts
        k, unit = min(params["k"] or K, len(part) - 1), _unit(job)
        longest = max(valleys.NEIGHBOURS, *(each["k"] or K for each in job.settings))
        with stage(0.05, 0.4):
            distance, found = neighbour_lists(space, longest)
        variant = params["variant"]
        automatic = all(params[name] is None for name in ("n_clusters", "min_rho", "min_delta"))
        counted_on_map = params["n_clusters"] and not job.attributes and variant != "classic"
        with stage(0.4, 0.7):
            zone = valleys.zones(space, distance, found) if automatic or counted_on_map else None
        spread, mean, call = np.ones(len(part)), np.zeros(len(part)), part.index.runner.call
        call(_spreads, distance, found, part.weight, k, spread, mean)
        reach = distance[:, k - 1].copy() if k else mean
        outlier = reach > reach.mean() * (1 + 1e-12)

        values = {"k": k}
        with stage(0.7, 0.85):
            if variant == "classic":
                values["cutoff"] = params["cutoff"] or float(np.median(reach)) or 1.0
                ball = balls.Ball(values["cutoff"])
                rho = balls.ball_sums(part.index, part.index, part.weight, ball) - 1
                peaks = _peaks(part, distance, found, rho, 1 / (1 + rho))
            else:
                peaks = _peaks(part, distance, found, np.exp(-spread / unit), spread)

        if automatic and zone is not None:
            centres = peaks.order[_zone_peaks(peaks, zone)]
            valleys.note_if_one(space, len(centres))
        else:
            centres = _centres(peaks, params, zone)

        label, dense = np.full(len(part), -1, np.int32), ~outlier
        label[centres] = np.arange(len(centres))
        with stage(0.85, 0.95):
            if variant != "esdts":
                call(growth.follow, peaks.order, peaks.denser, label)
            elif automatic and zone is not None and params["k"] is None:
                # Growth from one centre cannot be relied on to follow a long, evenly filled shape.
                label[:] = np.argsort(zone[centres])[zone]
                dense = dense_part(space, found, reach, label)
            else:
                call(growth.grow, distance, found, k, centres, np.where(outlier, -1.0, mean), label)
                call(growth.vote, distance, found, k, unit, label)
            label = searches.extended(space, Groups(Field([label]), len(centres))).of[0]

        dense[centres] = True
        role = np.where(dense, np.int8(CORE), np.int8(OUTLIER))
        role[centres] = CENTRE
        if params["drop_background"]:
            label = np.where(dense, label, -1)
        return Found(
            job.layout,
            Groups(Field([label]), len(centres)),
            role=Field([role]),
            dense=Field([dense]),
            reach=float(reach.mean()) or 1.0,
            values=values,
            fields={"RHO": Field([peaks.rho]), "DELTA": Field([peaks.delta])},
            diagnostic=partial(_log_density, peaks.spread, part.position),
        )


def _unit(job: Job) -> float:
    """U, the longest range of any axis: the paper's formulas expect coordinates from 0 to 1."""
    ranges = np.ptp(job.layout.space.boxes[0], axis=0)
    if job.context.extent_m:
        ranges[:2] = job.context.extent_m()
    return float(ranges.max()) or 1.0


@kernel
def _spreads(
    distance: Array, found: Array, stack: Array, k: int, spread: Array, mean: Array
) -> None:
    """s = sqrt(sum of d² / (k - 1)) over the k nearest rows, and the mean d of k distinct points.

    Repeats count as neighbours, as in the paper. A stack of more than k rows would have s = 0, so
    it has that of a stack of k, times sqrt(k / its rows).
    """
    for point in range(len(spread) if k else 0):
        squares, total, wanted = 0.0, 0.0, k + 1 - stack[point]
        wanted = wanted if wanted > 0 else k / stack[point]
        for s in range(k):
            taken = min(wanted, stack[found[point, s]])
            squares += taken * (distance[point, s] * distance[point, s])
            wanted -= taken
            total += distance[point, s]
        spread[point], mean[point] = max(np.sqrt(squares / max(k - 1, 1)), 1e-300), total / k


def _peaks(part: Part, distance: Array, found: Array, rho: Array, spread: Array) -> Peaks:
    index, order = part.index, rising_order(spread)
    rank, delta, denser = np.empty(len(order)), np.empty(len(order)), np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    tiles = index.runner.tiles(len(order), 5000)
    index.runner.run(_listed_denser, tiles, distance, found, rank, delta, denser, light=True)
    rest = denser < 0
    delta2, denser[rest] = nearest.nearest(index.subset(rest), index, ranks=(rank[rest], rank))
    delta[rest] = np.sqrt(delta2)
    away = index.coordinates.T - index.coordinates[order[0], :, None]
    delta[order[0]] = np.sqrt(np.square(away, out=away).sum(0).max())
    return Peaks(rho, spread, order, delta, denser)


@kernel
def _listed_denser(
    first: int, end: int, distance: Array, found: Array, rank: Array, delta: Array, denser: Array
) -> None:
    """Most points list their nearest denser point. Where there is none, or a tie, give -1."""
    for point in range(first, end):
        denser[point] = -1
        for s in range(found.shape[1] - 1):
            if rank[found[point, s]] < rank[point]:
                if distance[point, s] < distance[point, s + 1]:
                    delta[point], denser[point] = distance[point, s], found[point, s]
                break


def _centres(peaks: Peaks, params: dict[str, Any], zone: Array | None) -> Array:
    """The centres, densest first, by thresholds or count. `zone` is given on a map."""
    rho, delta, count = peaks.rho[peaks.order], peaks.delta[peaks.order], params["n_clusters"]
    least_rho, least_delta = params["min_rho"] or 0, params["min_delta"] or 0
    allowed = np.flatnonzero((rho >= least_rho) & (delta >= least_delta))
    if not len(allowed):
        raise DensiclustError(
            f"No point reaches both min_rho and min_delta; the densest has rho {rho[0]:.6g} and "
            f"delta {delta[0]:.6g}, so lower them."
        )
    if count is None:
        return peaks.order[allowed]
    if count > len(allowed):
        raise DensiclustError(
            f"n_clusters is {count}, but only {len(allowed)} distinct points can be centres; "
            "ask for fewer."
        )
    score = rho * delta
    if zone is not None:
        # On a map rho is nearly 1 everywhere, so the paper's product would pick lone points.
        score = delta / peaks.spread[peaks.order]
        real = _zone_peaks(peaks, zone)
        score[real] += score.max()
    return peaks.order[np.sort(allowed[rising_order(-score[allowed])[:count]])]


def _zone_peaks(peaks: Peaks, zone: Array) -> Array:
    """Where the densest point of each zone stands in the order of density."""
    first = np.full(zone.max() + 1, len(zone))
    np.minimum.at(first, zone[peaks.order], np.arange(len(zone)))
    return np.sort(first)


def _log_density(spread: Array, position: Array) -> dict[str, Array]:
    return {"log_density": -np.log(spread)[position]}
