"""Downscaled weather as a result of its own."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from fogmap.downscale.graph import Span, map_tiles, steps_in_a_chunk
from fogmap.downscale.local import DownscaledTile, Tile
from fogmap.downscale.method import Downscaling, is_kriged, with_companions
from fogmap.downscale.sites import plan_sites
from fogmap.downscale.source import as_weather
from fogmap.downscale.variogram import Variogram
from fogmap.errors import InputError

SILL_STEPS = 96


def downscale(
    ds: xr.Dataset,
    dem: xr.DataArray | None = None,
    neighbours: int = 16,
    *,
    at: Any = None,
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
    names = [str(n) for n in cube if n != "z" and {"latitude", "longitude"} <= set(cube[n].dims)]
    if not names:
        raise InputError("The dataset has no variable on a longitude-latitude grid to downscale.")
    given = dict.fromkeys(names, variogram) if isinstance(variogram, Variogram) else variogram or {}
    settings = Downscaling(neighbours, given)

    # Variables go one by one, so that asking for one does not compute the rest.
    parts = []
    for name in names:
        part = cube[[*with_companions([name], cube), *(["z"] if "z" in cube else [])]]
        static = "time" not in cube[name].dims
        if static:
            part = (
                part.drop_vars("time", errors="ignore").expand_dims(time=1).assign_coords(time=[0])
            )
        result, settings = _one(
            part, name, dem, at, settings, std and is_kriged(name), name in given
        )
        parts.append(result.isel(time=0, drop=True) if static else result)
    return xr.merge(parts, compat="override", join="exact", combine_attrs="override")


def _one(
    cube: xr.Dataset, name: str, dem: Any, at: Any, settings: Downscaling, std: bool, fixed: bool
) -> tuple[xr.Dataset, Downscaling]:
    sites = plan_sites(cube, [name], dem, at, settings)
    assert sites.settings
    if std and not fixed:
        # The sill scales the standard deviation, so it is taken from the whole record.
        spread = np.unique(np.linspace(0, cube.sizes["time"] - 1, SILL_STEPS).astype(int))
        refitted = sites.settings.refitted(sites.weather.isel(time=spread), [name])
        sites = plan_sites(cube, [name], dem, at, refitted)
    time, step = cube.time.values, steps_in_a_chunk(sites, 1 + std)
    parts = np.split(time, range(step, len(time), step))
    spans = [Span(part, np.arange(len(part))) for part in parts]
    values = map_tiles(sites, partial(_fields, name, std), spans, 1 + std, "downscale")

    attrs = {k: v for k, v in cube[name].attrs.items() if not k.startswith(("GRIB_", "grid_"))}
    layers = {name: (values[0], attrs)}
    if std:
        described = {"long_name": f"kriging standard deviation of {name}"}
        layers[f"{name}_std"] = (values[1], {"units": attrs.get("units", "1"), **described})
    assert sites.settings
    return sites.dataset(layers, time=time), sites.settings


def _fields(name: str, std: bool, tile: Tile, span: Span, _: None) -> np.ndarray:
    assert isinstance(tile, DownscaledTile)
    hours = slice(0, len(span.time))
    field = tile.fields(hours)[name]
    return np.stack([field, tile.standard_deviation(name, hours)]) if std else field[None]
