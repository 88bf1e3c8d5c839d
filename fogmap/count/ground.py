"""What a map keeps of the ground under it, so that its figures can show relief and a coast."""

import numpy as np
import xarray as xr

from fogmap.geo.surface import Surface
from fogmap.surface.water import SEA_ATTRS

GROUND = ("elevation", "sea")
ELEVATION_ATTRS = {
    "long_name": "height of the ground",
    "standard_name": "surface_altitude",
    "units": "m",
}


def with_ground(maps: xr.Dataset, surface: Surface | None) -> xr.Dataset:
    """With the coordinate `elevation`, and `sea` if that is known. Only a grid gets them."""
    if surface is None or not set(surface.grid.dims) <= set(maps.dims):
        return maps
    dims = surface.grid.dims
    maps = maps.assign_coords(elevation=(dims, surface.elevation, ELEVATION_ATTRS))
    if surface.sea is None:
        return maps
    return maps.assign_coords(sea=(dims, surface.sea.astype(np.int8), SEA_ATTRS))
