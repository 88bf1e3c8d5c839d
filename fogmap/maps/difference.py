"""Telling a difference of two maps from a single map.

xarray subtracts every layer and leaves no note that it did, so `a - b` has the form of a map. It
is known by what a single map cannot hold.
"""

from collections.abc import Iterable
from typing import NamedTuple

import dask
import numpy as np
import xarray as xr

from fogmap.maps.climatology import climatology, count_name

# The attribute that settles the matter: 1 on a difference, and 0 on a single map.
DIFFERENCE = "difference"
VERDICT = (
    "This is a difference between two maps. The skill measured for a single map does not hold "
    "for it, and it has no interval."
)
# Every map is made with these attributes. xarray drops those on which two maps disagree.
PROVENANCE = ("source", "model", "skill", "period", "correction")
ROUNDING = 1e-3  # In days or hours. Resampling a map can move a value this far.
# Subtracting two intervals leaves less than this share of the width that their counts call for.
NARROWED = 0.9


class Signs(NamedTuple):
    """Sums over a map's values. Those of its parts add up, so it need not be in memory at once.

    Each is a dask array until it is computed.
    """

    impossible: float  # Values that no single map has.
    foggy: float  # Counts above zero. The last three sums are over these alone.
    cancelled: float  # Counts of zero that rest on no data, or have an interval of no width.
    counts: float
    applicable: float
    interval_width: float
    due_interval_width: float


def recognised(maps: xr.Dataset) -> xr.Dataset:
    """The maps as they are or, if they are a difference, `as_difference`. Reads every value."""
    return as_difference(maps) if is_difference(maps) else maps


def is_difference(maps: xr.Dataset, parts: Iterable[Signs] | None = None) -> bool:
    """Whether one map was subtracted from another. Without `parts`, this reads every value."""
    if DIFFERENCE in maps.attrs:
        return is_marked(maps)
    if parts is None:
        parts = dask.compute(signs_of(maps))
    total = Signs(*np.array(list(parts), dtype=float).sum(axis=0))
    if total.impossible or 0 < total.cancelled == total.counts:
        return True
    # Subtraction leaves `applicable` 0 wherever the two maps agree on it.
    if "applicable" not in maps or total.applicable >= total.foggy / 2:
        return False
    # What remains is a difference with no negative value, or a map of an unfamiliar place.
    if total.due_interval_width:
        return bool(total.interval_width < NARROWED * total.due_interval_width)
    return _has_lost_provenance(maps)


def is_marked(maps: xr.Dataset) -> bool:
    """Whether the maps are already known to be a difference."""
    return bool(maps.attrs.get(DIFFERENCE))


def as_difference(maps: xr.Dataset) -> xr.Dataset:
    """The maps marked as a difference, without the layers and claims of a single map."""
    name = count_name(maps)
    meaningless = [f"{name}_lower", f"{name}_upper", "applicable", "years_used", "coverage"]
    maps = maps.drop_vars([*meaningless, "place_uncertainty"], errors="ignore")
    description = f"difference in {name.replace('_', ' ')}"
    maps = maps.assign({name: maps[name].assign_attrs(long_name=description)})
    maps = maps.assign_attrs({DIFFERENCE: 1}, title=description.capitalize(), skill=VERDICT)
    for of_a_single_map in ("interval_offsets", "methods"):  # The methods end with its skill.
        maps.attrs.pop(of_a_single_map, None)
    return maps


def signs_of(maps: xr.Dataset) -> Signs:
    """What `is_difference` goes by. The sums are lazy if the maps are."""
    name = count_name(maps)
    count = maps[name]
    foggy = count > 0
    applicable = maps.get("applicable", xr.ones_like(count))
    impossible = (count < -ROUNDING) | (applicable < -ROUNDING)
    cancelled = xr.zeros_like(foggy)
    for basis in ("years_used", "coverage", "place_uncertainty"):
        if basis in maps:
            impossible = impossible | (foggy & (maps[basis] <= 0))
            cancelled = cancelled | (maps[basis] == 0)

    width = due_width = xr.DataArray(0)
    if f"{name}_lower" in maps and f"{name}_upper" in maps:
        lower, upper = maps[f"{name}_lower"], maps[f"{name}_upper"]
        impossible = impossible | (lower < -ROUNDING) | (lower > upper + ROUNDING)
        cancelled = cancelled | ((upper == 0) & (applicable == 0))
        width = upper - lower
        due_width = _due_interval_width(maps)
    return Signs(
        impossible=impossible.sum().data,
        foggy=foggy.sum().data,
        cancelled=(cancelled & (count == 0)).sum().data,
        counts=count.count().data,
        applicable=(foggy & (applicable > 0)).sum().data,
        interval_width=width.where(foggy).sum().data,
        due_interval_width=due_width.where(foggy).sum().data,
    )


def _due_interval_width(maps: xr.Dataset) -> xr.DataArray:
    """The width of the interval that a single map with these counts has, or 0 if unknown."""
    if "interval_offsets" not in maps.attrs or "years_used" in maps:
        return xr.DataArray(0)
    name = count_name(maps)
    maps = maps.assign({name: maps[name].clip(min=0)})
    # A climatology works its interval out afresh from the counts. Here each year is its own.
    has_years = "year" in maps.dims
    maps = maps.rename(year="each_year") if has_years else maps.drop_vars("year", errors="ignore")
    maps = maps.expand_dims(year=[2000])  # Any year will do.
    if "blended" in maps.coords:
        maps = maps.assign_coords(blended=maps.blended.expand_dims("year").variable)
    afresh = climatology(maps)
    if f"{name}_lower" not in afresh:
        return xr.DataArray(0)
    width = afresh[f"{name}_upper"] - afresh[f"{name}_lower"]
    return width.rename(each_year="year") if has_years else width


def _has_lost_provenance(maps: xr.Dataset) -> bool:
    if "year" not in maps.coords and "years" not in maps.attrs:
        return True
    kept = [key in maps.attrs for key in PROVENANCE]
    return not maps.attrs or (any(kept) and not all(kept))
