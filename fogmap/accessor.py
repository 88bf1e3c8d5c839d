"""`ds.fog`: the method `ds.fog.fit(...)` is the function `fogmap.fit(ds, ...)`, and so on."""

from collections.abc import Callable
from types import MethodType
from typing import Concatenate, Generic, ParamSpec, TypeVar

import xarray as xr

import fogmap

Options = ParamSpec("Options")
Result = TypeVar("Result")


class _Method(Generic[Options, Result]):
    """A public function as a method. It is looked up on use, which is when it is imported."""

    def __init__(
        self, look_up: Callable[[], Callable[Concatenate[xr.Dataset, Options], Result]]
    ) -> None:
        self._look_up = look_up

    def __get__(self, accessor: "FogAccessor | None", owner: type) -> Callable[Options, Result]:
        function: Callable[..., Result] = self._look_up()
        return function if accessor is None else MethodType(function, accessor._ds)


@xr.register_dataset_accessor("fog")
class FogAccessor:
    def __init__(self, ds: xr.Dataset) -> None:
        self._ds = ds

    # On a cube, and all but the first also on stations.
    downscale = _Method(lambda: fogmap.downscale)
    features = _Method(lambda: fogmap.features)
    fit = _Method(lambda: fogmap.fit)
    calibrate = _Method(lambda: fogmap.calibrate)
    evaluate = _Method(lambda: fogmap.evaluate)
    predict = _Method(lambda: fogmap.predict)
    fog_days = _Method(lambda: fogmap.fog_days)
    fog_hours = _Method(lambda: fogmap.fog_hours)
    compare_sites = _Method(lambda: fogmap.compare_sites)
    compare = _Method(lambda: fogmap.compare)
    explain = _Method(lambda: fogmap.explain)
    importance = _Method(lambda: fogmap.importance)
    binned_probability = _Method(lambda: fogmap.binned_probability)

    # On stations.
    groups = _Method(lambda: fogmap.groups)
    forecast = _Method(lambda: fogmap.forecast)
    summary = _Method(lambda: fogmap.summary)
    daily_cycle = _Method(lambda: fogmap.daily_cycle)
    events = _Method(lambda: fogmap.events)

    # On counts, and on stations.
    interpolate = _Method(lambda: fogmap.interpolate)
    breaks = _Method(lambda: fogmap.breaks)

    # On maps, counts and observed fog days.
    anomaly = _Method(lambda: fogmap.anomaly)
    trend = _Method(lambda: fogmap.trend)

    # On maps.
    climatology = _Method(lambda: fogmap.climatology)
    to_zarr = _Method(lambda: fogmap.to_zarr)
    to_geotiff = _Method(lambda: fogmap.to_geotiff)
    to_netcdf = _Method(lambda: fogmap.to_netcdf)
    by_region = _Method(lambda: fogmap.by_region)
    plot = _Method(lambda: fogmap.plot.fog_maps)
