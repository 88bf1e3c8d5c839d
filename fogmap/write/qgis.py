"""QGIS layer and style files."""

import xarray as xr


def layer_file(store: xr.Dataset, store_name: str) -> str | None:
    return None
