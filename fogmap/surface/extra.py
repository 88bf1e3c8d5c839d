"""The user's own rasters as traits."""

import re
from functools import partial

import numpy as np
import xarray as xr

from fogmap.errors import InputError
from fogmap.geo.grid import Grid
from fogmap.geo.traits import class_trait, is_built_in
from fogmap.read.resampling import RasterLike, raster_on

MOST_CLASSES = 20


def extra_traits(name: str, source: RasterLike, grid: Grid) -> dict[str, xr.Variable]:
    """The raster's mean in each cell or, if it holds classes, the share of each.

    It holds classes if its values are at most MOST_CLASSES whole numbers.
    """
    _check_name(name)
    with raster_on(grid, source, f"raster '{name}'") as raster:
        values = raster.distinct_values(MOST_CLASSES)
        if not len(values):
            raise InputError(f"The raster '{name}' has no data on the map. Check its CRS.")
        if len(values) > MOST_CLASSES or (values % 1).any():
            (mean,) = raster.means(np.asarray)
            units = {"units": raster.attrs["units"]} if "units" in raster.attrs else {}
            return {name: xr.Variable(grid.dims, mean, units)}
        shares = raster.means(*(partial(np.equal, code) for code in values))
    return {
        class_trait(name, code): xr.Variable(grid.dims, share, {"units": "1"})
        for code, share in zip(values.astype(int), shares, strict=True)
    }


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d][\w -]*", name):
        raise InputError(f"The name of an extra raster must be a word or a few, not {name!r}.")
    if is_built_in(name) or name in ("x", "y", "spatial_ref", "sea"):
        raise InputError(f"A surface has its own '{name}'. Give the extra raster another name.")
