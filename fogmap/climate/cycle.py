"""Fog by the hour of the local day."""

import numpy as np
import xarray as xr

from fogmap.count.observed import in_whole_days
from fogmap.count.periods import day_offset_of, local_days
from fogmap.downscale.points import as_points
from fogmap.downscale.source import as_weather
from fogmap.model.calibration import by_day
from fogmap.model.targets import FogDefinition


def daily_cycle(
    obs: xr.Dataset, *, definition: FogDefinition | None = None, day_offset: float | None = None
) -> xr.Dataset:
    """`fog_frequency`, the share of observed hours with fog, as (hour, station) in local time.

    `coverage` is the share of the dataset's days on which that hour was observed.
    """
    obs = as_weather(obs)
    offset = day_offset_of(obs, day_offset)
    days = local_days(obs.time.values, offset)
    fog = by_day(in_whole_days((definition or FogDefinition())(obs), days, offset))
    hours, fog_hours = np.isfinite(fog).sum(axis=0), (fog == 1).sum(axis=0)
    variables = {
        "fog_frequency": fog_hours / np.where(hours, hours, np.nan),
        "fog_hours": fog_hours,
        "hours": hours,
        "coverage": hours / len(days),
    }
    return xr.Dataset(
        {name: (("hour", "station"), values) for name, values in variables.items()},
        {"hour": np.arange(24), **as_points(obs, None).coords},
        {"day_offset": offset},
    )
