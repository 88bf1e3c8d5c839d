"""Fog days and fog hours by period, lazily."""

from collections.abc import Iterable
from typing import Any

import xarray as xr

from fogmap.count import observed
from fogmap.count.periods import (
    MIN_COVERAGE,
)
from fogmap.count.plan import Count
from fogmap.errors import InputError
from fogmap.options import check_names


def fog_days(
    ds: xr.Dataset,
    model: Any = None,
    dem: xr.DataArray | None = None,
    at: Any = None,
    by: str = "season",
    correction: str | None = None,
    stations: xr.Dataset | None = None,
    *,
    members: bool = False,
    min_coverage: float = MIN_COVERAGE,
    **of_observations: Any,
) -> xr.Dataset:
    """Fog days by season, month or year, on the DEM's grid, at points, or where the weather is.

    Lazy. Beside `fog_days` come an 80% interval (`fog_days_lower`, `fog_days_upper`) and
    `applicable`, which is 0 where weather or terrain are unlike anything the stations saw.
    `correction` is "expected", "threshold" or "none"; `stations` blends in observed counts;
    `members=True` adds each ensemble member's map. A period with under `min_coverage` of its
    days is NaN.

    On stations and with no model, these are the observed counts, for which `definition` and
    `day_offset` can be given.
    """
    if model is None and "station" in ds.coords:
        check_names(of_observations, ["definition", "day_offset"])
        return observed.observed_fog_days(ds, by, min_coverage=min_coverage, **of_observations)
    if of_observations:
        raise InputError(f"{', '.join(of_observations)}: no such option with a model.")
    plan = Count.plan(ds, model, dem, at, by, correction, stations, members, min_coverage)
    return plan.labelled(plan.values())


def fog_hours(
    ds: xr.Dataset,
    model: Any,
    dem: xr.DataArray | None = None,
    at: Any = None,
    by: str = "season",
    hours: Iterable[int] | None = None,
    *,
    correction: str = "expected",
    min_coverage: float = MIN_COVERAGE,
) -> xr.Dataset:
    """Expected hours of fog in each period, within the local `hours` if given: `range(6, 10)`."""
    every = range(24) if hours is None else hours
    plan = Count.plan(ds, model, dem, at, by, correction, None, False, min_coverage, every)
    return plan.labelled(plan.values())
