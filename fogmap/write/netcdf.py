"""NetCDF that follows the CF conventions."""

from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from pyproj import CRS

from fogmap import progress
from fogmap.atomic import replacing
from fogmap.errors import InputError, OutputError
from fogmap.geo.grid import crs_of, grid_dims
from fogmap.maps.captions import described_as_selected
from fogmap.maps.climatology import COUNTS
from fogmap.maps.difference import recognised
from fogmap.read.files import expand, naming
from fogmap.write.destination import MARK, RECORD
from fogmap.write.guard import Output, check_outputs

CONVENTIONS = "CF-1.8"
GRID_MAPPING = "spatial_ref"
# What CF wants said of each coordinate.
DESCRIBED: dict[str, dict[str, str]] = {
    "year": {"long_name": "year; that of the season DJF is its January's"},
    "season": {"long_name": "season, by the initials of its months"},
    "month": {"long_name": "month of the year"},
    "time": {"standard_name": "time", "long_name": "time in UTC"},
    "lead": {"long_name": "hours ahead"},
    "station": {"long_name": "id of the station or point"},
    "name": {"long_name": "name of the station or point"},
    "longitude": {"standard_name": "longitude", "units": "degrees_east"},
    "latitude": {"standard_name": "latitude", "units": "degrees_north"},
    "elevation": {"standard_name": "surface_altitude", "units": "m"},
}


def to_netcdf(ds: xr.Dataset, path: str | PathLike, *, overwrite: bool = False) -> None:
    """Compute a result, and write it as compressed CF NetCDF with its provenance.

    CF wants numbers along every axis that has a variable of its own. So the names of seasons and
    stations are stored as characters, and xarray and `open_maps` read them back as labels.

    Parameters
    ----------
    ds
        Maps, results at points, trends, anomalies or hourly predictions.
    path
        It ends in .nc. The file appears only once it is whole.
    overwrite
        Whether to replace a file that exists.
    """
    check_outputs(netcdf_outputs(path), overwrite=overwrite)
    with replacing(path, overwrite=overwrite) as new:
        if any(name in ds for name in COUNTS):
            # Only the values tell a difference of two maps, whose intervals mean nothing.
            (ds,) = progress.compute(ds, label="Mapping")
            ds = recognised(ds)
        stored = _conforming(described_as_selected(ds))
        encoding = {name: _encoding(name, stored) for name in map(str, stored.variables)}
        # The file is locked for each chunk, which a cluster's workers could not share.
        stored.to_netcdf(new, engine="netcdf4", encoding=encoding, compute=False).compute(
            scheduler="threads"
        )


def open_netcdf(path: str | PathLike) -> xr.Dataset:
    """What `to_netcdf` wrote, laid out as it was. It is read into memory."""
    with naming(path):
        ds = xr.load_dataset(expand(path)[0], engine="netcdf4").drop_encoding()
    if "fogmap" not in ds.attrs.get("history", ""):
        raise InputError(f"{path} was not written by fogmap's to_netcdf.")
    if "season" in ds.coords:
        ds = ds.assign_coords(season=ds.season.astype(str))
    return ds.set_coords(GRID_MAPPING) if GRID_MAPPING in ds else ds


def is_netcdf(path: str | PathLike) -> bool:
    return Path(path).suffix.lower() == ".nc"


def netcdf_outputs(path: str | PathLike) -> list[Output]:
    if not is_netcdf(path):
        raise OutputError(f"{path} must end in .nc.")
    if "://" in str(path):
        raise OutputError(f"{path} is not on a disk. Only Zarr can go to an object store.")
    return [Output(path)]


def _conforming(ds: xr.Dataset) -> xr.Dataset:
    if "visibility" in ds.dims:
        ds = ds.sortby("visibility")
    if {"station", "time"} <= set(ds.dims):
        ds = ds.transpose("station", ..., "time")
    names = [name for name, each in ds.coords.items() if each.dtype.kind == "O"]
    ds = ds.assign_coords({name: _as_text(ds[name].variable) for name in names})
    ds = _placed(ds).drop_encoding().copy()
    for name, variable in ds.variables.items():
        variable.attrs = {"long_name": str(name).replace("_", " ")} | variable.attrs
        if name in ds.coords:
            variable.attrs |= DESCRIBED.get(str(name), {})
        if "flag_values" in variable.attrs:
            variable.attrs["flag_values"] = np.array(variable.attrs["flag_values"], variable.dtype)
    ds.attrs = _global_attributes(ds)
    return ds


def _as_text(labels: xr.Variable) -> xr.Variable:
    texts = ["" if pd.isna(each) else str(each) for each in labels.values.ravel()]
    return xr.Variable(labels.dims, np.reshape(texts, labels.shape), labels.attrs)


def _placed(ds: xr.Dataset) -> xr.Dataset:
    """With a grid mapping, which CF does not count among the coordinates."""
    if (dims := grid_dims(ds)) is None or (crs := crs_of(ds)) is None:
        # One cell or one row of a map keeps the mapping that it has.
        return ds.reset_coords(GRID_MAPPING) if GRID_MAPPING in ds.coords else ds
    ds = ds.rio.write_crs(crs).rio.write_coordinate_system().reset_coords(GRID_MAPPING).copy()
    ds[GRID_MAPPING].attrs |= _nearest_in_cf(crs)
    for variable in ds.data_vars.values():
        if set(dims) <= set(variable.dims):
            variable.attrs["grid_mapping"] = GRID_MAPPING
    return ds


def _nearest_in_cf(crs: CRS) -> dict[str, object]:
    """CF has no oblique stereographic projection, such as the Dutch grid, but only the plain one.

    The two differ by some metres. Readers that know `crs_wkt` go by that, which is exact.
    """
    projection = crs.coordinate_operation
    if projection is None or projection.method_name != "Oblique Stereographic":
        return {}
    names = (
        "latitude_of_projection_origin",
        "longitude_of_projection_origin",
        "scale_factor_at_projection_origin",
        "false_easting",
        "false_northing",
    )
    values = (parameter.value for parameter in projection.params)
    return {"grid_mapping_name": "stereographic", **dict(zip(names, values, strict=True))}


def _global_attributes(ds: xr.Dataset) -> dict[str, object]:
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    written = f"{now} fogmap {version('fogmap')}: to_netcdf()"
    attrs = {"title": "Result of fogmap", **ds.attrs, "Conventions": CONVENTIONS}
    attrs["history"] = "\n".join(filter(None, [ds.attrs.get("history"), written]))
    return {
        str(name): _as_attribute(value)
        for name, value in attrs.items()
        if name not in (MARK, RECORD) and value is not None and np.size(value) and str(value)
    }


def _as_attribute(value: object) -> object:
    """NetCDF's classic types are the ones that every reader knows."""
    numbers = np.asarray(value)
    if numbers.dtype.kind in "biu":
        return numbers.astype("i4")
    return numbers if numbers.dtype.kind == "f" else str(value)


def _encoding(name: str, ds: xr.Dataset) -> dict[str, object]:
    variable = ds.variables[name]
    kind = variable.dtype.kind
    if kind == "U":
        return {"dtype": "S1", "char_dim_name": f"{name}_characters"}
    encoding: dict[str, object] = {"zlib": True, "complevel": 1} if variable.ndim > 1 else {}
    if kind == "M":
        encoding |= {"dtype": "f8", "units": "hours since 1970-01-01", "calendar": "standard"}
    elif kind in "iu" and variable.dtype.itemsize == 8:
        encoding["dtype"] = "i4"
    if name in ds.dims:
        encoding["_FillValue"] = None
    return encoding
