"""The columns of programs that write no header."""

from __future__ import annotations

from collections.abc import Sequence

_WHEN = "year month day hour minute second"
_HYPODD = (
    "event_id latitude longitude depth offset_east offset_north offset_down error_east_m "
    f"error_north_m error_depth_m {_WHEN} magnitude"
)
_GROWCLUST = f"{_WHEN} event_id latitude longitude depth magnitude"
_QUALITY = "horizontal_error depth_error rms event_id"
# The counts of columns that each program writes, and the names of the first of them.
_LAYOUTS = (
    # hypoDD.reloc, hypoDD.loc, and the event list that ph2dt makes
    ((24,), f"{_HYPODD} num_cc_p num_cc_s num_ct_p num_ct_s rms_cc rms_ct hypodd_cluster"),
    ((18,), f"{_HYPODD} hypodd_cluster"),
    ((10,), f"date time latitude longitude depth magnitude {_QUALITY}"),
    # GrowClust's catalog and event list, and the relocated catalogs that begin as its catalog does
    ((25,), f"{_GROWCLUST} serial growclust_cluster num_branch num_pairs num_p num_s rms_p rms_s "
     "horizontal_error depth_error time_error old_latitude old_longitude old_depth"),
    ((14,), f"{_WHEN} latitude longitude depth magnitude {_QUALITY}"),
    (range(11, 40), _GROWCLUST),
    # ZMAP
    (range(9, 40), "longitude latitude year month day magnitude depth hour minute second "
     "horizontal_error depth_error magnitude_error"),
)  # fmt: skip
_RANGES = {
    "longitude": (-360, 360), "latitude": (-90, 90), "year": (-9999, 2200), "month": (0, 12),
    "day": (0, 31), "hour": (-1, 24), "minute": (-1, 60), "date": (1e7, 2.2e7),
    "event_id": (0, 1e18), "magnitude": (-1000, 10),
}  # fmt: skip
_WHOLE = ("month", "day", "hour", "minute", "date", "event_id")


def known_layout(rows: Sequence[Sequence[str]]) -> list[str] | None:
    """The names of the first layout that nearly all the values of `rows` fit."""
    count = len(rows[0])
    for counts, text in _LAYOUTS:
        names = [*text.split(), *[""] * count][:count]
        fitting = sum(all(map(_fits, names, cells)) for cells in rows) if count in counts else 0
        if fitting >= 0.9 * len(rows):
            return names
    return None


def _fits(name: str, cell: str) -> bool:
    if name not in _RANGES or cell.lower() == "nan":
        return True
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return False
    least, most = _RANGES[name]
    return least <= value <= most and (name not in _WHOLE or value.is_integer())
