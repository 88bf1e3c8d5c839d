"""A map period by period: the mean of each season or month, and of the year."""

from collections.abc import Collection

import numpy as np
import xarray as xr

from fogmap.calendar.periods import MONTHS_IN, SEASONS
from fogmap.errors import InputError
from fogmap.maps.climatology import annual, climatology, count_name
from fogmap.maps.kinds import value_name

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
ANNUAL = "annual"
LABELS = (*SEASONS, *MONTHS, ANNUAL)
PLACE_DIMS = ("station", "y", "x", "latitude", "longitude")


def period_means(maps: xr.Dataset) -> dict[str, xr.Dataset]:
    """The mean over years for each season or month, and for the year if they fill one."""
    name = count_name(maps)
    check_dims(maps)
    maps = maps.drop_vars(f"{name}_members", errors="ignore")
    mean = climatology(maps) if "year" in maps.dims else maps
    found = periods_of(mean)
    if set(found) in (set(SEASONS), set(MONTHS)):
        found[ANNUAL] = annual(maps)
    return found


def check_dims(maps: xr.Dataset, also: Collection[str] = ()) -> None:
    """Refuse values that are empty, or that run along more than periods, places and `also`."""
    for dim, size in maps[value_name(maps)].sizes.items():
        if dim not in ("year", *MONTHS_IN, *PLACE_DIMS, *also):
            raise InputError(f"Select one value of {dim} first, as with .sel({dim}=...).")
        if size == 0:
            raise InputError(
                f"These maps are empty: no {dim} is left. A selection may have matched nothing, or "
                "two maps with none in common were subtracted. To compare years, subtract "
                "maps.sel(year=...) or their climatologies."
            )


def periods_of(maps: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each season or month by its label."""
    for by in ("season", "month"):
        if by in maps.coords:
            values = np.atleast_1d(maps[by].values).tolist()
            return {
                MONTHS[value - 1] if by == "month" else str(value): (
                    maps.isel({by: i}) if by in maps.dims else maps
                )
                for i, value in enumerate(values)
            }
    if maps.attrs.get("by", "year") != "year":
        raise InputError(
            f"These maps have lost their {maps.attrs['by']}, so their period is unknown. Select "
            "without drop=True, or set attrs['by'] = 'year' if they are yearly totals."
        )
    return {ANNUAL: maps}
