"""GeoParquet to GeoParquet on a local Dask cluster of two workers with 1.5 GB each."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import densiclust as dc

from .inputs import SIDE_M, catalog_like
from .rows import Cost, Row, best_of, forget_peak, peak_megabytes

PART = 10**6


def _save(number: int, folder: Path) -> None:
    """A million catalog-like points on a square of their own."""
    import geopandas as gpd

    xy = catalog_like(PART, seed=number)[0] + [number % 10 * SIDE_M, number // 10 * SIDE_M]
    frame = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*xy.T))
    frame.to_parquet(folder / f"{number:03}.parquet", geometry_encoding="geoarrow")


def dask(points: int = 10**8) -> Iterator[Row]:
    """Memory is the peak of the largest process."""
    from distributed import Client

    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.5GB"}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with tempfile.TemporaryDirectory() as scratch, Client(**limits, **local) as client:
        folder = Path(scratch)
        (folder / "in").mkdir()
        client.gather(client.map(_save, range(points // PART), folder=folder / "in"))
        client.restart()
        model = dc.DBSCAN(radius=500, min_size=10)
        forget_peak()  # which other sections have raised
        taken = best_of(1, lambda: dc.cluster_parquet(folder / "in", folder / "out", model))
        peak = max(peak_megabytes(), *client.run(peak_megabytes).values())
    ours = Cost(taken.seconds, peak)
    yield Row("DBSCAN, radius given, on Dask", points, ours, target="1,500 MB", met=peak <= 1500)
