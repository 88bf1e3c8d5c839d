import xarray as xr


def trend(maps: xr.Dataset) -> xr.Dataset:
    """Not built yet."""
    raise NotImplementedError
