"""What the stations observed, counted as a map was."""

import numpy as np
import xarray as xr

from fogmap.count.climatology import count_name
from fogmap.count.observed import in_whole_days
from fogmap.count.periods import Periods, day_offset_of, local_days
from fogmap.count.tally import mean_of_known
from fogmap.downscale.points import as_points
from fogmap.downscale.source import as_weather
from fogmap.errors import warn
from fogmap.model.calibration import by_day, daily_highest
from fogmap.model.targets import FogDefinition


def observed_like(
    maps: xr.Dataset, obs: xr.Dataset, definition: FogDefinition | None = None
) -> xr.Dataset:
    """Observed fog days or hours, on the map's clock and in the periods for which it has values."""
    name, obs = count_name(maps), as_weather(obs)
    offset = day_offset_of(obs, maps.attrs.get("day_offset"))
    days = local_days(obs.time.values, offset)
    hourly = in_whole_days((definition or FogDefinition())(obs), days, offset)
    daily = daily_highest(hourly)
    if name == "fog_hours":
        hours = np.atleast_1d(maps.attrs.get("local_hours", range(24)))
        daily = 0 * daily + len(hours) * mean_of_known(by_day(hourly)[:, hours], axis=1)
    by = next((by for by in ("season", "month") if by in maps.coords), "year")
    periods = Periods.touching(days, by)
    counts = xr.DataArray(
        periods.unstack(periods.totals(daily, days)),
        {**periods.axes, **as_points(obs, None).coords},
        (*periods.axes, "station"),
    )
    years = maps.year.values if "year" in maps.coords else maps.attrs.get("years", periods.years)
    counts = counts.reindex(year=np.atleast_1d(years))
    mapped = maps[name].notnull().any(set(maps[name].dims) - set(periods.axes))
    counts = counts.where(mapped.reset_coords(drop=True).reindex_like(counts, fill_value=False))
    if counts.isnull().all():
        warn("The stations have no complete period in common with the map, so none is drawn.")
    return counts.to_dataset(name=name)
