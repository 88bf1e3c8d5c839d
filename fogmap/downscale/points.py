"""Stations and GeoDataFrames as one kind of thing: points with a height."""

from typing import Any

import numpy as np
import xarray as xr
from pyproj import Transformer

from fogmap.errors import InputError

POSITION = ("longitude", "latitude", "elevation")


def as_points(at: Any, dem: xr.DataArray | None, needs_positions: bool = False) -> xr.Dataset:
    """Coordinates along `station`. A point with no elevation takes the DEM's, if it has one."""
    if hasattr(at, "geometry") and not isinstance(at, xr.Dataset):
        at = _from_geometry(at)
    if not isinstance(at, xr.Dataset | xr.DataArray) or "station" not in {*at.dims, *at.coords}:
        raise InputError("at= takes stations from read_stations, or a GeoDataFrame of points.")
    if "station" not in at.dims:
        at = at.expand_dims("station")
    count = at.sizes["station"]
    if not count:
        raise InputError("There are no stations or points.")
    known = at.variables if isinstance(at, xr.Dataset) else at.coords
    columns = {
        name: np.array(np.broadcast_to(at[name].values if name in known else np.nan, count), float)
        for name in POSITION
    }
    if needs_positions and np.isnan(columns["longitude"] + columns["latitude"]).all():
        raise InputError(
            "The stations have no position: give longitude and latitude, or locations."
        )
    if dem is not None:
        unknown = np.isnan(columns["elevation"])
        heights = _sample(dem, columns["longitude"], columns["latitude"])
        columns["elevation"][unknown] = heights[unknown]
    if "name" in known:
        columns["name"] = np.broadcast_to(at["name"].values, count)
    coords = {name: ("station", values) for name, values in columns.items()}
    return xr.Dataset(coords={"station": at.station.values, **coords})


def _from_geometry(frame: Any) -> xr.Dataset:
    if frame.crs is None:
        raise InputError("The points have no CRS. Give them one with set_crs.")
    if not (frame.geom_type == "Point").all():
        raise InputError("at= takes points only. For lines and polygons, map and use by_region.")
    points = frame.geometry.to_crs(4326)
    columns = {
        "longitude": points.x,
        "latitude": points.y,
        "elevation": frame.get("elevation", points.z),
    }
    ids = np.asarray(frame.get("station", frame.index)).astype(str)
    coords = {name: ("station", np.asarray(values, float)) for name, values in columns.items()}
    return xr.Dataset(coords={"station": ids, **coords})


def _sample(dem: xr.DataArray, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    x, y = Transformer.from_crs(4326, dem.rio.crs, always_xy=True).transform(longitude, latitude)
    grid = dem.rio.transform(recalc=True)
    column, row = np.floor((x - grid.c) / grid.a), np.floor((y - grid.f) / grid.e)
    inside = (row >= 0) & (row < dem.shape[0]) & (column >= 0) & (column < dem.shape[1])
    heights = np.full(len(inside), np.nan)
    heights[inside] = dem.values[row[inside].astype(int), column[inside].astype(int)]
    return heights
