"""The test against chance, and the smaller tree of the branches that pass it.

A split is significant only if the groups on both sides are. Each branch then gets its cohesion,
which tells at what detail it stays whole.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...spatial.condensed import topmost
from ...spatial.kernel import kernel
from ...spatial.runner import Runner
from ...table import Array
from .constants import ALIGNED, LEVEL, MIN_SIZE, NOT_ROUND, REMOTE, Fitted
from .density import Density
from .shapes import Shapes

_ROUNDS = 4


class Branches(NamedTuple):
    """Children come before their parents. The first two arrays have an item for each point."""

    branch: Array  # the first that holds the point
    level: Array  # the log of the length at which it does
    parent: Array
    formed: Array  # the log of the length at which its children meet; minus infinity for a leaf
    ended: Array  # and at which it meets another; minus infinity for a region, which has no saddle
    significance: Array
    surroundings: Array  # how far its parent is isolated in turn, as a log ratio of lengths
    cohesion: Array  # its isolation over that of its most distinct part; infinite for a leaf

    def chosen(self, cohesion: float) -> Array:
        """For each branch, the largest that holds it and has more than this cohesion, or -1."""
        return topmost(self.parent, (self.cohesion > cohesion) | np.isinf(self.formed))


def branches_of(
    density: Density, shapes: Shapes, widest: float, fitted: Fitted, runner: Runner
) -> Branches:
    """An uneven group whose radius of gyration is over `widest` is divided more readily."""
    tree, clusters = density.tree, 1
    vast = (shapes.radius > widest) & (shapes.unevenness > LEVEL[1])
    shapes = shapes._replace(end_to_end=np.where(vast[tree.parent], 0, shapes.end_to_end))
    # One heavy point offers chance no more trials than a small cluster does.
    total = float(np.minimum(density.weight, MIN_SIZE).sum())
    worst = shapes._replace(end_to_end=1.0 - vast[tree.parent], roundest=shapes.elongation)
    # As in the control of false discoveries, the more clusters are found, the less the next needs.
    for _ in range(_ROUNDS):
        significance, lasting = (
            shapes.height / density.noise / chance_height(each, total / np.sqrt(clusters), fitted)
            for each in (shapes, worst)
        )
        branch, absorbed, top, parts = runner.call(
            _prune, tree.parent, tree.formed, significance, lasting
        )
        if clusters == (clusters := max(int(np.sum(parts[top] < 0)) - 1, 1)):
            break

    leaf, above = parts[top] < 0, tree.parent[top[:-1]]
    parent, formed = np.append(branch[above], np.int32(-1)), np.log(tree.formed)
    splits = np.bincount(above, minlength=len(branch)) > 0
    alone = (significance >= 1) & (~splits[tree.parent] | (tree.ended > REMOTE * shapes.radius))
    isolation, region = runner.call(
        _isolation, tree.parent, formed, shapes.size, shapes.first_size, alone
    )
    surroundings, isolation = isolation[tree.parent[top]], np.where(vast, 0, isolation)
    weight = shapes.size[top] ** fitted.share_power
    distinct = runner.call(_most_distinct, parent, shapes.depth[top] * weight) / weight
    level = np.maximum(tree.entered, runner.take(absorbed, tree.node))
    return Branches(
        branch=runner.take(branch, tree.node),
        level=np.log(level, out=level),
        parent=parent,
        formed=np.where(leaf, -np.inf, formed[parts[top]]),
        ended=np.where(region[top], -np.inf, formed[tree.parent[top]]),
        significance=significance[top],
        surroundings=surroundings,
        cohesion=np.where(leaf, np.inf, isolation[parts[top]] / np.maximum(distinct, 1e-12)),
    )


def chance_height(shapes: Shapes, total: float, fitted: Fitted) -> Array:
    """The height that even scatter of `total` points seldom gives a group of each shape.

    A small group can be dense by chance, and a thin one can be cut off by a chance gap; both grow
    with the log of the number of trials. A stretch of an even band is also cut off wherever the
    band narrows. Neither cut parts groups that lie side by side.
    """
    # Once a band is narrower than the neighbours of a point reach, it is cut no more easily.
    section = np.maximum(np.minimum(shapes.section, 2 * shapes.size), 2 * MIN_SIZE)
    groups, cuts = (np.log(np.maximum(total / each, 1)) for each in (shapes.size, section))
    small = fitted.chance_small * np.sqrt((groups + 0.1) / shapes.size)
    thin = np.maximum(1 - fitted.compact / shapes.elongation, 0) * shapes.end_to_end**2
    gap = fitted.chance_thin * thin * cuts / section**2
    neck = fitted.chance_neck * np.interp(shapes.unevenness, LEVEL, (1, 0))
    neck *= np.interp(shapes.roundest, NOT_ROUND, (0, 1))
    neck *= np.interp(shapes.end_to_end, ALIGNED, (0, 1))
    return np.log1p(np.hypot(fitted.chance_any, small) + np.maximum(gap, neck))


@kernel
def _prune(
    parent: Array, formed: Array, significance: Array, lasting: Array
) -> tuple[Array, Array, Array, Array]:
    """Drop the nodes with a significance under 1, once each has inherited from its descendants.

    A cluster stays significant when background dilutes it. But it passes on only its `lasting`
    significance, which holds whatever the next group that it meets, unless it meets a cluster.

    Gives each node's branch; the length at which a dropped node joins that, or 0; the top node of
    each branch; and for each node the latest significant split within it, or -1.
    """
    nodes = len(parent)
    children, parts, best = np.zeros(nodes, np.int32), np.full(nodes, -1, np.int32), np.zeros(nodes)
    for node in range(nodes):
        if children[node] > 1:
            parts[node], lasting[node] = node, max(lasting[node], best[node])
        significance[node], above = max(significance[node], lasting[node]), parent[node]
        if above >= 0 and significance[node] >= 1:
            children[above] += 1
            lasting[above] = max(lasting[above], lasting[node])
            best[above] = max(best[above], significance[node])
            parts[above] = max(parts[above], parts[node])
    # Branches are numbered from the root here, and from the leaves at the end.
    branch, absorbed, top, count = np.zeros(nodes, np.int32), np.zeros(nodes), children.copy(), 1
    top[0] = nodes - 1
    for node in range(nodes - 2, -1, -1):
        above = parent[node]
        branch[node], absorbed[node] = branch[above], absorbed[above]
        if significance[node] < 1 and children[above]:
            absorbed[node] = absorbed[above] or formed[above]
        elif children[above] > 1:
            branch[node], top[count], count = count, node, count + 1
    return count - 1 - branch, absorbed, top[:count][::-1].copy(), parts


@kernel
def _isolation(
    parent: Array, formed: Array, size: Array, first_size: Array, alone: Array
) -> tuple[Array, Array]:
    """Over what range of log length each node lasts after it forms; and which nodes are regions.

    Later stretches count by the share of the grown group that the node makes up, so a small
    cluster at its edge does not end a zone. The root is a region, and so is a node that is `alone`
    in a region. How far a region lies from the rest says nothing of its parts, so it gets 0.
    """
    isolation, region = np.zeros(len(parent)), np.ones(len(parent), np.bool_)
    for node in range(len(parent) - 2, -1, -1):
        above = parent[node]
        region[node] = region[above] and alone[node]
        if not region[node]:
            own = (formed[above] - formed[node]) * np.sqrt(first_size[node] / size[node])
            isolation[node] = own + isolation[above] * first_size[node] / first_size[above]
    return isolation, region


@kernel
def _most_distinct(parent: Array, depth: Array) -> Array:
    """For each branch, the greatest depth of the lesser side of any split within it."""
    distinct, greatest = np.zeros(len(parent)), np.zeros(len(parent))
    for branch in range(len(parent) - 1):
        above = parent[branch]
        lesser = min(greatest[above], depth[branch])
        distinct[above] = max(distinct[above], distinct[branch], lesser)
        greatest[above] = max(greatest[above], depth[branch])
    return distinct
