"""Bring the features to the stations, and lay them beside what was observed there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import xarray as xr

from fogmap import progress
from fogmap.apply import home
from fogmap.apply.classifier import ModelLike, as_model, check_units
from fogmap.apply.traits import surface_of_traits
from fogmap.calendar.clock import HOUR
from fogmap.calendar.days import hours_of
from fogmap.checks.counts import traits_lacking
from fogmap.collocate.coverage import station_problems
from fogmap.collocate.daily_counts import DailyCounts
from fogmap.collocate.daily_scores import WeatherAnywhere
from fogmap.collocate.inputs import StationInputs
from fogmap.collocate.selection import Selection
from fogmap.collocate.station_hours import Observed, StationHours
from fogmap.count.observed import NO_FOG_DAYS, TOO_FEW_REPORTS
from fogmap.count.sparse_reports import fog_days_of
from fogmap.derive.feature_array import FeatureArray
from fogmap.derive.feature_set import FeatureSet
from fogmap.derive.job import COMPLETE, FeatureJob
from fogmap.downscaling.settings import Downscaling, with_relative_height
from fogmap.engine.job import Layers
from fogmap.engine.layout import Layout, lay_out
from fogmap.errors import InputError, TooLittleData, warn
from fogmap.geo.places import Places
from fogmap.geo.points import as_places, as_points, station_list
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.model.source import Source
from fogmap.model.targets import Target
from fogmap.place.networks import factors_in_words
from fogmap.place.tally import Tally
from fogmap.read.weather import as_weather, is_cube
from fogmap.surface.dataset import Terrain

# A default feature that the stations have less often than this is left out.
LEAST_AVAILABILITY = 0.2
# So many of the reports must have another that is as much earlier as the lead.
LEAST_SHARE_OF_PAIRS = 0.2

# What becomes of features that the stations seldom or never have. Defaults are dropped, the
# user's own choice is refused if it is never there, and a trained model keeps all that it has.
WhenLacking = Literal["drop", "refuse", "keep"]


def collocate(
    inputs: StationInputs,
    target: Target,
    feature_set: FeatureSet,
    leads: Sequence[int],
    when_lacking: WhenLacking,
) -> Iterator[StationHours]:
    """The station hours for each lead time, one after the other, since each is large."""
    check_units(inputs.weather, feature_set.variables)
    labels = target.labels(inputs.obs, inputs.selection.definition)
    observed = _observed(inputs, target, labels)
    layout = _layout(inputs, feature_set)
    points = as_points(layout.frame.coords.to_dataset())
    places = _places(points, inputs, layout)
    time = hours_of(inputs.days, inputs.day_offset)

    kept = None
    for lead in leads:
        observed = observed._replace(label_at_issue=_at_issue(inputs, labels, observed.label, lead))
        features = _features(layout.delayed(lead), feature_set, time, places)
        has_weather = _has_weather(features, feature_set, is_cube(inputs.weather))
        usable = has_weather & inputs.selected_hours[:, None]
        with_weather = observed._replace(
            label=np.where(usable, observed.label, np.nan),
            fog=np.where(usable, observed.fog, np.nan),
        )
        if kept is None:  # The first lead decides on the stations and features for all.
            labelled = np.isfinite(with_weather.label)
            kept = labelled.any(axis=0)
            notes = _account(inputs, layout, points, observed, kept, has_weather)
            source = Source.sampled(
                inputs.weather, feature_set.variables, points.isel(station=kept)
            )
            columns = _columns_to_keep(features, feature_set, labelled, when_lacking)
            feature_subset = FeatureSet(tuple(feature_set.features[i] for i in columns))
            counted = _counted(inputs, layout)
        ids = points.station.values[kept].astype(str)
        fog = with_weather.fog[:, kept]
        counts = DailyCounts.of(ids, places[kept], inputs.days, fog, counted, inputs.selected_days)
        yield StationHours(
            target=target,
            lead=lead,
            feature_set=feature_subset,
            features=features.subset(columns, kept),
            observed=with_weather.at(kept),
            counts=counts,
            anywhere=WeatherAnywhere(
                inputs.weather,
                inputs.surface,
                layout.downscaling,
                feature_subset,
                inputs.days,
                inputs.day_offset,
            ),
            traits=inputs.traits.trait_names if inputs.traits else (),
            tells_places=inputs.tells_places,
            days=inputs.days,
            day_offset=inputs.day_offset,
            points=points.isel(station=kept),
            source=source,
            downscaling=layout.downscaling,
            notes=(*inputs.set_aside, *notes, *_account_of_counts(inputs, counts)),
        )


def model_at_stations(
    model: ModelLike, ds: xr.Dataset, obs: xr.Dataset | None
) -> tuple[Model, FeatureSet]:
    """A trained model as it applies at these stations, and its features."""
    weather = as_weather(ds)
    model, feature_set = as_model(model, weather)
    obs = weather if obs is None else obs
    if "station" not in getattr(obs, "coords", ()):
        return model, feature_set  # `StationInputs` will say what is wrong.
    return home.moved_to(model, as_places(obs), obs), feature_set


def collocate_for_model(
    model: Model,
    feature_set: FeatureSet,
    ds: xr.Dataset,
    obs: xr.Dataset | None,
    dem: Terrain | None,
    selection: Selection,
    *,
    counts: xr.Dataset | None = None,
    tells_places: bool = False,
) -> Iterator[tuple[Predictor, StationHours]]:
    """Each of a trained model's predictors, with the station hours for its lead time."""
    inputs = StationInputs.checked(
        ds,
        obs,
        dem,
        selection,
        model.downscaling or Downscaling(),
        counts=counts,
        tells_places=tells_places,
    )
    home.check_clock_features(model, feature_set, as_places(inputs.obs))
    if model.place_model:  # It is to be scored, and so needs its own traits.
        inputs = replace(
            inputs, traits=surface_of_traits(model, inputs.surface, as_points(inputs.obs))
        )
    if not is_cube(inputs.weather):
        inputs = replace(inputs, weather=home.with_positions(model, feature_set, inputs.weather))
    by_lead = collocate(inputs, model.target, feature_set, model.leads, when_lacking="keep")
    return zip(model.predictors, by_lead, strict=True)


def _observed(inputs: StationInputs, target: Target, labels: xr.DataArray) -> Observed:
    definition = inputs.selection.definition
    label = inputs.in_whole_days(labels)
    fog = visibility = np.full_like(label, np.nan)
    if "visibility" in inputs.obs:
        fog = label if target.is_fog else inputs.in_whole_days(definition(inputs.obs))
        visibility = inputs.in_whole_days(definition.screened_visibility(inputs.obs))
    return Observed(label, fog, visibility, label_at_issue=label)


def _at_issue(
    inputs: StationInputs, labels: xr.DataArray, label: np.ndarray, lead: int
) -> np.ndarray:
    if not lead:
        return label
    at_issue = inputs.in_whole_days(labels.assign_coords(time=labels.time + lead * HOUR))
    if np.isfinite(at_issue + label).sum() < LEAST_SHARE_OF_PAIRS * np.isfinite(label).sum():
        raise TooLittleData(
            f"Few reports lie {lead} h apart, as a forecast at that lead needs. With 3-hourly "
            "reports, use leads of 3, 6 or 9."
        )
    return at_issue


def _places(points: xr.Dataset, inputs: StationInputs, layout: Layout) -> Places:
    places = as_places(as_points(points, inputs.surface), inputs.traits)
    return with_relative_height(places, layout.downscaling)


def _counted(inputs: StationInputs, layout: Layout) -> Tally | None:
    """The count stations that have anything for the selected days."""
    if inputs.counts is None:
        return None
    tally = Tally.of_counts(inputs.counts, _places(inputs.counts, inputs, layout))
    overlaps = tally.over(np.unique(inputs.days[inputs.selected_days].astype("M8[M]"))).has_counts
    if not overlaps.any():
        first, last = tally.months[tally.days.any(axis=1)][[0, -1]]
        raise TooLittleData(
            f"The counts run from {first} to {last}, and the weather and reports from "
            f"{inputs.days[0]} to {inputs.days[-1]}. They have no month in common."
        )
    return tally[overlaps]


def _account_of_counts(inputs: StationInputs, counts: DailyCounts) -> list[str]:
    if not inputs.tells_places:
        return []
    if inputs.counts is not None and np.isnan(counts.fog[:, : counts.with_reports]).all():
        raise TooLittleData(f"Counts need a model of fog days to correct. {NO_FOG_DAYS}")
    lacking = traits_lacking(counts.ids, counts.places, inputs.traits)
    return [*lacking, *factors_in_words(counts.factors)]


def _layout(inputs: StationInputs, feature_set: FeatureSet) -> Layout:
    if not is_cube(inputs.weather):
        return lay_out(inputs.weather.reindex(station=inputs.obs.station), feature_set.variables)
    return lay_out(
        inputs.weather,
        feature_set.variables,
        surface=inputs.surface,
        points=inputs.obs,
        downscaling=inputs.downscaling,
    )


def _features(
    layout: Layout, feature_set: FeatureSet, time: np.ndarray, places: Places
) -> FeatureArray:
    lazy = FeatureJob(feature_set).run(layout, time)
    (stacked,) = progress.compute(lazy.stacked, label="Weather at the stations")
    layers = Layers(lazy.names, stacked)
    return FeatureArray(
        values=layers.several(feature_set.names),
        complete=layers[COMPLETE] == 1,
        time=time,
        places=places,
        bridged=np.zeros(len(time), bool),  # Such hours are left blank here.
    )


def _has_weather(features: FeatureArray, feature_set: FeatureSet, on_cube: bool) -> np.ndarray:
    """A cube has all its variables or none. A station may lack any one."""
    if on_cube:
        return features.complete
    return np.array(np.isfinite(features.values[feature_set.of_the_weather]).any(axis=0))


def _account(
    inputs: StationInputs,
    layout: Layout,
    points: xr.Dataset,
    observed: Observed,
    kept: np.ndarray,
    has_weather: np.ndarray,
) -> list[str]:
    """Warn of the stations that are left out or used only in part, and give those notes."""
    notes = station_problems(inputs.weather, points, kept, np.array(has_weather.any(axis=0)))
    if not kept.any():
        raise TooLittleData(" ".join(["No station has both weather and observations.", *notes]))
    rare = kept & np.isnan(fog_days_of(observed.fog, inputs.days)).all(axis=0)
    rare &= np.isfinite(observed.fog).any(axis=0)
    if rare.any():
        notes.append(f"{TOO_FEW_REPORTS}: {station_list(points, rare)}.")
    if layout.downscaling and layout.downscaling.ignores_height:
        notes.append("The cube has no z and no DEM was given, so heights are ignored.")
    for note in notes:
        warn(note)
    return notes


def _columns_to_keep(
    features: FeatureArray, feature_set: FeatureSet, labelled: np.ndarray, when_lacking: WhenLacking
) -> list[int]:
    availability = np.isfinite(features.values).mean(axis=(1, 2), where=labelled)
    if when_lacking == "drop":
        return np.flatnonzero(availability >= LEAST_AVAILABILITY).tolist()
    if when_lacking == "refuse" and not availability.all():
        name = feature_set.names[availability.argmin()]
        raise InputError(f"The feature '{name}' is missing in every observed hour.")
    return list(range(len(feature_set)))
