"""From a map's layers to the dataset that users get, which says what it is a count of."""

import json
from collections.abc import Mapping
from importlib.metadata import version

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.calendar.periods import Periods
from fogmap.correct.intervals import Intervals
from fogmap.count.counter import APPLICABLE, COUNT, LOWER, UNCERTAINTY, UPPER
from fogmap.count.ground import with_ground
from fogmap.count.meaning import meaning
from fogmap.count.plan import MapPlan
from fogmap.engine.job import Layers
from fogmap.engine.labels import Described
from fogmap.model.source import Source

APPLICABLE_ATTRS = {
    "long_name": "whether weather and terrain resemble what the stations saw",
    "flag_values": np.array([0, 1], np.float32),
    "flag_meanings": "outside inside",
}
UNCERTAINTY_ATTRS = {
    "long_name": "variance of the place's error, where 1 is that of a usual station left out",
    "units": "1",
}


def labelled(plan: MapPlan, layers: Layers[da.Array] | None = None) -> xr.Dataset:
    """The planned map. Its `layers` are computed as they are asked for, unless they are given."""
    layers = layers or plan.layers()
    model, periods, frame = plan.run.model, plan.schedule.periods, plan.layout.frame
    counts_days = plan.counter.clock_hours is None
    name = "fog_days" if counts_days else "fog_hours"
    visibility = model.definition.visibility
    maps = frame.dataset(count_variables(name, visibility, periods, layers), periods.axes)

    if plan.counter.gives_members:
        each = da.stack([periods.unstack(layers[layer]) for layer in plan.counter.member_layers])
        axes = {"member": np.array(model.members), **periods.axes}
        maps[f"{name}_members"] = frame.dataset({name: (each, maps[name].attrs)}, axes)[name]

    title = f"{_counted(name, visibility).capitalize()} by {periods.by}"
    maps = with_ground(maps, plan.run.surface)
    maps = maps.assign_attrs(title=title).assign_attrs(_provenance(plan))
    if not (counts_days or plan.stations):
        return maps
    countable = plan.schedule.countable
    blended = plan.stations.periods_blended if plan.stations else np.zeros_like(countable)
    intervals = model.intervals if plan.counter.intervals else {}
    return with_what_means_need(maps, periods, countable, blended, intervals)


def count_variables(
    name: str, visibility: float, periods: Periods, layers: Layers[da.Array]
) -> dict[str, Described]:
    """The count, and whichever of its companions are among the layers."""
    # The unit is not "days" or "hours": xarray and others would read those back as time spans.
    of_count = {"units": "1", "long_name": f"{_counted(name, visibility)} in the {periods.by}"}
    described: dict[str, tuple[str, Mapping[str, object]]] = {COUNT: (name, of_count)}
    for side in (LOWER, UPPER):
        attrs = {"units": "1", "long_name": f"{side} end of the 80% interval of fog days"}
        described[side] = f"{name}_{side}", attrs
    described[APPLICABLE] = "applicable", APPLICABLE_ATTRS
    described[UNCERTAINTY] = "place_uncertainty", UNCERTAINTY_ATTRS
    return {
        variable: (periods.unstack(layers[layer]), about)
        for layer, (variable, about) in described.items()
        if layer in layers.names
    }


def _counted(name: str, visibility: float) -> str:
    return f"{name.replace('_', ' ')} under {visibility:g} m"


def _provenance(plan: MapPlan) -> dict[str, object]:
    run = plan.run
    schedule = plan.schedule
    clock_hours = plan.counter.clock_hours
    # Expected fog hours are the hourly probabilities added up, whatever the model's correction.
    adds_probabilities = clock_hours and plan.correction == "expected"
    return {
        "source": f"fogmap {version('fogmap')}, from {Source.of(run.weather)}",
        "model": run.model.description,
        "skill": run.verdict(None if adds_probabilities else plan.correction),
        "period": f"{schedule.days[0]} to {schedule.days[-1]}",
        "by": schedule.periods.by,
        "correction": plan.correction,
        **meaning(run.model.definition, schedule.day_offset, clock_hours),
    }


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
