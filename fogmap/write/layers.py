"""The 2-D maps that a GIS shows."""

import xarray as xr


def with_flat_layers(ds: xr.Dataset) -> xr.Dataset:
    return ds
