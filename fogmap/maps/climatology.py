"""The mean of a map over years."""

import json
from collections.abc import Iterable

import numpy as np
import xarray as xr

from fogmap.calendar.periods import MONTHS_IN, Periods
from fogmap.checks.sampling import read_now
from fogmap.correct.intervals import Bounds, Intervals, interval_key
from fogmap.errors import InputError
from fogmap.maps.selection import are_hours_combined
from fogmap.options import listed

COUNTS = ("fog_days", "fog_hours")
LEAP_YEAR = 2020


def count_name(maps: xr.Dataset) -> str:
    """Which count these maps hold."""
    for name in COUNTS:
        if name in maps:
            return name
    raise InputError("Expected a map of fog days or fog hours, and not its trend or anything else.")


def climatology(maps: xr.Dataset, years: int | Iterable[int] | slice | None = None) -> xr.Dataset:
    """The mean over `years` (all by default) that have a count, with their number in `years_used`.

    The interval comes from the errors of means over that many years. A place is `applicable` if
    it was in most of them. `blended` is the share of those years that had stations blended in.
    """
    name = count_name(maps)
    if "year" not in maps.dims:
        raise InputError("These maps have no years to average over.")
    maps = maps.sel(year=_years(maps, years))
    counted = maps[name].notnull()
    companions = f"{name}_members", "applicable", "coverage", "place_uncertainty"
    averaged = [each for each in (name, *companions) if each in maps]
    mean = maps[averaged].mean("year", keep_attrs=True)
    linked = {k: v for k, v in maps[name].attrs.items() if k == "grid_mapping"}
    mean["years_used"] = counted.sum("year").astype("i2")
    mean.years_used.attrs = {"long_name": "number of years in the mean", **linked}
    if "applicable" in mean:
        mean["applicable"] = mean.applicable.copy(data=np.floor(mean.applicable + 0.5).data)
    mean = mean.assign_attrs(maps.attrs, years=maps.year.values.tolist())
    if "blended" in maps.coords:
        described = {"long_name": "share of the years in which observed counts were blended in"}
        share = _blended(maps).mean("year").fillna(0).assign_attrs(described)
        mean.coords["blended"] = share.variable
        if note := blending_note(maps):
            mean.attrs["blending"] = note
    return _with_interval(mean, maps, maps.attrs.get("by", ""), ["year"])


def annual(maps: xr.Dataset) -> xr.Dataset:
    """The mean for the whole year: the sum of the seasons' or months' means, if all have one."""
    name = count_name(maps)
    mean = climatology(maps) if "year" in maps.dims else maps
    within = [dim for dim in MONTHS_IN if dim != "year" and dim in mean.dims]
    if not within:
        return mean
    if mean.sizes[within[0]] * MONTHS_IN[within[0]] != 12:
        raise InputError(f"An annual total needs every {within[0]}.")
    total = mean[[each for each in (name, f"{name}_members") if each in mean]]
    total = total.sum(within, skipna=False, keep_attrs=True)
    counted = total[name].attrs.get("long_name", name.replace("_", " ")).partition(" in the ")[0]
    total[name].attrs["long_name"] = f"{counted} in the year"
    if "years_used" in mean:
        total["years_used"] = mean.years_used.min(within, keep_attrs=True)
    if "place_uncertainty" in mean:
        total["place_uncertainty"] = mean.place_uncertainty.mean(within, keep_attrs=True)
    if "applicable" in mean:
        total["applicable"] = mean.applicable.min(within, skipna=False, keep_attrs=True)
    return _with_interval(
        total.assign_attrs(by="year"), maps, "year", [*within, *{"year"} & set(maps.dims)]
    )


def days_in_periods(maps: xr.Dataset) -> xr.DataArray:
    periods = _periods(maps)
    return _by_period(periods.lengths, periods, maps)


def most_a_day(maps: xr.Dataset) -> int:
    """What one day can add to a count: itself, or those of its hours that are counted together."""
    if count_name(maps) == "fog_days" or "hour" in maps.coords:
        return 1
    return np.size(maps.attrs.get("local_hours", range(24)))


def blending_note(maps: xr.Dataset) -> str | None:
    """A sentence for maps whose years are partly blended and partly not."""
    if "year" not in maps.dims:
        return maps.attrs.get("blending")
    blended = _blended(maps)
    if not ((blended == 1).any("year") & (blended == 0).any("year")).any():
        return None
    return (
        f"These years are mixed: observed counts are blended into {int(blended.sum())} of the "
        f"{int(blended.count())} periods, and the others are the model's alone."
    )


def _blended(maps: xr.Dataset) -> xr.DataArray:
    """1 or 0 for each period that has counts, and NaN for the rest."""
    blended = maps.blended.reset_coords(drop=True)
    blended = blended.copy(data=read_now(blended)).astype(float)
    if "year" not in blended.dims:
        blended = blended.expand_dims(year=maps.year)
    if blended.all() or not blended.any():
        return blended
    counts = maps[count_name(maps)]
    if not counts.chunks or "empty_periods" not in maps.attrs:
        return blended.where(counts.notnull().any(set(counts.dims) - set(blended.dims)).compute())
    # A lazy map lists its empty periods, so that it need not be computed to find them.
    periods = _periods(maps)
    is_empty = np.isin(periods.labels, maps.attrs["empty_periods"].split(", "))
    return blended.where(~_by_period(is_empty, periods, maps))


def _periods(maps: xr.Dataset) -> Periods:
    """All the periods of the maps' years."""
    years = maps.year.values if "year" in maps.coords else maps.attrs.get("years", LEAP_YEAR)
    return Periods(maps.attrs.get("by", "year"), np.arange(np.min(years), np.max(years) + 1))


def _by_period(values: np.ndarray, periods: Periods, maps: xr.Dataset) -> xr.DataArray:
    """A value for each of `periods`, at those that the maps hold."""
    labelled = xr.DataArray(periods.unstack(values), periods.axes, list(periods.axes))
    held = {dim: maps[dim].values for dim in periods.axes if dim in maps.coords}
    return labelled.sel(held, drop=True).max(set(periods.axes) - set(held))


def _most(maps: xr.Dataset, over: list[str]) -> xr.DataArray:
    """The highest that a mean over years, or a sum of such means, can be."""
    name, lengths = count_name(maps), days_in_periods(maps) * most_a_day(maps)
    if "year" in over:
        lengths = lengths.where(maps[name].notnull()).mean("year")
    return lengths.sum(set(over) - {"year"})


def _with_interval(mean: xr.Dataset, maps: xr.Dataset, by: str, over: list[str]) -> xr.Dataset:
    """Add the bounds for a mean of `maps`. They are the blended ones if all its parts were."""
    name = count_name(maps)
    offsets = json.loads(maps.attrs.get("interval_offsets", "{}"))
    if by not in offsets or f"{name}_lower" not in maps or are_hours_combined(maps):
        return mean
    plain = Intervals.of_rows(offsets[by])
    blended = Intervals.of_rows(offsets.get(interval_key(by, blended=True), offsets[by]))

    def bounds_of(
        count: np.ndarray,
        years: np.ndarray,
        most: np.ndarray,
        uncertainty: np.ndarray,
        scale: np.ndarray,
        all_blended: np.ndarray,
    ) -> Bounds:
        if_blended = blended.bounds(count, years, most, uncertainty, scale)
        if_not = plain.bounds(count, years, most, uncertainty, scale)
        return Bounds(*np.where(all_blended, if_blended, if_not))

    bounds = xr.apply_ufunc(
        bounds_of,
        mean[name],
        mean.get("years_used", xr.ones_like(mean[name])),
        _most(maps, over),
        mean.get("place_uncertainty", xr.ones_like(mean[name])).fillna(1),
        maps.get("interval_scale", 1.0),
        ((maps.get("blended", 0) == 1) | maps[name].isnull()).all(over),
        output_core_dims=[[], []],
        dask="parallelized",
        output_dtypes=["f4", "f4"],
    )
    for side, bound in zip((f"{name}_lower", f"{name}_upper"), bounds, strict=True):
        mean[side] = (bound.dims, bound.data, maps[side].attrs)
    return mean


def _years(maps: xr.Dataset, years: int | Iterable[int] | slice | None) -> list[int]:
    held = maps.year.values.tolist()
    if years is None or isinstance(years, slice):
        chosen = maps.year.sel(year=years or slice(None)).values.tolist()
    else:
        chosen = listed(years)
    if not chosen or not set(chosen) <= set(held):
        raise InputError(f"years must be among {held[0]} to {held[-1]}, but are {years}.")
    return chosen
