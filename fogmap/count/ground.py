"""What a map keeps of the ground under it, so that its figures can show relief and a coast."""

import xarray as xr

from fogmap.geo.surface import Surface

ELEVATION_ATTRS = {"long_name": "height of the ground", "standard_name": "altitude", "units": "m"}


def with_ground(maps: xr.Dataset, surface: Surface | None) -> xr.Dataset:
    """For maps on the surface's grid. Any others stay as they are."""
    if surface is None or not set(surface.grid.dims) <= set(maps.dims):
        return maps
    return maps.assign_coords(elevation=(surface.grid.dims, surface.elevation, ELEVATION_ATTRS))
