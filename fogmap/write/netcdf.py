"""NetCDF that follows the CF conventions."""

from datetime import UTC, datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from fogmap import progress
from fogmap.atomic import replacing
from fogmap.errors import OutputError
from fogmap.geo.grid import crs_of, grid_dims
from fogmap.maps.climatology import COUNTS
from fogmap.maps.difference import recognised
from fogmap.maps.selection import as_selected
from fogmap.write.destination import MARK, RECORD
from fogmap.write.guard import Output, check_outputs

CONVENTIONS = "CF-1.8"
# What CF wants said of each coordinate that does not say it itself.
DESCRIBED: dict[str, dict[str, str]] = {
    "year": {"long_name": "year; a winter belongs to that of its January"},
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
        stored = _conforming(as_selected(ds))
        encoding = {name: _encoding(name, stored) for name in map(str, stored.variables)}
        # The file is locked for each chunk, which a cluster's workers could not share.
        stored.to_netcdf(new, engine="h5netcdf", encoding=encoding, compute=False).compute(
            scheduler="threads"
        )


def is_netcdf(path: str | PathLike) -> bool:
    return Path(path).suffix.lower() == ".nc"


def netcdf_outputs(path: str | PathLike) -> list[Output]:
    if not is_netcdf(path):
        raise OutputError(f"{path} must end in .nc.")
    if "://" in str(path):
        raise OutputError(f"{path} is not on a disk. Only Zarr can go to an object store.")
    return [Output(path)]


def _conforming(ds: xr.Dataset) -> xr.Dataset:
    ds = ds.drop_encoding().copy()
    if grid_dims(ds) and (crs := crs_of(ds)):
        ds = ds.rio.write_crs(crs).rio.write_coordinate_system()
        ds = ds.drop_encoding().reset_coords("spatial_ref")  # CF does not count it a coordinate.
        for variable in ds.data_vars.values():
            if set(grid_dims(ds) or ()) <= set(variable.dims):
                variable.attrs["grid_mapping"] = "spatial_ref"
    for name, variable in ds.variables.items():
        if name != "spatial_ref":
            variable.attrs = {"long_name": str(name).replace("_", " ")} | variable.attrs
            variable.attrs |= DESCRIBED.get(str(name), {}) if name in ds.coords else {}
        if variable.dtype.kind == "O":
            texts = [each if isinstance(each, str) else "" for each in variable.values.ravel()]
            labels = np.reshape(texts, variable.shape)
            ds = ds.assign_coords({name: (variable.dims, labels, variable.attrs)})
    ds.attrs = _global_attributes(ds)
    return ds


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
