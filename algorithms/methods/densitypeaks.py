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
from ..spatial.sorting import sorted_order
from ..specs import methods
from ..table import Array
from . import growth, valleys
from .estimator import Estimator, Found
from .job import Job
from .neighbours import dense_part, neighbour_lists

K = 12
CENTRE, CORE, OUTLIER = range(3)


class Peaks(NamedTuple):
    """The decision graph."""

    rho: Array
    spread: Array  # s, or for the classic variant 1 / (1 + rho): smaller is denser
    order: Array  # the points, densest first
    rank: Array  # each point's place in that order, as a float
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
        runner, call = part.index.runner, part.index.runner.call
        spread, mean, reach = np.ones(len(part)), np.zeros(len(part)), np.zeros(len(part))
        lists, tiles = (distance, found, part.weight, k), runner.tiles(len(part) if k else 0, 5000)
        runner.run(_spreads, tiles, *lists, spread, mean, reach, light=True)
        outlier = reach > reach.mean() * (1 + 1e-12)

        values = {"k": k}
        with stage(0.7, 0.85):
            if variant == "classic":
                values["cutoff"] = params["cutoff"] or float(np.median(reach)) or 1.0
                ball = balls.Ball(values["cutoff"])
                rho = balls.ball_sums(part.index, part.index, part.weight, ball) - 1
                peaks = _peaks(part, distance, found, rho, 1 / (1 + rho))
            else:
                rho = runner.apply(lambda s: np.exp(-s / unit), np.float64, spread)
                peaks = _peaks(part, distance, found, rho, spread)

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
                label = runner.take(np.argsort(zone[centres]).astype(np.int32), zone)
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
    first: int,
    end: int,
    distance: Array,
    found: Array,
    stack: Array,
    k: int,
    spread: Array,
    mean: Array,
    reach: Array,
) -> None:
    """s = sqrt(sum of d² / (k - 1)) over the k nearest rows, and the mean and last d of k points.

    Repeats count as neighbours, as in the paper. A stack of more than k rows would have s = 0, so
    it has that of a stack of k, times sqrt(k / its rows).
    """
    for point in range(first, end):
        squares, total, wanted = 0.0, 0.0, k + 1 - stack[point]
        wanted = wanted if wanted > 0 else k / stack[point]
        for s in range(k):
            taken = min(wanted, stack[found[point, s]])
            squares += taken * (distance[point, s] * distance[point, s])
            wanted -= taken
            total += distance[point, s]
        spread[point], mean[point] = max(np.sqrt(squares / max(k - 1, 1)), 1e-300), total / k
        reach[point] = distance[point, k - 1]


def _peaks(part: Part, distance: Array, found: Array, rho: Array, spread: Array) -> Peaks:
    index, order = part.index, sorted_order(part.index.runner, spread)
    rank, delta, denser = np.empty(len(order)), np.empty(len(order)), np.empty(len(order), np.int32)
    tiles = index.runner.tiles(len(order), 5000)
    index.runner.run(_ranks, tiles, order, rank, light=True)
    index.runner.run(_listed_denser, tiles, distance, found, rank, delta, denser, light=True)
    rest = denser < 0
    delta2, denser[rest] = nearest.nearest(index.subset(rest), index, ranks=(rank[rest], rank))
    delta[rest] = np.sqrt(delta2)
    densest = index.coordinates[order[0], :, None]
    away2 = index.runner.apply(
        lambda rows: np.square(rows.T - densest).sum(0), np.float64, index.coordinates
    )
    delta[order[0]] = np.sqrt(away2.max())
    return Peaks(rho, spread, order, rank, delta, denser)


@kernel
def _ranks(first: int, end: int, order: Array, rank: Array) -> None:
    for place in range(first, end):
        rank[order[place]] = place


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
    return peaks.order[np.sort(allowed[np.argsort(-score[allowed], kind="stable")[:count]])]


def _zone_peaks(peaks: Peaks, zone: Array) -> Array:
    """Where the densest point of each zone stands in the order of density."""
    first = np.full(zone.max() + 1, np.inf)
    np.minimum.at(first, zone, peaks.rank)
    return np.sort(first).astype(np.int64)


def _log_density(spread: Array, position: Array) -> dict[str, Array]:
    return {"log_density": -np.log(spread)[position]}
