"""Seeded scenes like geologists' layers, with known clusters, and even scatter with none.

Each function gives points in km and their labels, with -1 for background. The constants of
`AutoCluster` were fitted on TUNING with seeds under 100. HELD_ASIDE had no part in that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator

from densiclust.algorithms.table import Array

Scene = tuple[Array, Array]
SIDE = 200.0


def _places(rng: Generator, radii: Sequence[float] | Array, side: float = SIDE) -> Array:
    """Random centres of discs that do not overlap, inside the square."""
    centres = np.empty((0, 2))
    while (i := len(centres)) < len(radii):
        centre = rng.uniform(radii[i] / 2, side - radii[i] / 2, 2)
        if (np.hypot(*(centres - centre).T) > np.add(radii[:i], radii[i])).all():
            centres = np.vstack([centres, centre])
    return centres


def _scene(clusters: Sequence[Array], background: Array) -> Scene:
    sizes = [*map(len, clusters), len(background)]
    return np.vstack([*clusters, background]), np.repeat([*range(len(clusters)), -1], sizes)


def _gaussians(rng: Generator, sizes: Array, widths: Array, apart: float = 5) -> list[Array]:
    centres = _places(rng, apart * widths)
    return [rng.normal(c, w, (n, 2)) for c, w, n in zip(centres, widths, sizes, strict=True)]


def _even(rng: Generator, n: float | np.integer) -> Array:
    return rng.random((int(n), 2)) * SIDE


def _turned(rng: Generator, points: Array) -> Array:
    z = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * rng.uniform(0, np.pi))
    return np.column_stack([z.real, z.imag])


def swarms(rng: Generator) -> Scene:
    """Tens of swarms of 20 to 60 events, with more background than that."""
    count = rng.integers(15, 45)
    sizes = rng.integers(20, 61, count)
    clusters = _gaussians(rng, sizes, rng.uniform(0.4, 1.2, count))
    return _scene(clusters, _even(rng, sizes.sum() * rng.uniform(1, 2.5)))


def mostly_background(rng: Generator) -> Scene:
    """A dozen small clusters in 90% background."""
    sizes = rng.integers(40, 120, 12)
    clusters = _gaussians(rng, sizes, rng.uniform(0.7, 1.6, 12))
    return _scene(clusters, _even(rng, 9 * sizes.sum()))


def many_widths(rng: Generator) -> Scene:
    """Clusters whose widths differ a hundredfold."""
    widths = np.geomspace(8, 0.08, rng.integers(6, 11))
    clusters = _gaussians(rng, rng.integers(150, 500, len(widths)), widths, 4)
    return _scene(clusters, _even(rng, rng.integers(200, 900)))


def one_giant(rng: Generator) -> Scene:
    """One cluster of 30,000 beside sparse ones of 200."""
    count = rng.integers(3, 8)
    widths = np.append(rng.uniform(2, 5), rng.uniform(2, 4, count))
    clusters = _gaussians(rng, np.array([30_000] + [200] * count), widths)
    return _scene(clusters, _even(rng, rng.integers(0, 1500)))


def faults(rng: Generator) -> Scene:
    """Thin, evenly filled faults."""
    lengths = np.sort(rng.uniform(20, 70, rng.integers(3, 7)))[::-1]
    clusters = [
        centre + _turned(rng, (rng.random((rng.integers(200, 900), 2)) - 0.5) * [length, width])
        for centre, length, width in zip(
            _places(rng, 0.52 * lengths), lengths, rng.uniform(0.1, 1.5, len(lengths)), strict=True
        )
    ]
    return _scene(clusters, _even(rng, rng.integers(200, 2000)))


def small_groups(rng: Generator) -> Scene:
    """Forty groups of 10 to 14 points with no background."""
    clusters = _gaussians(rng, rng.integers(10, 15, 40), np.full(40, rng.uniform(0.4, 1)), 8)
    return _scene(clusters, np.empty((0, 2)))


def _ramp(rng: Generator, n: int) -> Array:
    """Density falls along one axis: in a straight line to zero, or exponentially."""
    u, fall = rng.random(n), rng.uniform(1.5, 4)
    x = np.sqrt(u) if rng.random() < 0.5 else np.log1p(u * np.expm1(fall)) / fall
    return np.column_stack([x, rng.random(n)]) * SIDE


def thinning_background(rng: Generator) -> Scene:
    """Swarms in background that thins out across the map."""
    count = rng.integers(8, 20)
    clusters = _gaussians(rng, rng.integers(50, 150, count), rng.uniform(0.6, 1.5, count))
    return _scene(clusters, _ramp(rng, int(rng.integers(2000, 6000))))


def rounded_depths(rng: Generator) -> Scene:
    """3-D, with depths rounded to whole kilometres."""
    count = rng.integers(5, 15)
    clusters = [
        np.column_stack([each, rng.normal(rng.uniform(5, 15), rng.uniform(0.6, 2), len(each))])
        for each in _gaussians(rng, rng.integers(80, 900, count), rng.uniform(0.4, 2, count))
    ]
    X, truth = _scene(clusters, rng.random((rng.integers(500, 4000), 3)) * [SIDE, SIDE, 20])
    X[:, 2] = X[:, 2].round()
    return X, truth


def heavy_tails(rng: Generator) -> Scene:
    """Stretched sequences whose events thin out as a power of distance."""
    widths = rng.uniform(0.2, 0.8, rng.integers(5, 15))
    clusters = [
        centre + _turned(rng, rng.standard_t(3, (rng.integers(60, 1500), 2)) * [4 * width, width])
        for centre, width in zip(_places(rng, 18 * widths), widths, strict=True)
    ]
    return _scene(clusters, _even(rng, rng.integers(500, 3000)))


def calderas(rng: Generator) -> Scene:
    """Ring faults and evenly filled discs."""
    radii = rng.uniform(3, 10, rng.integers(4, 10))

    def shape(radius: float, n: int) -> Array:
        inner = rng.choice([0, 0.8]) ** 2
        z = radius * np.sqrt(rng.uniform(inner, 1, n)) * np.exp(2j * np.pi * rng.random(n))
        return np.column_stack([z.real, z.imag])

    centres = _places(rng, 1.6 * radii)
    clusters = [c + shape(r, int(r * rng.uniform(40, 120))) for c, r in zip(centres, radii)]  # noqa: B905
    return _scene(clusters, _even(rng, rng.integers(300, 2500)))


def rounded_epicentres(rng: Generator) -> Scene:
    """Clusters whose epicentres are rounded to a kilometre, so that many coincide."""
    count = rng.integers(5, 15)
    clusters = _gaussians(rng, rng.integers(60, 2000, count), rng.uniform(0.7, 3, count))
    X, truth = _scene(clusters, _even(rng, rng.integers(1000, 5000)))
    return X.round(), truth


def space_and_time(rng: Generator) -> Scene:
    """Bursts that decay along a long time axis, some at one place."""
    places = _even(rng, 6)
    clusters = [
        np.column_stack([rng.normal(places[i % 6], 1.5, (n, 2)), 100 * i + rng.exponential(4, n)])
        for i, n in enumerate(rng.integers(30, 400, 18))
    ]
    return _scene(clusters, rng.random((rng.integers(1000, 5000), 3)) * [SIDE, SIDE, 1800])


TUNING = (
    swarms, mostly_background, many_widths, one_giant, faults, small_groups, thinning_background,
    rounded_depths,
)  # fmt: skip
HELD_ASIDE = (heavy_tails, calderas, rounded_epicentres, space_and_time)


def draw(kind: Callable[[Generator], Scene], seed: int) -> Scene:
    return kind(np.random.default_rng([seed, *kind.__name__.encode()]))


def even_scatter(n: int, seed: int) -> Iterator[tuple[str, Array]]:
    """Layers of n points that hold no cluster."""
    rng = np.random.default_rng([seed, n])
    yield "square", _even(rng, n)
    along, width = rng.random(n), 10 ** rng.uniform(-2.5, -1)
    across = 0.15 * np.sin(rng.uniform(6, 14) * along) + width * rng.random(n)
    yield "winding band", np.column_stack([along, across]) * SIDE
    bends = np.sin(np.outer(along, rng.uniform([5, 15], [10, 35]))) @ rng.uniform(0.05, 0.4, 2)
    yield "band with necks", np.column_stack([along, bends + 0.3 * rng.random(n)]) * SIDE
    yield "line", rng.random((n, 1)) * [SIDE, SIDE / 2]
    yield "gradient", _ramp(rng, n)
    box = rng.random((n, 3)) * [*[10 ** rng.uniform(1, 2.3)] * 2, 15]
    yield "rounded depths", np.column_stack([box[:, :2], box[:, 2].round()])
    yield "long time axis", rng.random((n, 3)) * [SIDE, SIDE, SIDE * 10 ** rng.uniform(1, 3)]
    yield "rounded epicentres", (rng.random((n, 2)) * np.sqrt(n / rng.uniform(0.3, 5))).round()


def f1(truth: Array, labels: Array) -> float:
    """A planted and a found cluster match if they share over half of their union.

    So background that is taken into a cluster counts against it.
    """
    return 2 * len(_matches(truth, labels)) / (truth.max() + labels.max() + 2)


def overlap(truth: Array, labels: Array) -> float:
    """The same with each match counted by its share of the union, which shows smaller faults."""
    return 2 * _matches(truth, labels).sum() / (truth.max() + labels.max() + 2)


def _matches(truth: Array, labels: Array) -> Array:
    planted, found = np.bincount(truth + 1)[1:], np.bincount(labels + 1)[1:]
    both = (truth >= 0) & (labels >= 0)
    cell, shared = np.unique(truth[both] * len(found) + labels[both], return_counts=True)
    a, b = np.divmod(cell, max(len(found), 1))
    share = shared / (planted[a] + found[b] - shared)
    return share[share > 0.5]
