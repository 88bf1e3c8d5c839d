"""Fog by the hour of the civil clock."""

from datetime import tzinfo

import numpy as np
import xarray as xr

from fogmap.calendar.clock import Zone, civil_hour, civil_zone, fixed_zone, zone_name
from fogmap.calendar.days import day_offset_of, hours_of, in_whole_days, local_days
from fogmap.geo.points import as_places, as_points
from fogmap.model.definition import FogDefinition
from fogmap.read.weather import as_weather


def daily_cycle(
    obs: xr.Dataset,
    *,
    definition: FogDefinition | None = None,
    day_offset: float | None = None,
    timezone: Zone | None = None,
) -> xr.Dataset:
    """`fog_frequency`, the share of observed hours with fog, as (hour, station).

    Hours are on the civil clock of `timezone`, by default the stations' own. `coverage` is the
    share of the dataset's days on which that hour was observed.
    """
    obs = as_weather(obs)
    definition = definition or FogDefinition()
    offset = day_offset_of(obs, day_offset)
    zone = clock_of(obs, timezone, day_offset)
    days = local_days(obs.time.values, offset)
    fog = in_whole_days(definition(obs), days, offset)
    hour = civil_hour(hours_of(days, offset), zone)
    by_hour = [fog[hour == each] for each in range(24)]
    hours = np.array([np.isfinite(each).sum(axis=0) for each in by_hour])
    fog_hours = np.array([(each == 1).sum(axis=0) for each in by_hour])
    variables = {
        "fog_frequency": fog_hours / np.where(hours, hours, np.nan),
        "fog_hours": fog_hours,
        "hours": hours,
        "coverage": hours / np.array([[max(len(each), 1)] for each in by_hour]),
    }
    return xr.Dataset(
        {name: (("hour", "station"), values) for name, values in variables.items()},
        {"hour": np.arange(24), **as_points(obs).coords},
        {"day_offset": offset, "timezone": zone_name(zone), **definition.attrs},
    )


def clock_of(obs: xr.Dataset, timezone: Zone | None, day_offset: float | None) -> tzinfo:
    """The stations' civil clock. A `day_offset` given without a zone asks for that fixed clock."""
    offset = day_offset_of(obs, day_offset)
    if timezone is None and day_offset is not None:
        return fixed_zone(offset)
    return civil_zone(timezone, as_places(obs), offset)
