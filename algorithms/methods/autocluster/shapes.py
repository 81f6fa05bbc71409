"""The size, height and shape of the group of points at each node of the tree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...spatial.condensed import subtree_sums
from ...spatial.kernel import kernel
from ...spatial.runner import Runner
from ...table import Array
from .density import Density

# The distance to the last neighbour, in core distances.
_LAST_NEIGHBOUR = 1.15
_FAR = 10


class Shapes(NamedTuple):
    """Each array has an item for each node, as it is when it meets another."""

    size: Array
    first_size: Array  # when it formed; 0 for a leaf
    depth: Array  # the mean log ratio of that meeting's length to those at which its points entered
    height: Array  # the root mean square of those, as a log ratio of density
    # The rest describe its basin, which adds the points that climb into it.
    radius: Array  # of gyration
    section: Array  # about how many points a cut across it would pass, as thick as a core distance
    elongation: Array  # 1 for a disc, and about half of length over width for a band
    end_to_end: Array  # 1 if it continues the group that it meets, 0 if they lie side by side
    roundest: Array  # the lower elongation of the two
    unevenness: Array  # the deviation of log density in the body that they soon join


def shapes_of(density: Density, runner: Runner) -> Shapes:
    tree, weight = density.tree, density.weight
    # Counted from where each node formed, the logs lose no digits however large the unit.
    entered = np.log(tree.entered / tree.formed[-1])
    columns = (1.0, density.spread, entered, entered * entered)
    own = np.column_stack([tree.own_sums(weight * column) for column in columns])
    size, *sums = runner.call(subtree_sums, tree.parent, own).T
    spread, mean, squares = sums / size
    depth = np.append(np.log(tree.ended[:-1] / tree.formed[-1]) - mean[:-1], 0)
    deviation = np.sqrt(np.maximum(squares - mean * mean, 0))
    # A few very dense points must not lift a group that has only just formed.
    height = np.hypot(depth, np.minimum(deviation, depth)) / spread

    basin = runner.take(tree.node, density.summit)
    # A point far from all else also has a nearest denser point, but is no flank of that.
    basin = np.where(tree.entered < _FAR * runner.take(tree.ended, basin), basin, tree.node)
    mass, variance, apart = runner.call(_moments, tree.parent, basin, density.coordinates, weight)
    logs = np.log(density.core / tree.formed[-1])
    sums = [np.bincount(basin, weight * each, len(size)) for each in (logs, logs * logs)]
    mean, squares = runner.call(subtree_sums, tree.parent, np.column_stack(sums)).T / mass
    core, uneven = tree.formed[-1] * np.exp(mean), np.sqrt(np.maximum(squares - mean * mean, 0))
    core *= _LAST_NEIGHBOUR
    radius = np.maximum(np.sqrt(variance), core / mass)
    section = np.maximum(mass * core / radius, 1)
    # Against a ball that holds as many points at the same density, in the group's own dimension.
    dimension = np.clip(1 / spread, 2, max(density.coordinates.shape[1], 2))
    ball = core * (mass / (density.found.shape[1] - 1)) ** (1 / dimension)
    elongation = (radius / ball) ** 2 * (dimension + 2) / dimension
    roundest = np.full(len(size), np.inf)
    np.minimum.at(roundest, tree.parent[:-1], elongation[:-1])
    uneven = (uneven / spread / density.noise)[runner.call(_bodies, tree.parent, tree.formed)]
    basins = (radius, section, elongation, apart, roundest[tree.parent], uneven)
    return Shapes(size, size - own[:, 0], depth, height, *basins)


@kernel
def _bodies(parent: Array, formed: Array) -> Array:
    """For each node, the ancestor that it reaches before the length has to double at one step."""
    body = np.empty(len(parent), np.int32)
    for node in range(len(parent) - 1, -1, -1):
        above = parent[node] if parent[node] >= 0 else node
        goes_on = parent[above] >= 0 and formed[parent[above]] < 2 * formed[above]
        body[node] = body[above] if goes_on else above
    return body


@kernel
def _moments(
    parent: Array, node: Array, coordinates: Array, weight: Array
) -> tuple[Array, Array, Array]:
    """Mass and variance by stable updates, and how far each node lies from its largest sibling.

    That distance is over the sum of their radii and √3, which gives 1 for two halves of a rod.
    """
    nodes, axes = len(parent), coordinates.shape[1]
    mass, centre, squares = np.full(nodes, 1e-9), np.zeros((nodes, axes)), np.zeros(nodes)
    for point in range(len(node)):
        at = node[point]
        before = mass[at] if mass[at] > 1e-9 else 0.0
        mass[at] += weight[point]
        share = weight[point] / mass[at] if before else 1.0
        for axis in range(axes):
            step = coordinates[point, axis] - centre[at, axis]
            centre[at, axis] += share * step
            squares[at] += before * share * step * step
    largest, second = np.full(nodes, -1, np.int32), np.full(nodes, -1, np.int32)
    for child in range(nodes - 1):
        at = parent[child]
        before = mass[at] if mass[at] > 1e-8 else 0.0
        mass[at] += mass[child]
        share = (mass[child] / mass[at] if before else 1.0) * (mass[child] > 1e-8)
        squares[at] += squares[child]
        for axis in range(axes):
            step = centre[child, axis] - centre[at, axis]
            centre[at, axis] += share * step
            squares[at] += before * share * step * step
        if largest[at] < 0 or mass[child] > mass[largest[at]]:
            largest[at], second[at] = child, largest[at]
        elif second[at] < 0 or mass[child] > mass[second[at]]:
            second[at] = child
    apart = np.zeros(nodes)
    for child in range(nodes - 1):
        other = largest[parent[child]] if largest[parent[child]] != child else second[parent[child]]
        gap2 = 0.0
        for axis in range(axes):
            gap2 += (centre[child, axis] - centre[other, axis]) ** 2
        radii = np.sqrt(squares[child] / mass[child]) + np.sqrt(squares[other] / mass[other])
        apart[child] = np.sqrt(gap2 / 3) / radii if gap2 < 3 * radii * radii else 1.0
    return mass, squares / mass, apart
