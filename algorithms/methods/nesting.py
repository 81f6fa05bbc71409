"""The components of the points at or above every rung of a ladder, from one search.

Each point follows higher neighbours up to a summit, and is joined to it at every rung up to its
own. So the components at all rungs follow from the links between those basins.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..parallel import searches
from ..parallel.space import Field, Nearby, Part, Space
from ..spatial import nearest
from ..spatial.components import linked_sets, number_basins
from ..spatial.index import Index
from ..spatial.saddles import saddles
from ..table import Array

# Heights have this many steps to a rung. They change no component, but make for fewer basins.
FINE = 64


class Nesting(NamedTuple):
    """A node is one component at one rung. Parents come before their children."""

    top: Field  # the highest node that holds each point, or -1
    parent: Array
    rung: Array


def nesting(space: Space, height: Field, link: float) -> Nesting:
    """Points link at distances up to `link`. Those of negative height are on no rung."""
    rung, basin, summits, links = space.unzip(space.map(_basins, height, link), 4)
    tops = space.gather(summits)
    offsets = np.cumsum([0, *map(len, tops)]).tolist()[:-1]
    found = [
        each + np.array([at, at, 0]) for each, at in zip(space.gather(links), offsets, strict=True)
    ]
    if len(tops) > 1:
        basin = space.each(searches.shifted, basin, Field(offsets))
        on_ladder = space.each(np.greater_equal, rung, 0)
        border = space.each(np.logical_and, space.borders(link), on_ladder)
        near = space.with_around(link, border, basin, rung)
        found += space.gather(space.each(_crossing, near, link))
    first, nodes, parent, rungs = _nodes(
        np.concatenate(tops), np.concatenate(found).astype(np.int32)
    )
    table = space.scheduler.submit(tuple, [first, nodes])
    return Nesting(space.map(_node_of, basin, rung, table), parent, rungs)


def _basins(part: Part, height: Array, link: float) -> tuple[Array, ...]:
    """Each point's rung and basin, each basin's top rung, and the links between basins."""
    index, rung = part.index, height // FINE
    ranks = _ranks(index, height)
    uphill = nearest.nearest(index, index, link, (ranks, ranks))[1]
    del ranks
    # Points under the ladder all follow the highest point. They reach no rung, so it is no matter.
    uphill[rung < 0] = highest = int(np.argmax(height))
    uphill[highest] = -1
    summits = np.flatnonzero(uphill < 0)
    uphill[summits] = summits
    basin = np.empty_like(uphill)
    index.runner.call(number_basins, uphill, basin)
    return rung, basin, np.maximum(rung[summits], -1), saddles(index, link, basin, rung)


def _ranks(index: Index, height: Array) -> Array:
    """Highest first, then in index order."""
    count, place = float(len(index)), np.arange(len(index), dtype=np.int32)
    return index.runner.apply(lambda h, i: i - h * count, np.float64, height, place)


def _crossing(near: Nearby, link: float) -> Array:
    return saddles(near.points, link, *near.fields)


def _nodes(top: Array, links: Array) -> tuple[Array, Array, Array, Array]:
    """The tree, in which basin b lies in nodes[first[b] + k] at rung k; and parents and rungs.

    The last of `nodes` is -1.
    """
    first = np.cumsum(top + 1) - (top + 1)
    nodes = np.full((top + 1).sum() + 1, -1, np.int32)
    parents, count, basins = [np.empty(0, np.int32)], 0, np.arange(len(top))
    for rung in range(top.max(initial=-1) + 1):
        reaching = top[basins] >= rung
        basins, links = basins[reaching], links[links[:, 2] >= rung]
        links[:, :2] = (np.cumsum(reaching) - 1)[links[:, :2]]
        component, places = linked_sets(len(basins), links[:, 0], links[:, 1]), first[basins] + rung
        nodes[places] = count + component
        parents.append(np.full(component.max() + 1, -1, np.int32))
        if rung:
            parents[-1][component] = nodes[places - 1]
        count += len(parents[-1])
    rungs = np.repeat(np.arange(len(parents)) - 1, [len(each) for each in parents])
    return first, nodes, np.concatenate(parents), rungs


def _node_of(part: Part, basin: Array, rung: Array, table: tuple[Array, Array]) -> Array:
    first, nodes = table
    return part.index.runner.apply(
        lambda b, k: nodes[np.where(k < 0, -1, first[b] + k)], np.int32, basin, rung
    )
