"""Hourly predictions, lazily."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.apply.classifier import ModelLike
from fogmap.apply.run import ModelRun
from fogmap.calendar.clock import HOUR
from fogmap.derive.derivation import hourly_layers
from fogmap.derive.feature_array import FeatureArray
from fogmap.derive.feature_set import FeatureSet
from fogmap.engine.graph import run_job, steps_in_a_span
from fogmap.engine.job import Layers, Span
from fogmap.engine.labels import Described
from fogmap.engine.tiles import Tile
from fogmap.errors import warn
from fogmap.model.predictor import Predictor
from fogmap.model.targets import Target
from fogmap.provenance import step
from fogmap.read.points import PointsOrFile
from fogmap.read.weather import is_cube
from fogmap.surface.dataset import Terrain


def predict(
    ds: xr.Dataset, model: ModelLike, dem: Terrain | None = None, at: PointsOrFile | None = None
) -> xr.Dataset:
    """Hourly predictions on the DEM's grid, at the points `at`, or where the weather is. Lazy.

    A fog model gives `fog_probability` and `is_fog`; others give `class_probability` and
    `predicted_class`, and on a cube also `fog_probability`. All are NaN where there is no terrain,
    no weather, or too little weather in the hours around. `model` may be any fitted classifier
    whose features are named as fogmap's, or as variables of `ds`.
    """
    run = ModelRun.prepare(ds, model, dem=dem, at=at)
    leads = run.model.leads
    time = np.unique(run.weather.time.values + np.arange(max(leads) + 1)[:, None] * HOUR)
    jobs = [PredictionJob(predictor, run.feature_set) for predictor in run.model.predictors]
    spans = run.feature_set.spans(time, steps_in_a_span(run.layout, jobs[0]))
    by_lead = [
        run_job(job, run.layout.delayed(lead), spans, "predict")
        for job, lead in zip(jobs, leads, strict=True)
    ]
    layers, axes = by_lead[0], {"time": time}
    if run.model.has_lead_dimension:
        layers = replace(layers, stacked=da.stack([each.stacked for each in by_lead], axis=1))
        axes = {"lead": np.array(leads), "time": time}
    if run.other_source:
        warn(f"{run.other_source} The probabilities are uncalibrated here: run ds.fog.calibrate.")
    return _labelled(run, layers, axes).assign_attrs(_attributes(run))


@dataclass(frozen=True)
class PredictionJob:
    predictor: Predictor
    feature_set: FeatureSet

    @property
    def layers(self) -> tuple[str, ...]:
        return ("fog probability", "class", *_class_layers(self.predictor.target))

    def __call__(self, tile: Tile, span: Span) -> Mapping[str, np.ndarray]:
        return hourly_layers(self.feature_set, tile, span, self._predict)

    def _predict(self, features: FeatureArray) -> dict[str, np.ndarray]:
        prediction = self.predictor.predict(features)
        layers = {
            "fog probability": prediction.fog_probability,
            "class": prediction.predicted_class,
        }
        if names := _class_layers(self.predictor.target):
            layers |= zip(names, prediction.class_probability, strict=True)
        return layers


def _class_layers(target: Target) -> list[str]:
    return [] if target.is_fog else [f"probability of {name}" for name in target.categories]


def _labelled(run: ModelRun, layers: Layers[da.Array], axes: dict[str, np.ndarray]) -> xr.Dataset:
    target = run.model.target
    flags = {
        "flag_values": np.arange(len(target.categories), dtype=np.float32),
        "flag_meanings": " ".join(name.replace(" ", "_") for name in target.categories),
    }
    fog = (layers["fog probability"], {"long_name": "probability of fog", "units": "1"})
    if target.is_fog:
        is_fog = (layers["class"], {"long_name": "fog", **flags})
        return run.layout.frame.dataset({"fog_probability": fog, "is_fog": is_fog}, axes)

    each_class = (
        layers.several(_class_layers(target)),
        {"long_name": "probability of each class", "units": "1"},
    )
    result = run.layout.frame.dataset(
        {"class_probability": each_class}, {"category": list(target.categories), **axes}
    )
    choice = "the cautious choice of class, which is not always the likeliest"
    others: dict[str, Described] = {
        "predicted_class": (layers["class"], {"long_name": choice, **flags})
    }
    if is_cube(run.weather) and run.model.has_hourly_calibration:
        others["fog_probability"] = fog
    return result.assign(run.layout.frame.dataset(others, axes).data_vars).transpose(
        ..., "category"
    )


def _attributes(run: ModelRun) -> dict[str, str | float]:
    model = run.model
    attrs: dict[str, str | float] = {
        "title": f"Hourly predictions of {model.target.name}",
        "model": model.description,
        **run.record(step("predict"), run.verdict()),
    }
    if model.source:
        attrs |= model.definition.attrs
    if any(model.leads) and is_cube(run.weather):
        attrs["comment"] = "From a reanalysis, this is a hindcast."
    if model.day_offset is not None:
        attrs["day_offset"] = model.day_offset
    return attrs
