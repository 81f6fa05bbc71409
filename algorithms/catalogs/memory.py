"""Refusing work that cannot fit in this machine's memory, before it starts."""

from __future__ import annotations

import gc
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import DensiclustError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def installed_bytes() -> float:
    """The machine's memory, or its container's if that is less; infinite if unknown."""
    limits = [math.inf]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    else:
        with suppress(ImportError):
            import psutil

            limits.append(psutil.virtual_memory().total)
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


@contextmanager
def collector_paused() -> Iterator[None]:
    """While millions of objects are made, Python's search for cycles takes most of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def require(needed_bytes: float, task: str) -> None:
    if needed_bytes > (installed := installed_bytes()):
        raise DensiclustError(
            f"{task} needs about {needed_bytes / 1e9:.3g} GB of memory and this machine has "
            f"{installed / 1e9:.3g} GB, so select fewer points, or save them as GeoParquet and use "
            "dc.cluster_parquet on Dask."
        )
