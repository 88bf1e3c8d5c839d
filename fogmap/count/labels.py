"""From a map's layers to the dataset that users get, which says what it is a count of."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.apply.run import ModelRun
from fogmap.calendar.periods import Periods
from fogmap.correct.intervals import Intervals
from fogmap.count.counter import APPLICABLE, COUNT, LOWER, UNCERTAINTY, UPPER
from fogmap.count.ground import with_ground
from fogmap.count.limits import Limits
from fogmap.count.meaning import meaning
from fogmap.count.plan import MapPlan
from fogmap.engine.job import Layers
from fogmap.engine.labels import Described
from fogmap.model.source import Source
from fogmap.provenance import step

APPLICABLE_ATTRS = {
    "long_name": "whether weather and terrain resemble what the stations saw",
    "flag_values": np.array([0, 1], np.float32),
    "flag_meanings": "outside inside",
}
UNCERTAINTY_ATTRS = {
    "long_name": "variance of the place's error, where 1 is that of a usual station left out",
    "units": "1",
}
INTERVAL_SCALE_ATTRS = {
    "long_name": "size of the errors, where 1 is that of the model's own fog days",
    "units": "1",
}


def labelled(plan: MapPlan, layers: Layers[da.Array] | None = None) -> xr.Dataset:
    """The planned map. Its `layers` are computed as they are asked for, unless they are given."""
    layers = layers or plan.layers()
    model, periods, frame = plan.run.model, plan.schedule.periods, plan.layout.frame
    counter = plan.counter
    name = "fog_hours" if counter.clock_hours else "fog_days"
    variables = count_variables(name, plan.limits, periods, layers)
    maps = _by_limit_and_hour(frame.dataset(variables, periods.axes), name, plan, layers)

    if counter.gives_members:
        each = da.stack([periods.unstack(layers[layer]) for layer in counter.member_layers])
        axes = {"member": np.array(model.members), **periods.axes}
        maps[f"{name}_members"] = frame.dataset({name: (each, maps[name].attrs)}, axes)[name]

    title = f"{_counted(name, plan.limits).capitalize()} by {periods.by}"
    maps = with_ground(maps, plan.run.surface)
    maps = maps.assign_attrs(title=title).assign_attrs(_provenance(plan))
    countable = plan.schedule.countable
    blended = plan.stations.periods_blended if plan.stations else np.zeros_like(countable)
    return with_what_means_need(maps, periods, countable, blended, plan.intervals)


def _by_limit_and_hour(
    maps: xr.Dataset, name: str, plan: MapPlan, layers: Layers[da.Array]
) -> xr.Dataset:
    """So far the maps hold the first limit and window alone."""
    counter, limits, hours = plan.counter, plan.limits, plan.counter.clock_hours
    axes = limits.axes | (hours.axes if hours else {})
    for kind, variable in ((COUNT, name), (LOWER, f"{name}_lower"), (UPPER, f"{name}_upper")):
        if axes and variable in maps:
            first = maps[variable]
            shape = (*map(len, axes.values()), *first.shape)
            values = layers.several(counter.layers_of(kind)).reshape(shape)
            maps[variable] = ((*axes, *first.dims), values, first.attrs)
    maps = maps.assign_coords(limits.coords | (hours.coords if hours else {}))
    if counter.intervals and counter.interval_scales != (1.0,):
        scales = np.array(
            counter.interval_scales if limits.is_a_list else counter.interval_scales[0]
        )
        maps.coords["interval_scale"] = (tuple(limits.axes), scales, INTERVAL_SCALE_ATTRS)
    return maps


def count_variables(
    name: str, limits: Limits, periods: Periods, layers: Layers[da.Array]
) -> dict[str, Described]:
    """The count, and whichever of its companions are among the layers."""
    # The unit is not "days" or "hours": xarray and others would read those back as time spans.
    counted = name.replace("_", " ")
    of_count = {"units": "1", "long_name": f"{_counted(name, limits)} in the {periods.by}"}
    described: dict[str, tuple[str, Mapping[str, object]]] = {COUNT: (name, of_count)}
    for side in (LOWER, UPPER):
        attrs = {"units": "1", "long_name": f"{side} end of the 80% interval of {counted}"}
        described[side] = f"{name}_{side}", attrs
    described[APPLICABLE] = "applicable", APPLICABLE_ATTRS
    described[UNCERTAINTY] = "place_uncertainty", UNCERTAINTY_ATTRS
    return {
        variable: (periods.unstack(layers[layer]), about)
        for layer, (variable, about) in described.items()
        if layer in layers.names
    }


def _counted(name: str, limits: Limits) -> str:
    return f"{name.replace('_', ' ')} under {limits.in_words}"


def _provenance(plan: MapPlan) -> dict[str, object]:
    run = plan.run
    schedule = plan.schedule
    clock_hours = plan.counter.clock_hours
    # Expected fog hours are the hourly probabilities added up, whatever the model's correction.
    adds_probabilities = clock_hours and plan.correction == "expected"
    verdict = run.verdict(None if adds_probabilities else plan.correction)
    return {
        "source": f"fogmap {version('fogmap')}, from {Source.of(run.weather)}",
        "model": run.model.description,
        "period": f"{schedule.days[0]} to {schedule.days[-1]}",
        "by": schedule.periods.by,
        "correction": plan.correction,
        **meaning(run.model.definition, schedule.day_offset, clock_hours, plan.limits),
        **_as_applied(plan).record(_step(plan), verdict, " ".join(_methods(plan)), plan.counts),
    }


def _as_applied(plan: MapPlan) -> ModelRun:
    """With the correction and the intervals that this map has, for its methods to tell of."""
    predictor = plan.counter.daily.predictor
    model = replace(plan.run.model, predictors=(predictor,), intervals=plan.intervals)
    return replace(plan.run, model=model)


def _step(plan: MapPlan) -> str:
    hours = plan.counter.clock_hours
    return step(
        "fog_hours" if hours else "fog_days",
        by=plan.schedule.periods.by,
        visibility=list(plan.limits.metres) if plan.limits.is_given else None,
        hours=hours and ("each" if hours.each else list(hours.hours)),
        correction=plan.correction,
    )


def _methods(plan: MapPlan) -> Iterator[str]:
    """What this map adds to the model's methods."""
    model = plan.run.model
    if plan.correction == "expected" and plan.counter.clock_hours:
        yield "Fog hours are the sum of the hourly probabilities."
    if plan.limits.other_than(model.definition.visibility):
        yield (
            "Other limits of visibility were derived from the chance of fog by a "
            "continuation-ratio model, fitted at the same stations. Skill was measured for "
            f"{model.definition.visibility:g} m."
        )
    if plan.stations and plan.stations.periods_blended.any():
        yield (
            f"The fog days observed at {len(plan.stations.sites):,} sites were blended in by "
            "kriging, in each period that they cover."
        )
        yield from plan.stations.notes


def with_what_means_need(
    maps: xr.Dataset,
    periods: Periods,
    countable: np.ndarray,
    blended: np.ndarray,
    intervals: Mapping[str, Intervals],
) -> xr.Dataset:
    """Means over years and annual sums see only the maps, and must still give an interval."""
    described = {"long_name": "whether observed counts were blended in"}
    # A coordinate, so that masking or clipping a map leaves it be.
    maps.coords["blended"] = (tuple(periods.axes), periods.unstack(blended), described)
    # Empty periods are not blended, but neither do they make a mean a mixed one.
    maps.attrs["empty_periods"] = ", ".join(np.array(periods.labels)[~countable])
    needed = {k: each.rows for k, each in intervals.items() if k.startswith((periods.by, "year"))}
    if periods.by in needed:
        maps.attrs["interval_offsets"] = json.dumps(needed)
    if swings := {key: each.swing._asdict() for key, each in intervals.items() if each.swing}:
        maps.attrs["swing"] = json.dumps(swings)
    return maps
