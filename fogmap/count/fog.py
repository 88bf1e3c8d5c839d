"""Fog days and fog hours by period, lazily."""

import xarray as xr

from fogmap.apply.classifier import ModelLike
from fogmap.calendar.clock import Zone
from fogmap.calendar.periods import MIN_COVERAGE, By
from fogmap.correct.correction import CorrectionMethod
from fogmap.count.hours import Hours
from fogmap.count.labels import labelled
from fogmap.count.limits import Visibility
from fogmap.count.observed import counted_fog_days, observed_fog_days, observed_fog_hours
from fogmap.count.plan import plan_map
from fogmap.errors import ModelError
from fogmap.model.definition import FogDefinition
from fogmap.options import refuse_unused
from fogmap.read.counts import is_counts
from fogmap.read.points import PointsOrFile
from fogmap.surface.dataset import Terrain

WITHOUT_A_MODEL = "The stations' own counts need no model"
WITH_A_MODEL = "A model counts the fog that it was trained on"


def fog_days(
    ds: xr.Dataset,
    model: ModelLike | None = None,
    dem: Terrain | None = None,
    at: PointsOrFile | None = None,
    by: By = "season",
    correction: CorrectionMethod | None = None,
    stations: xr.Dataset | None = None,
    *,
    visibility: Visibility | None = None,
    counts: xr.Dataset | None = None,
    members: bool = False,
    min_coverage: float = MIN_COVERAGE,
    definition: FogDefinition | None = None,
    day_offset: float | None = None,
) -> xr.Dataset:
    """Fog days by season, month or year, on the DEM's grid, at points, or where the weather is.

    Lazy. Beside `fog_days` come an 80% interval (`fog_days_lower`, `fog_days_upper`) and
    `applicable`, which is 0 where weather or terrain are unlike anything the stations saw.
    `correction` is the model's by default; `stations` and `counts` blend in what was particular to
    each period; `members=True` adds each ensemble member's map. A period with under `min_coverage`
    of its days is NaN. Days begin at `day_offset` hours from UTC, by default those of the place.

    `visibility` is a limit in metres, from 100 to 5000, in place of the model's own. A list of
    them, such as `[200, 550, 1000]`, adds a dimension `visibility`.

    On stations and with no model, these are the observed counts, by any `definition` of fog.
    """
    if model is None:
        _check_are_stations(ds)
        refuse_unused(
            WITHOUT_A_MODEL,
            dem=dem,
            at=at,
            correction=correction,
            stations=stations,
            counts=counts,
            members=members or None,
        )
        if is_counts(ds):
            refuse_unused(
                "These days are counted already",
                visibility=visibility,
                definition=definition,
                day_offset=day_offset,
            )
            return counted_fog_days(ds, by, min_coverage)
        return observed_fog_days(
            ds,
            by,
            visibility=visibility,
            definition=definition,
            day_offset=day_offset,
            min_coverage=min_coverage,
        )
    refuse_unused(WITH_A_MODEL, definition=definition)
    plan = plan_map(
        ds,
        model,
        dem=dem,
        at=at,
        by=by,
        correction=correction,
        stations=stations,
        counts=counts,
        members=members,
        visibility=visibility,
        day_offset=day_offset,
        min_coverage=min_coverage,
    )
    return labelled(plan)


def fog_hours(
    ds: xr.Dataset,
    model: ModelLike | None = None,
    dem: Terrain | None = None,
    at: PointsOrFile | None = None,
    by: By = "season",
    hours: Hours | None = None,
    *,
    visibility: Visibility | None = None,
    timezone: Zone | None = None,
    stations: xr.Dataset | None = None,
    counts: xr.Dataset | None = None,
    correction: CorrectionMethod | None = None,
    min_coverage: float = MIN_COVERAGE,
    definition: FogDefinition | None = None,
    day_offset: float | None = None,
) -> xr.Dataset:
    """Expected hours of fog in each period, within `hours` if given: `range(6, 10)`.

    `hours` are on the civil clock, with summer time. Its zone is `timezone`, such as
    "Europe/Amsterdam" or "UTC+1", or else the one that most of the map lies in. `hours="each"`
    counts every hour by itself, along a dimension `hour`. With `by="month"`, that is the fog by
    month and time of day.

    The interval, `visibility` and the other options are as in `fog_days`. With `stations` or
    `counts`, each period's hours rise or fall as its fog days do when those are blended in.

    On stations and with no model, these are the observed hours, by any `definition` of fog.
    """
    if model is None:
        _check_are_stations(ds)
        refuse_unused(
            WITHOUT_A_MODEL, dem=dem, at=at, correction=correction, stations=stations, counts=counts
        )
        return observed_fog_hours(
            ds,
            by,
            hours,
            visibility=visibility,
            timezone=timezone,
            day_offset=day_offset,
            definition=definition,
            min_coverage=min_coverage,
        )
    refuse_unused(WITH_A_MODEL, definition=definition)
    plan = plan_map(
        ds,
        model,
        dem=dem,
        at=at,
        by=by,
        correction=correction,
        stations=stations,
        counts=counts,
        hours=range(24) if hours is None else hours,
        visibility=visibility,
        timezone=timezone,
        day_offset=day_offset,
        min_coverage=min_coverage,
    )
    return labelled(plan)


def _check_are_stations(ds: xr.Dataset) -> None:
    if "station" not in ds.coords:
        raise ModelError("A cube has no fog of its own. Pass a fogmap model, from ds.fog.fit(obs).")
