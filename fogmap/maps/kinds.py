"""What a result holds: counts, a difference of two, their anomalies or their trend."""

import xarray as xr

from fogmap.errors import InputError
from fogmap.maps.climatology import COUNTS
from fogmap.maps.difference import is_marked

SLOPE = "slope"
ANOMALIES = tuple(f"{name}_anomaly" for name in COUNTS)
# The variables that a figure or a GIS colours by. A result has one of them.
VALUES = (SLOPE, *ANOMALIES, *COUNTS)


def value_name(maps: xr.Dataset) -> str:
    """The variable that the result is about."""
    if not has_values(maps):
        raise InputError("Expected the result of fog_days or fog_hours, or its trend or anomaly.")
    if is_trend(maps):
        return SLOPE
    return next(name for name in (*ANOMALIES, *COUNTS) if name in maps)


def has_values(ds: xr.Dataset) -> bool:
    return is_change(ds) or any(name in ds for name in COUNTS)


def is_trend(maps: xr.Dataset) -> bool:
    # A surface may have a slope too.
    return SLOPE in maps and ("significant" in maps or maps.attrs.get("quantity") in COUNTS)


def is_anomaly(maps: xr.Dataset) -> bool:
    return any(name in maps for name in ANOMALIES)


def is_change(maps: xr.Dataset) -> bool:
    return is_trend(maps) or is_anomaly(maps)


def is_signed(maps: xr.Dataset) -> bool:
    """Whether the values lie either side of zero, and so need a diverging scale."""
    return is_change(maps) or is_marked(maps)


def bound_names(maps: xr.Dataset) -> list[str]:
    """The lower and the upper end of the values' interval, or nothing if one is lacking."""
    names = [f"{value_name(maps)}_{side}" for side in ("lower", "upper")]
    return names if all(name in maps for name in names) else []
