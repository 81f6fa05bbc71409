"""Mutual neighbour clustering (after Dugad and Ahuja 1998).

mnv(P, Q) is Q's rank among P's neighbours plus P's rank among Q's. Pairs with mnv <= M that are
valid from both ends are linked, and small components then join large ones by vote.
"""

from __future__ import annotations

from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..feedback import Feedback
from ..parallel.layout import Layout
from ..parallel.searches import Groups
from ..parallel.space import Field, Scheduler, Space
from ..parallel.threads import Threads
from ..spatial.components import linked_sets
from ..specs import methods
from ..table import Array, Column
from . import links, valleys
from .estimator import Estimator, Found, roles
from .job import Job
from .neighbours import dense_part, neighbour_lists

SMALL, LIMIT = 10, 10
# The automatic choice tries each M up to the first of these, and the table runs to the second.
TRIED, TABULATED = 12, 24


class Pairs(NamedTuple):
    distance: Array
    found: Array  # the neighbour lists
    mnv: Array  # of each entry
    valid: Array  # whether an entry is valid for the point whose list it is in
    tiles: list[tuple[Array, Array]]  # as `links.both_ways` gives them

    def links(self, least: int, most: int) -> Array:
        """The pairs valid from both ends whose mnv lies in this range."""
        return np.concatenate([pairs[at[least] : at[most + 1]] for pairs, at in self.tiles])


class MutualNeighbours(Estimator):
    spec = methods.MUTUAL_NEIGHBOURS

    def find(self, job: Job, params: dict[str, Any]) -> Found:
        space, stage = job.layout.space, job.context.feedback.stage
        weight, limit, small = space.weight[0], params["mnv_limit"], params["small_size"]
        top = max(each["mnv_limit"] or TRIED for each in job.settings)
        if limit is None and small is None:
            with stage(0.05, 0.7):
                distance, found = neighbour_lists(space, top + 1)
                zone = valleys.zones(space, distance, found)
            with stage(0.7, 0.9):
                limit, group = _within_valleys(space, zone)
            valleys.note_if_one(space, group.max() + 1)
            reach, small = _reach(distance, LIMIT), SMALL
            core = dense_part(space, found, reach, group)
        else:
            limit, small = limit or LIMIT, SMALL if small is None else small
            with stage(0.05, 0.9):
                pairs = _pairs(space, top)
            reach = _reach(pairs.distance, limit)
            group = linked_sets(len(weight), *pairs.links(0, limit).T)
            size = np.bincount(group, weight)
            large = size > small if size.max() > small else size > 0
            core = large[group]
            group = _votes(space, pairs, limit, group, size, large)[group]
        groups = Groups(Field([group]), int(group.max()) + 1)
        workers = job.scheduler.runner.workers
        return Found(
            job.layout,
            groups,
            role=roles(space, Field([core]), groups),
            dense=Field([core]),
            reach=float(np.median(reach[core])),
            values={"mnv_limit": limit},
            tabulate=partial(
                _table, job.blocks, small, max(limit, TABULATED), workers, space.feedback
            ),
        )


def _reach(distance: Array, k: int) -> Array:
    """The distance to each point's k-th neighbour, or its last; 1 for a lone point."""
    return distance[:, min(k, distance.shape[1]) - 1].copy() if distance.size else np.ones(1)


def _within_valleys(space: Space, zone: Array) -> tuple[int, Array]:
    """The largest M whose components do not span real valleys, and the components joined by zone.

    Each component goes to the zone that holds most of it. Together they may take no more than one
    point in two hundred out of its zone.
    """
    if not zone.any():
        return TRIED, zone
    runner, size, pairs = space.scheduler.runner, space.weight[0].copy(), _pairs(space, TRIED)
    parent, leader = np.arange(len(zone), dtype=np.int32), zone.copy()
    limit, best, allowance = 2, zone.copy(), 0.005 * space.total_weight
    for m in range(2, TRIED + 1):
        allowance -= runner.call(links.join_zones, pairs.links(m, m), parent, size, leader)
        if allowance < 0:
            break
        limit = m
        runner.run(
            links.leaders, runner.tiles(len(zone), 100_000), parent, leader, best, light=True
        )
    return limit, runner.take(np.cumsum(np.bincount(best) > 0, dtype=np.int32) - 1, best)


def _pairs(space: Space, limit: int) -> Pairs:
    """The pairs with mnv up to `limit`, found only once."""
    return space.keep(("pairs", limit), partial(_find_pairs, space, limit))


def _find_pairs(space: Space, limit: int) -> Pairs:
    """Ties share a rank, so lists are lengthened until they hold every point of rank under M."""
    k, runner = limit + 1, space.scheduler.runner
    while True:
        with space.feedback.stage(0, 0.7):
            distance, found = neighbour_lists(space, k)
        if k >= min(len(found) - 1, 4 * limit):
            break
        if runner.apply(np.less, bool, distance[:, limit - 2], distance[:, k - 1]).all():
            break
        k += max(4, k - limit)
    tiles, shape = runner.tiles(len(found), 1000), (len(found), min(k, found.shape[1]))
    mnv, valid = np.empty(shape, np.uint8), np.empty(shape, bool)
    runner.run(links.rate, tiles, distance, found, limit, mnv, valid)
    linked = runner.run(links.both_ways, tiles, found, mnv, valid)
    return Pairs(distance, found, mnv, valid, linked)


def _table(
    blocks: Field, small: int, top: int, workers: int, feedback: Feedback
) -> dict[str, Column]:
    """Components and clusters at every M, from one pass over the links.

    It needs longer lists of neighbours than the labels do, so it is made only when asked for. Two
    limits are stable if no more than 1% of the points and of the clusters change between them.
    """
    with closing(Threads(workers, feedback)) as runner:
        space = Layout(Scheduler(runner, feedback), blocks).space
        pairs, weight = _pairs(space, top), space.weight[0]
    parent, size = np.arange(len(weight), dtype=np.int32), weight.copy()
    limits = np.arange(2, top + 1, dtype=np.int32)
    steps = (pairs.links(m, m) for m in limits.tolist())
    merges, gained, moved = np.array([links.join(s, parent, size, float(small)) for s in steps]).T
    clusters = np.count_nonzero(weight > small) + np.cumsum(gained)
    still = (moved[1:] <= 0.01 * weight.sum()) & (np.abs(gained[1:]) <= 0.01 * clusters[1:])
    still &= clusters[1:] > 0
    return {
        "MNV_LIMIT": limits,
        "COMPONENTS": (len(weight) - np.cumsum(merges)).astype(np.int32),
        "CLUSTERS": clusters.astype(np.int32),
        "STABLE": np.append(still, False) | np.append(False, still),
    }


def _votes(
    space: Space, pairs: Pairs, limit: int, group: Array, size: Array, large: Array
) -> Array:
    """For each component, the large one that it is or joins; -1 if it is small and has no vote.

    Validity is relaxed, not ignored: a candidate pair votes if it is valid from either end. Ties
    go to the larger cluster, then to the earlier.
    """
    voters = np.flatnonzero(~large[group])
    lists = (pairs.found, pairs.mnv, pairs.valid, limit)
    ballots = space.scheduler.runner.call(links.ballots, voters, *lists, group, large)
    ballot, votes = np.unique(ballots, return_counts=True)
    source, target = ballot >> 32, ballot & 0xFFFFFFFF
    order = np.lexsort((target, -size[target], -votes, source))
    winners = order[np.diff(source[order], prepend=-1) > 0]
    joins = np.where(large, np.arange(len(size), dtype=np.int32), -1)
    joins[source[winners]] = target[winners]
    return joins
