"""The 2-D layers that a GIS shows, and what it needs to place them."""

import numpy as np
import xarray as xr

from fogmap.errors import InputError, warn
from fogmap.geo.grid import crs_of, grid_dims, is_even
from fogmap.maps.captions import interval_name, quantity, years_text
from fogmap.maps.kinds import has_values, value_name
from fogmap.maps.views import LAYERED, views_of, without_flat_layers

LATEST_YEARS = 10  # Anomalies get layers for so many. Those of a long record would be hundreds.


def with_flat_layers(ds: xr.Dataset) -> xr.Dataset:
    """A copy that GDAL can place. Counts and their changes also get `flat_layers`. Lazy."""
    if (dims := grid_dims(ds)) is None or (crs := crs_of(ds)) is None:
        return ds
    if has_values(ds):
        ds = without_flat_layers(ds)
        try:
            ds = ds.assign(flat_layers(ds).data_vars)
        except InputError as error:
            warn(f"The store gets no layers for GIS. {error}")
    ds = ds.copy().rio.write_crs(crs)
    for dim in dims:
        axis = ds[dim].values
        if len(axis) and is_even(axis) and not is_even(axis, 1e-4):  # GDAL is the stricter.
            even = np.linspace(float(axis[0]), float(axis[-1]), len(axis))
            ds = ds.assign_coords({dim: (dim, even, ds[dim].attrs)})
    described = {"wkt": crs.to_wkt()}
    if code := crs.to_epsg(100):
        described["url"] = f"http://www.opengis.net/def/crs/EPSG/0/{code}"
    for variable in ds.data_vars.values():
        if variable.dims[-2:] == dims:
            variable.attrs["_CRS"] = described
    return ds


def flat_layers(maps: xr.Dataset, *, every_year: bool = False) -> xr.Dataset:
    """`fog_days_DJF`, `fog_days_lower_DJF`, `applicable_DJF` and so on, for each view."""
    layers, dims = {}, grid_dims(maps) or (...,)
    years = None if every_year or "year" not in maps.dims else sorted(maps.year.values.tolist())
    for view, values in views_of(maps, years and years[-LATEST_YEARS:]).items():
        when = f"{view.period}, {view.year or years_text(maps)}"
        for name in (name for name in LAYERED if name in values):
            layer = values[name].transpose(*dims).astype("f4").variable.copy(deep=False)
            layer.attrs = layer.attrs | {"long_name": f"{_description(values, name)}, {when}"}
            layer.encoding = {}
            layers[view.layer_name(name)] = layer
    return xr.Dataset(layers)


def _description(maps: xr.Dataset, name: str) -> str:
    if name == value_name(maps):
        return quantity(maps)
    side = name.rpartition("_")[2]
    if side in ("lower", "upper"):
        return f"{side} end of the {interval_name(maps)} of {quantity(maps)}"
    return maps[name].attrs.get("long_name", name)
