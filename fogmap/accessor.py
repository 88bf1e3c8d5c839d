"""`ds.fog`: each method is a plain function whose first argument is the dataset."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import xarray as xr

from fogmap.climate import binned_probability, daily_cycle, fog_events, summary
from fogmap.count.climatology import climatology
from fogmap.count.maps import fog_days, fog_hours
from fogmap.features.dataset import features
from fogmap.features.downscaled import downscale
from fogmap.model.explain import explain
from fogmap.model.forecast import forecast
from fogmap.model.predict import predict
from fogmap.plot import fog_maps
from fogmap.train.compare import compare
from fogmap.train.evaluate import evaluate
from fogmap.train.fit import calibrate, fit
from fogmap.train.groups import station_groups
from fogmap.train.importance import permutation_importance
from fogmap.write.geotiff import to_geotiff
from fogmap.write.regions import by_region
from fogmap.write.zarr import to_zarr

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    function: Callable[Concatenate[xr.Dataset, P], R],
) -> Callable[Concatenate["FogAccessor", P], R]:
    @wraps(function)
    def method(self: "FogAccessor", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return function(self._ds, *args, **kwargs)

    return method


@xr.register_dataset_accessor("fog")
class FogAccessor:
    def __init__(self, ds: xr.Dataset) -> None:
        self._ds = ds

    # On a cube, and all but the first also on stations.
    downscale = _method(downscale)
    features = _method(features)
    fit = _method(fit)
    calibrate = _method(calibrate)
    evaluate = _method(evaluate)
    predict = _method(predict)
    fog_days = _method(fog_days)
    fog_hours = _method(fog_hours)
    compare = _method(compare)
    explain = _method(explain)
    importance = _method(permutation_importance)
    binned_probability = _method(binned_probability)

    # On stations.
    groups = _method(station_groups)
    forecast = _method(forecast)
    summary = _method(summary)
    daily_cycle = _method(daily_cycle)
    events = _method(fog_events)

    # On maps.
    climatology = _method(climatology)
    to_zarr = _method(to_zarr)
    to_geotiff = _method(to_geotiff)
    by_region = _method(by_region)
    plot = _method(fog_maps)
