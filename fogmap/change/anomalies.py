import xarray as xr


def anomaly(maps: xr.Dataset) -> xr.Dataset:
    """Not built yet."""
    raise NotImplementedError
