"""Fog days as the stations saw them."""

import numpy as np
import xarray as xr

from fogmap.count.periods import MIN_COVERAGE, Periods, day_offset_of, hours_of, local_days
from fogmap.downscale.points import as_points
from fogmap.downscale.source import as_weather
from fogmap.errors import TooLittleData, warn
from fogmap.model.calibration import HOURS_FOR_A_DAY, daily_highest
from fogmap.model.targets import FogDefinition

NOT_HOURLY = f"Reporting under {HOURS_FOR_A_DAY} hours a day, and so left out of fog-day counts"
NO_HOURLY_STATION = (
    f"No station reports at least {HOURS_FOR_A_DAY} hours a day. Rarer reports miss short fogs, "
    "so fog days cannot be counted from them; fog_hours can still be mapped."
)


def observed_fog_days(
    obs: xr.Dataset,
    by: str = "season",
    *,
    definition: FogDefinition | None = None,
    day_offset: float | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> xr.Dataset:
    """Observed `fog_days`, with the `coverage` of each period, as (year, season, station)."""
    obs = as_weather(obs)
    offset = day_offset_of(obs, day_offset)
    days = local_days(obs.time.values, offset)
    hourly = in_whole_days((definition or FogDefinition())(obs), days, offset)
    daily, sparse = daily_highest(hourly), reports_rarely(hourly)
    if sparse.all():
        raise TooLittleData(NO_HOURLY_STATION)
    if sparse.any():
        warn(f"{NOT_HOURLY}: {', '.join(map(str, obs.station.values[sparse]))}.")
    periods = Periods.counted_in(days, by, min_coverage)
    dims = (*periods.axes, "station")
    counts = periods.unstack(periods.totals(daily, days, min_coverage))
    coverage = periods.unstack(periods.coverage(np.isfinite(daily), days))
    variables = {
        "fog_days": (dims, counts.astype("f4"), {"long_name": "observed fog days", "units": "1"}),
        "coverage": (dims, coverage.astype("f4"), {"long_name": "share of days observed"}),
    }
    result = xr.Dataset(variables, as_points(obs, None).coords, {"day_offset": offset, "by": by})
    return result.assign_coords(periods.axes)


def in_whole_days(values: xr.DataArray, days: np.ndarray, day_offset: float) -> np.ndarray:
    """(hour, station) for every hour of these local days, NaN where there is no value."""
    hours = hours_of(days, day_offset).astype(values.time.dtype)
    return values.reindex(time=hours).transpose("time", "station").values.astype(np.float32)


def reports_rarely(hourly: np.ndarray) -> np.ndarray:
    """For each station of (hour, station), whether it has not one day that can be counted."""
    return np.isnan(daily_highest(hourly)).all(axis=0)
