"""Counts year by year: choosing years, and adding months up to seasons or years. All is lazy."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import xarray as xr

from fogmap.calendar.periods import MONTHS_IN, SEASONS, By
from fogmap.count.observed import observed_fog_days
from fogmap.errors import InputError
from fogmap.maps.climatology import COUNTS, days_in_periods, most_a_day
from fogmap.options import check_choice, listed

# A tuple of two is the first and the last year.
Years: TypeAlias = int | Iterable[int] | slice

MONTHS_OF = dict(zip(SEASONS, ([12, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]), strict=True))


def yearly_counts(ds: xr.Dataset, by: By) -> xr.Dataset:
    """Counts in the order of their years. Stations' reports are first counted `by` period."""
    if isinstance(ds, xr.Dataset) and {"station", "time"} <= set(ds.coords):
        return observed_fog_days(ds, by).assign_attrs(set_aside=ds.attrs.get("set_aside", ""))
    if not isinstance(ds, xr.Dataset) or not any(name in ds for name in COUNTS):
        raise InputError(
            "Expected a Dataset with fog_days or fog_hours: maps, counts from read_counts, or "
            "stations from read_stations."
        )
    if "year" not in ds.indexes or not ds.sizes["year"]:
        raise InputError(
            "Change is measured along the coordinate year, and these counts have no years. Pass "
            "the yearly maps, not their climatology or one year of them."
        )
    years = ds.year.values
    if years.dtype.kind not in "iuf" or (years % 1).any() or not ds.indexes["year"].is_unique:
        raise InputError("The years must be whole numbers such as 2020, each of which comes once.")
    ds = ds.assign_coords(year=ds.year.astype(int))
    return ds if ds.indexes["year"].is_monotonic_increasing else ds.sortby("year")


def chosen_years(counts: xr.Dataset, years: Years | None) -> list[int]:
    held = counts.year.values.tolist()
    if years is None:
        return held
    if isinstance(years, tuple) and len(years) == 2:
        first, last = _whole_years(years)
        if first > last:
            raise InputError(f"A pair of years is the first and then the last, not {years}.")
        asked = list(range(first, last + 1))
    elif isinstance(years, slice):
        _whole_years([end for end in (years.start, years.stop) if end is not None])
        asked = counts.year.sel(year=years).values.tolist()
    else:
        asked = sorted(set(_whole_years(years)))
    if not asked or asked[0] < held[0] or asked[-1] > held[-1] or set(asked).isdisjoint(held):
        raise InputError(
            f"years (--years) must be among {held[0]} to {held[-1]}, but {_in_words(asked)}."
        )
    return [year for year in held if year in asked]


def _whole_years(years: object) -> list[int]:
    values = listed(years)
    if not all(isinstance(value, int | float) and value % 1 == 0 for value in values):
        raise InputError(
            "years takes whole numbers: one year as 2020, the first and the last as (1960, 2023), "
            f"or a list. It got {years!r}."
        )
    return [int(value) for value in values]


def _in_words(years: list[int]) -> str:
    if not years:
        return "none of those is chosen"
    return f"is {years[0]}" if len(years) == 1 else f"runs from {years[0]} to {years[-1]}"


def most_possible(counts: xr.Dataset) -> xr.DataArray:
    """The count of each period if there were always fog: its days, or its counted hours."""
    return days_in_periods(counts.assign_attrs(by=period_of(counts))) * most_a_day(counts)


def with_every_year(counts: xr.DataArray) -> xr.DataArray:
    """With NaN for any year that is skipped."""
    years = counts.year.values
    return counts.reindex(year=np.arange(years[0], years[-1] + 1))


def period_of(counts: xr.Dataset) -> By:
    if "month" in counts.coords or "month" in counts.dims:
        return "month"
    if "season" in counts.coords or "season" in counts.dims:
        return "season"
    return counts.attrs.get("by", "year")


def added_up(counts: xr.DataArray, period: By, by: By) -> xr.DataArray:
    """Counts of a `period` as counts of a longer one, which is NaN if any of its parts is.

    December goes with the next year's winter. So a year of seasons runs from December to November.
    """
    check_choice("by", by, By)
    if by == period:
        return counts
    if MONTHS_IN[by] < MONTHS_IN[period]:
        raise InputError(f"Counts by {period} cannot be split by {by}. Count them by {by}.")
    held = set(counts[period].values.tolist()) if period in counts.indexes else set()
    if by == "year":
        if len(held) * MONTHS_IN[period] != 12:
            raise InputError(
                f"A yearly total needs every {period}. Leave out by= (--by), or keep them all."
            )
        return counts.sum(period, skipna=False)

    seasons = [season for season in SEASONS if set(MONTHS_OF[season]) <= held]
    if not seasons:
        raise InputError(
            "A season needs all three of its months. Leave out by= (--by), or keep them all."
        )
    dims = ["season" if dim == "month" else dim for dim in counts.dims]
    counts = counts.drop_vars("blended", errors="ignore")
    year_before = counts.assign_coords(year=counts.year + 1).reindex(year=counts.year)
    counts = counts.where(counts.month != 12, year_before)
    totals = [counts.sel(month=MONTHS_OF[each]).sum("month", skipna=False) for each in seasons]
    joined = xr.concat(totals, "season", coords="minimal", compat="override")
    return joined.assign_coords(season=seasons).transpose(*dims)
