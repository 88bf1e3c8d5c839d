"""What the stations observed, counted as a map was."""

import numpy as np
import xarray as xr

from fogmap.calendar.clock import fixed_zone, parse_zone
from fogmap.calendar.days import day_offset_of, local_days
from fogmap.calendar.periods import By, Periods
from fogmap.checks.counts import counted_visibility
from fogmap.count.hours import ClockHours
from fogmap.count.observed import counted_fog_days, daily_fog
from fogmap.errors import InputError, warn
from fogmap.geo.points import as_points
from fogmap.maps.climatology import count_name
from fogmap.maps.selection import as_selected
from fogmap.model.definition import FogDefinition
from fogmap.read.counts import is_counts
from fogmap.read.weather import as_weather


def observed_like(
    maps: xr.Dataset, obs: xr.Dataset, definition: FogDefinition | None = None
) -> xr.Dataset:
    """Observed fog by the map's definition and clock, in the periods for which it has values.

    `obs` are reports or counts. `definition` is for maps that record none.
    """
    maps = as_selected(maps)
    name = count_name(maps)
    by: By = "season" if "season" in maps.coords else "month" if "month" in maps.coords else "year"
    if not is_counts(obs):
        counts = _from_reports(maps, as_weather(obs), by, definition)
    elif name == "fog_days":
        counts = counted_fog_days(obs, by).fog_days
    else:
        raise InputError("Counts of fog days do not belong on a map of fog hours.")
    years = maps.year.values if "year" in maps.coords else maps.attrs.get("years", counts.year)
    counts = counts.reindex(year=np.atleast_1d(years))
    mapped = maps[name].notnull().any(set(maps[name].dims) - set(counts.dims[:-1]))
    counts = counts.where(mapped.reset_coords(drop=True).reindex_like(counts, fill_value=False))
    if is_counts(obs) and not counts_fit(obs, maps):
        warn(
            f"The counts are of fog under {counted_visibility(obs):g} m and the map is not, so "
            "they are not drawn."
        )
        counts = xr.full_like(counts, np.nan)
    elif counts.isnull().all():
        warn("The stations have no complete period in common with the map, so none is drawn.")
    return counts.to_dataset(name=name)


def counts_fit(counts: xr.Dataset, maps: xr.Dataset) -> bool:
    """Whether counts of fog days are of the map's limit of visibility, if that is known."""
    counted = counted_visibility(counts)
    return maps.attrs.get("fog_visibility", counted) == counted


def _from_reports(
    maps: xr.Dataset, obs: xr.Dataset, by: By, definition: FogDefinition | None
) -> xr.DataArray:
    recorded = FogDefinition.recorded_in(maps.attrs)
    if recorded and definition and recorded != definition:
        raise InputError(f"The map has a definition of fog of its own: {recorded.in_words}")
    offset = day_offset_of(obs, maps.attrs.get("day_offset"))
    hours = None
    if count_name(maps) == "fog_hours":
        zone = parse_zone(maps.attrs.get("timezone", fixed_zone(offset)))
        hours = ClockHours.of(maps.attrs.get("local_hours"), zone)
    days = local_days(obs.time.values, offset)
    daily = daily_fog(obs, days, recorded or definition or FogDefinition(), offset, hours)
    periods = Periods.touching(days, by)
    return xr.DataArray(
        periods.unstack(periods.totals(daily, days)),
        {**periods.axes, **as_points(obs).coords},
        (*periods.axes, "station"),
    )
