"""Fog days and fog hours as the stations saw them."""

from dataclasses import replace

import numpy as np
import xarray as xr

from fogmap.calendar.clock import Zone, civil_zone
from fogmap.calendar.days import (
    HOURS_FOR_A_DAY,
    day_offset_of,
    hours_of,
    in_whole_days,
    local_days,
)
from fogmap.calendar.periods import MIN_COVERAGE, By, Periods
from fogmap.count.hours import ClockHours, Hours, daily_fog_hours
from fogmap.count.limits import Limits, Visibility
from fogmap.count.meaning import meaning
from fogmap.count.sparse_reports import LONGEST_GAP_HOURS, fog_days_of
from fogmap.errors import TooLittleData, warn
from fogmap.geo.points import as_places, as_points, station_list
from fogmap.model.definition import FogDefinition
from fogmap.place.tally import Tally
from fogmap.provenance import Provenance, step
from fogmap.read.counts import as_counts
from fogmap.read.weather import as_weather

TOO_FEW_REPORTS = "Not reporting round the clock, and so left out of the counts"
NO_FOG_DAYS = (
    f"No station reports at least every {LONGEST_GAP_HOURS} hours round the clock, so fog days "
    "cannot be counted from them. They can train a model, and that can map fog_hours."
)
NO_FOG_HOURS = (
    f"No station reports at least {HOURS_FOR_A_DAY} hours a day, so hours of fog cannot be counted "
    "from them. They can train a model, and that can map fog_hours."
)


def observed_fog_days(
    obs: xr.Dataset,
    by: By = "season",
    *,
    visibility: Visibility | None = None,
    definition: FogDefinition | None = None,
    day_offset: float | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> xr.Dataset:
    """Observed `fog_days`, with the `coverage` of each period, as (year, season, station).

    Reports that come every two to six hours are corrected for the fog that they miss.
    """
    obs = as_weather(obs)
    offset = day_offset_of(obs, day_offset)
    return _counted(obs, by, definition, visibility, offset, None, min_coverage)


def observed_fog_hours(
    obs: xr.Dataset,
    by: By = "season",
    hours: Hours | None = None,
    *,
    visibility: Visibility | None = None,
    timezone: Zone | None = None,
    day_offset: float | None = None,
    definition: FogDefinition | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> xr.Dataset:
    """Observed `fog_hours` within these hours of the civil clock, laid out like the fog days."""
    obs = as_weather(obs)
    offset = day_offset_of(obs, day_offset)
    clock_hours = ClockHours.of(hours, civil_zone(timezone, as_places(obs), offset))
    return _counted(obs, by, definition, visibility, offset, clock_hours, min_coverage)


def counted_fog_days(counts: xr.Dataset, by: By, min_coverage: float = MIN_COVERAGE) -> xr.Dataset:
    """Monthly counts added up, and laid out like the observed fog days."""
    counts = as_counts(counts)
    tally = Tally.of_counts(counts, as_places(counts))
    days = np.arange(tally.months[0], tally.months[-1] + 1, dtype="M8[D]")
    periods = Periods.counted_in(days, by, min_coverage)
    totals = periods.unstack(tally.totals(periods, min_coverage)).astype("f4")
    described = {"long_name": f"counted fog days in the {by}", "units": "1"}
    variables = {"fog_days": ((*periods.axes, "station"), totals, described)}
    attrs = counts.attrs | {"by": by}
    return xr.Dataset(variables, as_points(counts).coords, attrs).assign_coords(periods.axes)


def daily_fog(
    obs: xr.Dataset,
    days: np.ndarray,
    definition: FogDefinition,
    day_offset: float,
    hours: ClockHours | None = None,
) -> np.ndarray:
    """(day, station): its share of a fog day, or with `hours`, how many of those were fog.

    For each hour by itself, it is (day, hour, station).
    """
    fog = in_whole_days(definition(obs), days, day_offset)
    if hours is None:
        return fog_days_of(fog, days)
    daily = daily_fog_hours(fog, hours.windows_of(hours_of(days, day_offset)), np.isfinite(fog))
    return daily if hours.each else daily[:, 0]


def _counted(
    obs: xr.Dataset,
    by: By,
    definition: FogDefinition | None,
    visibility: Visibility | None,
    day_offset: float,
    hours: ClockHours | None,
    min_coverage: float,
) -> xr.Dataset:
    definition = definition or FogDefinition()
    limits = Limits.of(visibility, definition.visibility)
    days = local_days(obs.time.values, day_offset)
    by_limit = [
        daily_fog(obs, days, replace(definition, visibility=limit), day_offset, hours)
        for limit in limits.metres
    ]
    is_observed = np.isfinite(by_limit[0])
    sparse = ~is_observed.reshape(-1, is_observed.shape[-1]).any(axis=0)
    if sparse.all():
        raise TooLittleData(NO_FOG_HOURS if hours else NO_FOG_DAYS)
    if sparse.any():
        warn(f"{TOO_FEW_REPORTS}: {station_list(obs, sparse)}.")

    periods = Periods.counted_in(days, by, min_coverage)
    hour = hours.axes if hours else {}

    def by_period(values: np.ndarray) -> xr.Variable:
        unstacked = periods.unstack(values).astype("f4")
        return xr.Variable((*periods.axes, *hour, "station"), unstacked).transpose(*hour, ...)

    totals = [by_period(periods.totals(daily, days, min_coverage)) for daily in by_limit]
    for limit, total in zip(limits.metres, totals, strict=True):
        if limit > definition.visibility:
            total[..., _stops_short_of(limit, obs)] = np.nan
    counts = xr.Variable.concat(totals, "visibility") if limits.is_a_list else totals[0]
    name = "fog_days" if hours is None else "fog_hours"
    counted = f"observed {name.replace('_', ' ')} under {limits.in_words}"
    counts.attrs = {"long_name": counted, "units": "1"}
    coverage = by_period(periods.coverage(is_observed, days))
    coverage.attrs = {"long_name": "share of days observed"}
    provenance = Provenance().then(step(name, by=by), reports=obs)
    attrs: dict[str, object] = {"title": f"{counted.capitalize()} by {by}", "by": by}
    attrs |= {**meaning(definition, day_offset, hours, limits), **provenance.attrs}
    observed = xr.Dataset({name: counts, "coverage": coverage}, as_points(obs).coords, attrs)
    return observed.assign_coords(periods.axes | limits.coords | (hours.coords if hours else {}))


def _stops_short_of(limit: float, obs: xr.Dataset) -> np.ndarray:
    """A sensor that stops at 2000 m would put every humid hour under 3000 m."""
    short = (obs.visibility.max("time") < limit).values
    if short.any():
        warn(f"No reading reaches {limit:g} m, so it is not counted at {station_list(obs, short)}.")
    return short
