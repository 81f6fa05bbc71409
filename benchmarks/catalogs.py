"""Reading catalogs against pandas, and `dc.cluster` against the same method on arrays."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import densiclust as dc

from .inputs import catalog_like
from .labelled import DATA
from .rows import Cost, Row, best_of

REAL = DATA / "catalogs" / "ncss_1989.csv"
# The most time that reading may take, as a share of pandas' time.
READ_RATIO = 1 / 3
JOINED_RATIO = 1 / 2
SECONDS_A_MILLION = 0.5


def usgs_like(n: int) -> pd.DataFrame:
    """The 22 columns of a USGS download, for the catalog-like points."""
    rng = np.random.default_rng(0)
    points, _ = catalog_like(n, 3)
    when = np.datetime64("2000-01-01", "ms") + np.sort(rng.integers(0, 8 * 10**11, n))[::-1]
    net = rng.choice(["ak", "ci", "nc", "us"], n)

    def measured(scale: float, filled: float = 0.8) -> Any:
        return np.where(rng.random(n) < filled, rng.exponential(scale, n).round(2), np.nan)

    return pd.DataFrame(
        {
            "time": np.datetime_as_string(when, timezone="UTC"),
            "latitude": (33 + points[:, 1] / 111e3).round(7),
            "longitude": (-122 + points[:, 0] / 88e3).round(7),
            "depth": (points[:, 2] / 1e3).clip(-2, 40).round(2),
            "mag": measured(0.43, 0.9999) + 1,
            "magType": rng.choice(["ml", "md", "mb"], n),
            **{name: measured(20) for name in ("nst", "gap", "dmin", "rms")},
            "net": net,
            "id": np.char.add(net, rng.permutation(n).astype(str)),
            "updated": np.datetime_as_string(when + 86_400_123, timezone="UTC"),
            "place": np.char.add(rng.integers(1, 999, n).astype(str), "km NNE of Ridgecrest, CA"),
            "type": "earthquake",
            **{name: measured(1) for name in ("horizontalError", "depthError", "magError")},
            "magNst": measured(20),
            "status": "reviewed",
            "locationSource": net,
            "magSource": np.where(rng.random(n) < 0.9999, net, ""),
        }
    )


def reading(n: int = 500_000) -> Iterator[Row]:
    """A real catalog repeated to `n` rows, with one header and with one before each repeat.

    Both are set against pandas on the file with one header, which is its easier case.
    """
    if not REAL.exists():
        print(f"Reading a real catalog is skipped: there is no {REAL}.", file=sys.stderr)
        return
    header, *lines = REAL.read_bytes().splitlines(keepends=True)
    years = [b"".join(lines[: n - start]) for start in range(0, n, len(lines))]
    with tempfile.TemporaryDirectory() as folder:
        plain, joined = Path(folder) / "plain.csv", Path(folder) / "joined.csv"
        plain.write_bytes(header + b"".join(years))
        joined.write_bytes(header + header.join(years))
        peer = best_of(3, lambda: pd.read_csv(plain, parse_dates=["time"]))
        for case, path, share in (
            ("read_catalog, Northern California", plain, READ_RATIO),
            ("read_catalog, the same with repeated headers", joined, JOINED_RATIO),
        ):
            ours = best_of(3, partial(dc.read_catalog, path))
            yield Row.within(case, n, ours, "pandas", peer, share)


def catalogs(n: int = 1_000_000) -> Iterator[Row]:
    yield from reading(n // 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "query.csv"
        usgs_like(n).to_csv(path, index=False)
        catalog = dc.read_catalog(path)
        peer = best_of(2, lambda: pd.read_csv(path, parse_dates=["time"]))
        ours = best_of(2, lambda: dc.read_catalog(path))
    yield Row.within("read_catalog, USGS CSV", n, ours, "pandas", peer, READ_RATIO)

    xy = catalog.to_crs("+proj=stere +lat_0=37.5 +lon_0=-116.3").get_coordinates().to_numpy()
    method = dc.DBSCAN(radius=500, min_size=10)
    arrays, points = best_of(3, lambda: method.fit(xy)), catalog[["rms", "geometry"]]
    for name, layer in (("longitude and latitude", points), ("a whole catalog", catalog)):
        ours = best_of(3, partial(dc.cluster, layer, method))
        met = ours.seconds - arrays.seconds <= SECONDS_A_MILLION * n / 1e6
        yield Row(f"dc.cluster, {name}", n, ours, "arrays", arrays, "0.5 s a million more", met)

    radii = np.linspace(300, 1200, 20)
    for kind in (dc.DPS, dc.DBSCAN):
        ours = best_of(1, partial(dc.sweep, points, kind(), radius=radii))
        runs = Cost(
            sum(best_of(1, partial(dc.cluster, points, kind(radius=r))).seconds for r in radii)
        )
        yield Row.within(f"sweep of 20 radii, {kind.__name__}", n, ours, "20 runs", runs, 0.5)
