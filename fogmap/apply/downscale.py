"""Downscaled weather as a result of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import xarray as xr

from fogmap.checks.inputs import CheckedInputs, cross_check
from fogmap.downscaling.settings import NEIGHBOURS, Downscaling
from fogmap.downscaling.variables import is_kriged, with_companions
from fogmap.downscaling.variogram import Variogram
from fogmap.engine.graph import run_job, steps_in_a_span
from fogmap.engine.job import Span
from fogmap.engine.labels import Described
from fogmap.engine.layout import lay_out
from fogmap.engine.tiles import Tile
from fogmap.errors import InputError
from fogmap.read.points import PointsOrFile
from fogmap.read.weather import as_weather, gridded_variables
from fogmap.surface.dataset import Terrain

STEPS_FOR_THE_SILL = 96


def downscale(
    ds: xr.Dataset,
    dem: Terrain | None = None,
    neighbours: int = NEIGHBOURS,
    *,
    at: PointsOrFile | None = None,
    std: bool = False,
    variogram: Variogram | Mapping[str, Variogram] | None = None,
) -> xr.Dataset:
    """Every variable on the DEM's grid, or at the points `at`. Lazy, for any time step.

    Local kriging with elevation as external drift; wind has no drift, and cloud is bilinear.
    `std=True` adds the kriging standard deviation of each kriged variable, as `<name>_std`.
    `variogram`, for all variables or by name, replaces the fitted ones.
    """
    if dem is None and at is None:
        raise InputError("downscale needs dem= or at=.")
    cube = as_weather(ds, hourly=False)
    names = [name for name in gridded_variables(cube) if name != "z"]
    if not names:
        raise InputError("The dataset has no variable on a longitude-latitude grid to downscale.")
    checked = cross_check(cube, dem, at=at)
    if isinstance(variogram, Variogram):
        variogram = dict.fromkeys(names, variogram)
    settings = Downscaling(neighbours, variogram or {})

    static = [name for name in names if "time" not in cube[name].dims]
    changing = [name for name in names if name not in static]
    parts = []
    if changing:
        parts.append(_downscaled(cube.drop_vars(static), changing, checked, settings, std))
    if static:
        timeless = cube.drop_dims("time", errors="ignore").drop_vars("time", errors="ignore")
        once = _downscaled(timeless.expand_dims(time=[0]), static, checked, settings, std)
        parts.append(once.isel(time=0, drop=True))
    return xr.merge(parts, compat="override", join="exact", combine_attrs="override")


@dataclass(frozen=True)
class DownscalingJob:
    variable: str
    std: bool

    @property
    def layers(self) -> tuple[str, ...]:
        return ("value", "std") if self.std else ("value",)

    def __call__(self, tile: Tile, span: Span) -> Mapping[str, np.ndarray]:
        assert tile.downscaler
        hours = slice(0, len(span.time))
        layers = {"value": tile.weather(hours)[self.variable]}
        if self.std:
            coarse = tile.window[self.variable]
            layers["std"] = tile.downscaler.standard_deviation(self.variable, coarse, hours)
        return layers


def _downscaled(
    cube: xr.Dataset, names: list[str], checked: CheckedInputs, settings: Downscaling, std: bool
) -> xr.Dataset:
    time = cube.time.values
    laid_out = partial(lay_out, cube, names, surface=checked.surface, points=checked.points)
    layout = laid_out(downscaling=settings)
    if std:
        # The sill scales the standard deviation, so it is taken from the whole record.
        assert layout.downscaling
        fitted = [name for name in names if is_kriged(name) and name not in settings.variograms]
        steps = np.unique(np.linspace(0, len(time) - 1, STEPS_FOR_THE_SILL).astype(int))
        sample = layout.weather.isel(time=steps)
        layout = laid_out(downscaling=layout.downscaling.with_variograms(sample, fitted))

    jobs = [DownscalingJob(name, std and is_kriged(name)) for name in names]
    step = min(steps_in_a_span(layout, job) for job in jobs)
    parts = np.split(time, range(step, len(time), step))
    spans = [Span(part, np.arange(len(part))) for part in parts]

    variables: dict[str, Described] = {}
    for job in jobs:
        name = job.variable
        # Variables share their blocks and so their weights, but asking for one computes no other.
        needed = replace(layout, weather=layout.weather[with_companions([name], names)])
        layers = run_job(job, needed, spans, "downscale")
        attrs = {k: v for k, v in cube[name].attrs.items() if not k.startswith(("GRIB_", "grid_"))}
        variables[name] = (layers["value"], attrs)
        if job.std:
            long_name = f"kriging standard deviation of {name}"
            std_attrs = {"units": attrs.get("units", "1"), "long_name": long_name}
            variables[f"{name}_std"] = (layers["std"], std_attrs)
    return layout.frame.dataset(variables, {"time": time})
