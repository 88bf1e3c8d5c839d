import xarray as xr


def breaks(maps: xr.Dataset) -> xr.Dataset:
    """Not built yet."""
    raise NotImplementedError
