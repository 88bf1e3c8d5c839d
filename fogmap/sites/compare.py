"""Count the fog at each site, and put the comparison together."""

import warnings

import xarray as xr

from fogmap import progress
from fogmap.apply.classifier import ModelLike
from fogmap.calendar.clock import Zone
from fogmap.count.fog import fog_days, fog_hours
from fogmap.count.hours import Hours
from fogmap.count.limits import Visibility
from fogmap.errors import FogmapWarning, InputError, TooLittleData
from fogmap.maps.frequency import percent_of_hours
from fogmap.maps.selection import by_limit
from fogmap.model.model import Model
from fogmap.provenance import about, after_step, step
from fogmap.read.points import PointsOrFile, read_points
from fogmap.sites import tables
from fogmap.sites.comparison import SiteComparison
from fogmap.sites.findings import findings, measure_of
from fogmap.surface.dataset import Terrain

MOST_SITES = 5000
# A site so far above every station with reports, or so much foggier, has fog of another kind.
METRES_ABOVE = 300
TIMES_FOGGIER = 2


def compare_sites(
    ds: xr.Dataset,
    model: ModelLike,
    at: PointsOrFile,
    dem: Terrain | None = None,
    *,
    visibility: Visibility | None = None,
    hours: Hours | None = None,
    timezone: Zone | None = None,
    stations: xr.Dataset | None = None,
    counts: xr.Dataset | None = None,
) -> SiteComparison:
    """Rank some places by their fog, say when it forms and clears, and whether they truly differ.

    Parameters
    ----------
    ds
        The weather. The comparison is of the mean over its years.
    model
        From `fit` or `load_model`.
    at
        The sites: a table or vector file of points, a DataFrame or stations.
    dem
        A surface from `open_surface`, or plain terrain.
    visibility
        One limit in metres or several. Sites are ranked by their hours under the first.
    hours
        The hours of the clock that matter, such as an airport's `range(6, 23)`. By default, all.
    timezone
        That of the clock. By default, the one that most of the sites lie in.
    stations, counts
        Observations to blend in, as in `fog_days`.

    Examples
    --------
    >>> comparison = ds.fog.compare_sites(model, "airfields.csv", dem, visibility=[550, 1000])
    >>> comparison.save("airfields.xlsx")
    >>> comparison.save("airfields.html")
    """
    points = read_points(at)
    if points.sizes["station"] > MOST_SITES:
        raise InputError(
            f"At most {MOST_SITES:,} sites are compared at once, but there are "
            f"{points.sizes['station']:,}. For so many, make a map."
        )
    if isinstance(hours, str):
        raise InputError("hours are those that count toward the ranking, such as 6 to 22.")

    def hours_of_fog(hours: Hours | None) -> xr.Dataset:
        return fog_hours(
            ds, model, dem, points, "month", hours,
            visibility=visibility, timezone=timezone, stations=stations, counts=counts,
        )  # fmt: skip

    in_window = hours_of_fog(hours)
    assert isinstance(model, Model)  # Any other is uncalibrated, and has just been refused.
    with warnings.catch_warnings(action="ignore", category=FogmapWarning):  # Once is enough.
        lazy = [in_window, hours_of_fog("each").drop_vars(tables.HOUR_BOUNDS, errors="ignore")]
        if model.has_daily_calibration:
            lazy.append(
                fog_days(
                    ds, model, dem, points, "month", "expected", stations,
                    visibility=visibility, counts=counts,
                )
            )  # fmt: skip
    in_window, hourly, *days = progress.compute(*lazy, label="Fog at the sites")
    if in_window.fog_hours.isnull().all():
        raise TooLittleData(
            "No site has a whole month of weather. They may lie outside it, or have longitude "
            "and latitude swapped."
        )

    counted = {
        f"{name}{suffix}": of_a_limit
        for name, result in zip(("fog_hours", "fog_days"), (in_window, *days), strict=False)
        for suffix, of_a_limit in by_limit(result).items()
    }
    ranked_by, ranked = next(iter(counted.items()))
    cycles = by_limit(hourly)
    cycle = next(iter(cycles.values()))
    has_usual_hours = _is_like_a_reporting_station(cycle, model)
    cycle = cycle.assign(fog_hours=cycle.fog_hours.where(has_usual_hours))
    ranking = tables.ranking(counted, cycle, has_usual_hours.values)
    differences = tables.differences(ranking, ranked_by)
    in_order = ranking.station.to_numpy()
    return SiteComparison(
        findings=tuple(findings(ranking, differences, ranked_by, ranked)),
        ranking=ranking,
        differences=differences,
        by_month=tables.by_month(counted, cycle, in_order),
        by_month_and_hour=tables.by_month_and_hour(cycles, in_order),
        hourly=hourly.sel(station=in_order),
        ranked_by=ranked_by,
        measure=measure_of(ranked),
        about=about(after_step(in_window, step("compare_sites")).attrs),
    )


def _is_like_a_reporting_station(cycle: xr.Dataset, model: Model) -> xr.DataArray:
    """Counts of days tell that a summit is foggy, but only reports tell at which hours."""
    assert model.stations is not None
    stations = model.stations
    foggiest = 100 * (stations.fog_hours / stations.hours).max()
    if ladder := model.ladder:
        limit = cycle.attrs["fog_visibility"]
        foggiest *= ladder.hours_seen_under(limit) / ladder.hours_seen_under(ladder.own_limit)
    percent = percent_of_hours(cycle).mean(["month", "hour"])
    is_far_above = cycle.elevation > stations.elevation.max() + METRES_ABOVE
    return ~(is_far_above | (percent > TIMES_FOGGIER * foggiest))
