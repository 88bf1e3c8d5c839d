"""The mean of a map over years."""

import json
from collections.abc import Iterable

import numpy as np
import xarray as xr

from fogmap.errors import InputError
from fogmap.model.intervals import Intervals
from fogmap.options import listed

COUNTS = ("fog_days", "fog_hours")


def count_name(maps: xr.Dataset) -> str:
    """Which count these maps hold."""
    for name in COUNTS:
        if name in maps:
            return name
    raise InputError("Expected the result of fog_days or fog_hours.")


def climatology(maps: xr.Dataset, years: int | Iterable[int] | slice | None = None) -> xr.Dataset:
    """The mean over `years` (all by default) that have a count, with their number in `years_used`.

    The interval comes from the errors of means over that many years. A place is `applicable` if
    it was in most of them.
    """
    name = count_name(maps)
    if "year" not in maps.dims:
        raise InputError("These maps have no years to average over.")
    maps = maps.sel(year=_years(maps, years))
    counted = maps[name].notnull()
    averaged = [
        each for each in (name, f"{name}_members", "applicable", "coverage") if each in maps
    ]
    mean = maps[averaged].mean("year", keep_attrs=True)
    linked = {k: v for k, v in maps[name].attrs.items() if k == "grid_mapping"}
    mean["years_used"] = counted.sum("year").astype("i2")
    mean.years_used.attrs = {"long_name": "number of years in the mean", **linked}
    if "applicable" in mean:
        mean["applicable"] = mean.applicable.copy(data=np.floor(mean.applicable + 0.5).data)
    if f"{name}_lower" in maps and "interval_offsets" in maps.attrs:
        plain, blended = map(Intervals, json.loads(maps.attrs["interval_offsets"]))
        all_blended = (maps.get("blended", False) | ~counted).all("year")
        bounds = xr.apply_ufunc(
            lambda count, used, use_blended: tuple(
                np.where(use_blended, blended.bounds(count, used), plain.bounds(count, used))
            ),
            mean[name],
            mean.years_used,
            all_blended,
            output_core_dims=[[], []],
            dask="parallelized",
            output_dtypes=["f4", "f4"],
        )
        for side, bound in zip(("lower", "upper"), bounds, strict=True):
            mean[f"{name}_{side}"] = bound.drop_attrs(deep=False).assign_attrs(
                maps[f"{name}_{side}"].attrs
            )
    return mean.assign_attrs(maps.attrs, years=maps.year.values.tolist())


def _years(maps: xr.Dataset, years: int | Iterable[int] | slice | None) -> list[int]:
    held = maps.year.values.tolist()
    if years is None or isinstance(years, slice):
        chosen = maps.year.sel(year=years or slice(None)).values.tolist()
    else:
        chosen = listed(years)
    if not chosen or not set(chosen) <= set(held):
        raise InputError(f"years must be among {held[0]} to {held[-1]}, but are {years}.")
    return chosen
