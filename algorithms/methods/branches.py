"""Choosing clusters from a tree of nested candidates, shared by the automatic settings."""

from __future__ import annotations

import numpy as np

from ..spatial.kernel import kernel
from ..table import Array


def elongation(size: Array, sums: Array, squares: Array, area: Array) -> Array:
    """The log of a set's squared gyration radius over the area that its points fill.

    It is 0 for compact shapes and grows for rings, stripes and curves, up to 3. `sums` holds one
    column for each axis, and `squares` the sum of squared coordinates.
    """
    size = np.maximum(size, 1e-300)
    gyration2 = np.maximum(squares / size - ((sums / size[:, None]) ** 2).sum(1), 1e-300)
    # The rounding hides the order in which the sums were taken.
    return np.clip(np.log(gyration2 / np.maximum(area, 1e-300)) + 1.5, 0, 3).round(3)


@kernel
def add_to_parents(parent: Array, values: Array) -> None:
    """Turn each node's row of values into the sum over its subtree. Parents come first."""
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            for column in range(values.shape[1]):
                values[parent[node], column] += values[node, column]


@kernel
def choose(parent: Array, worth: Array, chosen: Array) -> None:
    """The disjoint subtrees of greatest total worth: chosen[node] is the one that holds it, or -1.

    This is the excess-of-mass rule of HDBSCAN. Parents come before their children.
    """
    below = np.zeros(len(parent))
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            below[parent[node]] += max(worth[node], below[node])
    for node in range(len(parent)):
        chosen[node] = node if worth[node] > below[node] else -1
        if parent[node] >= 0 and chosen[parent[node]] >= 0:
            chosen[node] = chosen[parent[node]]


@kernel
def weigh(parent: Array, size: Array, mass: Array, whole: Array, real: Array, worth: Array) -> None:
    """Set the worth of each real branch at its foot: its points, summed over its levels.

    A branch runs from one fork into real branches to the next. One that ends in no fork is worth
    all the points above it. The trunk that holds every real branch is never kept whole.
    """
    # The last slot stands for the parent of the lowest nodes, whose number is -1.
    forks, stem, factor = (
        np.zeros(len(parent) + 1),
        np.zeros(len(parent) + 1),
        np.zeros(len(parent) + 1),
    )
    for node in range(len(parent) - 1, -1, -1):
        if forks[node] > 1:
            stem[node], factor[node] = 0.0, whole[node]
        stem[node] += size[node]
        real[node] |= forks[node] > 0
        if real[node]:
            forks[parent[node]] += 1
            stem[parent[node]], factor[parent[node]] = stem[node], factor[node]
            # A group that is apart even at the lowest level would stay so for some levels more.
            beneath = 3 * size[node] if parent[node] < 0 else 0.0
            worth[node] = factor[node] * (stem[node] + beneath) if factor[node] else mass[node]
    trunk = np.ones(len(parent) + 1, np.bool_)
    for node in range(len(parent)):
        trunk[node] = trunk[parent[node]] and forks[parent[node]] == 1
        is_foot = parent[node] < 0 or forks[parent[node]] > 1
        if not is_foot or (trunk[node] and factor[node]):
            worth[node] = 0.0


@kernel
def inherit(parent: Array, starts: Array, chosen: Array, kept: Array) -> None:
    """Give their chosen cluster to the nodes that are `starts`, and to all above them."""
    for node in range(len(parent)):
        if starts[node] or (parent[node] >= 0 and kept[parent[node]] >= 0):
            kept[node] = chosen[node]


@kernel
def flanks(parent: Array, size: Array, share: float, flank: Array) -> None:
    """Of the nodes marked, keep those under mostly one cluster, and the side shoots of those.

    `size` is each cluster's at its lowest nodes, and 0 elsewhere.
    """
    total, largest = size.copy(), size.copy()
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            total[parent[node]] += total[node]
            largest[parent[node]] = max(largest[parent[node]], largest[node])
    for node in range(len(parent)):
        shoot = parent[node] >= 0 and flank[parent[node]]
        flank[node] &= largest[node] >= share * total[node] if total[node] else shoot
