"""Plan a map: everything about it but its values."""

from collections.abc import Mapping
from dataclasses import dataclass

import dask.array as da
import xarray as xr

from fogmap.apply.classifier import ModelLike
from fogmap.apply.run import ModelRun
from fogmap.calendar.clock import Zone, civil_zone
from fogmap.calendar.days import day_offset_of
from fogmap.calendar.periods import MIN_COVERAGE, By
from fogmap.correct.correction import CorrectionMethod
from fogmap.correct.intervals import Intervals, interval_key
from fogmap.count.counter import FogCounter
from fogmap.count.daily import DailyFog
from fogmap.count.hours import ClockHours, Hours
from fogmap.count.limits import Limits, Visibility
from fogmap.count.observed import NO_FOG_DAYS
from fogmap.count.schedule import Schedule
from fogmap.count.stations import StationCounts
from fogmap.engine.graph import run_job
from fogmap.engine.job import Layers
from fogmap.engine.layout import Layout
from fogmap.errors import InputError, ModelError, TooLittleData
from fogmap.model.model import Model
from fogmap.options import check_choice, refuse_unused
from fogmap.overrule import how_to_skip, is_on
from fogmap.read.points import PointsOrFile
from fogmap.surface.dataset import Terrain


@dataclass(frozen=True)
class MapPlan:
    run: ModelRun
    layout: Layout  # The run's, with the weather delayed by the model's lead.
    schedule: Schedule
    limits: Limits
    counter: FogCounter
    correction: CorrectionMethod
    stations: StationCounts | None
    counts: xr.Dataset | None  # As they were given.

    @property
    def intervals(self) -> Mapping[str, Intervals]:
        """All the model's, for means and sums too, if they hold for this map."""
        return self.run.model.intervals if self.counter.intervals else {}

    def layers(self) -> Layers[da.Array]:
        """The counter's layers, as (period, *places). Lazy."""
        spans = self.schedule.spans
        blends = self.stations.blends(self.counter, spans) if self.stations else None
        return run_job(self.counter, self.layout, spans, "count", shared=blends)


def plan_map(
    ds: xr.Dataset,
    model: ModelLike,
    *,
    dem: Terrain | None,
    at: PointsOrFile | None = None,
    by: By = "season",
    correction: CorrectionMethod | None = None,
    stations: xr.Dataset | None = None,
    counts: xr.Dataset | None = None,
    members: bool = False,
    hours: Hours | None = None,
    visibility: Visibility | None = None,
    timezone: Zone | None = None,
    day_offset: float | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> MapPlan:
    """Of fog days, or with `hours`, of fog hours. The options are those of these two functions."""
    counts_days = hours is None
    if counts_days:
        refuse_unused("Only fog hours go by the civil clock", timezone=timezone)
    is_blended = stations is not None or counts is not None

    run = ModelRun.prepare(ds, model, dem=dem, at=at, obs=stations, large_blocks=True)
    model = run.model
    own_limit = model.definition.visibility
    limits = Limits.of(visibility, own_limit)
    other_limits = limits.other_than(own_limit)
    is_own_count = counts_days and not other_limits
    correction = correction or (model.correction if is_own_count else "expected")
    _check_can_count(run, correction, needs_days=counts_days or is_blended)
    _check_limits(limits, model, correction, members=members)
    (predictor,) = model.predictors
    layout = run.layout.delayed(predictor.lead)

    day_offset = day_offset_of(run.weather, model.day_offset if day_offset is None else day_offset)
    clock_hours = None
    if not counts_days:
        clock_hours = ClockHours.of(hours, civil_zone(timezone, run.places, day_offset))
    schedule = Schedule.of(
        layout.weather.time.values,
        run.feature_set,
        by=by,
        day_offset=day_offset,
        seasons=model.seasons,
        min_coverage=min_coverage,
    )

    # Errors were measured with the model's own correction, and hold for no other.
    scales = (1.0,) if is_own_count else _interval_scales(model, limits, clock_hours)
    measured = model.intervals if scales and correction == model.correction else {}
    intervals = measured.get(interval_key(by, blended=False))
    ladder = model.ladder if other_limits else None
    counter = FogCounter(
        daily=DailyFog(predictor.using(correction), clock_hours, tuple(other_limits), ladder),
        feature_set=run.feature_set,
        day_offset=day_offset,
        min_coverage=min_coverage,
        given_limits=tuple([own_limit, *other_limits].index(limit) for limit in limits.metres),
        intervals=intervals,
        blended_intervals=measured.get(interval_key(by, blended=True), intervals),
        interval_scales=scales,
        applicability=model.applicability,
        gives_members=members,
    )
    observed = StationCounts.of(run, counts, schedule, min_coverage) if is_blended else None
    return MapPlan(run, layout, schedule, limits, counter, correction, observed, counts)


def _check_can_count(run: ModelRun, correction: CorrectionMethod, *, needs_days: bool) -> None:
    check_choice("correction", correction, CorrectionMethod)
    model = run.model
    if len(model.predictors) > 1:
        raise ModelError("Counting needs a model of one lead time, but this one has several.")
    if not model.target.foggy:
        raise ModelError(f"None of the model's classes is fog: {model.target.categories}.")
    if correction == "none":
        return
    remedy = "Run ds.fog.calibrate(model, obs) first."
    if model.source is None:
        raise ModelError(f"{run.why_uncalibrated} {remedy}")
    if run.other_source and is_on("source"):
        raise ModelError(
            f"{run.other_source} Its counts would be believable and biased. {remedy} "
            f"{how_to_skip('source')}"
        )
    if not model.has_hourly_calibration:
        raise ModelError(f"The model's stations showed no fog to calibrate it with. {remedy}")
    if needs_days and not model.has_daily_calibration:
        raise TooLittleData(NO_FOG_DAYS)


def _check_limits(
    limits: Limits, model: Model, correction: CorrectionMethod, *, members: bool
) -> None:
    limits.check_known_to(model)
    if correction != "expected" and limits.other_than(model.definition.visibility):
        raise InputError(
            f"The correction '{correction}' counts only the model's own fog. Other limits of "
            "visibility add up chances: leave the correction out."
        )
    if members and limits.is_a_list:
        raise InputError("The members of an ensemble are mapped for one limit of visibility.")


def _interval_scales(model: Model, limits: Limits, hours: ClockHours | None) -> tuple[float, ...]:
    """For each limit, or none if they were not measured."""
    if model.interval_scales is None:
        return ()
    hours_a_day = hours.hours_in_a_window if hours else None
    return tuple(model.interval_scales.of(limit, hours_a_day) for limit in limits.metres)
