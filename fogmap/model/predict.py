"""Hourly predictions, lazily."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.downscale.graph import Span, map_tiles, steps_in_a_chunk
from fogmap.downscale.local import Tile
from fogmap.downscale.sites import is_cube, plan_sites
from fogmap.downscale.source import HOUR, as_weather
from fogmap.features.dataset import delayed_by
from fogmap.features.derive import FeatureSet
from fogmap.model.adopt import adopt, check_tile
from fogmap.model.predictor import Predictor


def predict(
    ds: xr.Dataset, model: Any, dem: xr.DataArray | None = None, at: Any = None
) -> xr.Dataset:
    """Hourly predictions on the DEM's grid, at the points `at`, or where the weather is. Lazy.

    A fog model gives `fog_probability` and `is_fog`; others give `class_probability` and
    `predicted_class`. All are NaN where there is no terrain or no weather. `model` may be any
    fitted classifier whose features are named as fogmap's, or as variables of `ds`.
    """
    weather = as_weather(ds)
    model, chosen = adopt(model, weather)
    sites = plan_sites(weather, chosen.variables, dem, at, model.downscaling)
    time = np.unique(weather.time.values + np.arange(max(model.leads) + 1)[:, None] * HOUR)
    target = model.target
    layers = 2 if target.is_fog else len(target.categories) + 1
    spans = chosen.spans(time, steps_in_a_chunk(sites, layers))
    by_lead = [
        map_tiles(
            delayed_by(sites, each.lead), partial(_predict, each, chosen), spans, layers, "predict"
        )
        for each in model.predictors
    ]
    values, axes = by_lead[0], {"time": time}
    if model.has_lead_dimension:
        values, axes = da.stack(by_lead, axis=1), {"lead": np.array(model.leads), **axes}

    flags = {
        "flag_values": np.arange(len(target.categories), dtype=np.float32),
        "flag_meanings": " ".join(name.replace(" ", "_") for name in target.categories),
    }
    if target.is_fog:
        probability = (values[0], {"long_name": "probability of fog", "units": "1"})
        is_fog = (values[1], {"long_name": "fog", **flags})
        result = sites.dataset({"fog_probability": probability, "is_fog": is_fog}, **axes)
    else:
        probability = (values[:-1], {"long_name": "probability of each class", "units": "1"})
        result = sites.dataset(
            {"class_probability": probability}, category=list(target.categories), **axes
        )
        chosen_class = (values[-1], {"long_name": "predicted class", **flags})
        result["predicted_class"] = sites.dataset({"class": chosen_class}, **axes)["class"]
        result = result.transpose(..., "category")
    if any(model.leads) and is_cube(weather):
        result.attrs["comment"] = "From a reanalysis, this is a hindcast."
    if model.day_offset is not None:
        result.attrs["day_offset"] = model.day_offset
    return result.assign_attrs(model=model.description)


def _predict(
    predictor: Predictor, chosen: FeatureSet, tile: Tile, span: Span, _: None
) -> np.ndarray:
    check_tile(tile)
    parts = []
    for x, complete in chosen.stretches(tile, span):
        probabilities = predictor.probabilities(x, predictor.answerable(x, complete))
        mean = probabilities[0] if len(probabilities) == 1 else probabilities.mean(axis=0)
        parts.append(np.concatenate([mean, predictor.classify(probabilities)[None]]))
    return chosen.at_rows(parts, span)
