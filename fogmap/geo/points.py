"""Stations and GeoDataFrames as one kind of thing: points with an id, a position and a height."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial import KDTree

from fogmap.errors import InputError
from fogmap.geo.ground import distance
from fogmap.geo.places import Places
from fogmap.geo.surface import Surface

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

SAME_SITE_KM = 3.0
SAME_SITE_METRES = 100.0
SEASONS_FROM_DEGREES = 10  # Nearer to the equator, a station is in neither hemisphere.
POSITION = ("longitude", "latitude", "elevation")

# What `at=` takes: stations, a GeoDataFrame of points, or a DataFrame of positions.
Points: TypeAlias = xr.Dataset | xr.DataArray | pd.DataFrame


def as_points(at: Points, surface: Surface | None = None) -> xr.Dataset:
    """Coordinates along `station`. A point with no elevation takes that of the surface."""
    if isinstance(at, pd.DataFrame | pd.Series) and hasattr(at, "geometry"):
        at = _from_geometry(at)
    elif isinstance(at, pd.DataFrame):
        at = _from_columns(at, {})
    if not isinstance(at, xr.Dataset | xr.DataArray) or "station" not in {*at.dims, *at.coords}:
        raise InputError("at= takes a file of points, stations, a GeoDataFrame or a DataFrame.")
    if "station" not in at.dims:
        at = at.expand_dims("station")
    count = at.sizes["station"]
    if not count:
        raise InputError("There are no stations or points.")

    given = at.variables if isinstance(at, xr.Dataset) else at.coords
    columns = {
        name: np.array(np.broadcast_to(at[name].values if name in given else np.nan, count), float)
        for name in POSITION
    }
    if surface is not None:
        ground = surface.elevation_at(columns["longitude"], columns["latitude"])
        unknown = np.isnan(columns["elevation"])
        columns["elevation"][unknown] = ground[unknown]
    if "name" in given:
        columns["name"] = np.broadcast_to(at["name"].values, count)
    coords = {name: ("station", values) for name, values in columns.items()}
    return xr.Dataset(coords={"station": at.station.values, **coords})


def as_places(at: Points, surface: Surface | None = None) -> Places:
    """The points with their own height, and the other traits of the surface under them."""
    places = Places.of(as_points(at, surface))
    if surface is None:
        return places
    return places.with_traits(surface.traits_of(places))


def points_of(places: Places) -> xr.Dataset:
    """The inverse of `Places.of`, with numbers for ids."""
    columns = places.longitude, places.latitude, places.elevation
    coords = {name: ("station", each) for name, each in zip(POSITION, columns, strict=True)}
    return xr.Dataset(coords={"station": np.arange(len(places)), **coords})


def station_list(points: xr.Dataset, which: np.ndarray) -> str:
    """The ids of some stations, for a message."""
    return ", ".join(map(str, points.station.values[which]))


def some_names(ids: Iterable[object], most: int = 10) -> str:
    """The same for what may be hundreds."""
    names = list(map(str, ids))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def site_numbers(places: Places) -> np.ndarray:
    """A number for each station, which it shares with any other of the same site.

    An airport's METAR and SYNOP records, say, are no independent witnesses of each other.
    """
    site = np.full(len(places), -1)
    count = 0
    for i in range(len(places)):
        if site[i] >= 0:
            continue
        near = distance(places.positions[i], places.positions) <= SAME_SITE_KM
        # An unknown height keeps no stations apart.
        near &= ~(np.abs(places.elevation - places.elevation[i]) > SAME_SITE_METRES)
        site[near & (site < 0)] = count
        site[i] = count
        count += 1
    return site


def at_the_same_site(places: Places, others: Places) -> np.ndarray:
    """For each place, the nearest of the `others` if that is of its site, or else -1."""
    km, nearest = KDTree(others.positions).query(np.nan_to_num(places.positions))
    metres = np.abs(places.elevation - others.elevation[nearest])
    return np.where((km <= SAME_SITE_KM) & ~(metres > SAME_SITE_METRES), nearest, -1)


def in_the_other_hemisphere(stations: Places, places: Places) -> np.ndarray:
    """For each place, whether all the stations have its seasons half a year later."""
    all_north = (stations.latitude > SEASONS_FROM_DEGREES).all()
    all_south = (stations.latitude < -SEASONS_FROM_DEGREES).all()
    return (all_north & (places.latitude < 0)) | (all_south & (places.latitude > 0))


def _from_geometry(frame: "GeoDataFrame") -> xr.Dataset:
    if frame.crs is None:
        raise InputError("The points have no CRS. Give them one with set_crs.")
    if not (frame.geom_type == "Point").all() or frame.is_empty.any():
        raise InputError("at= takes points only. For lines and polygons, map and use by_region.")
    points = frame.geometry.to_crs(4326)
    # KML and GPX files give every point a height of 0.
    height = {"elevation": points.z} if points.z.any() else {}
    return _from_columns(frame, {"longitude": points.x, "latitude": points.y}, height)


def _from_columns(
    frame: pd.DataFrame,
    position: dict[str, pd.Series],
    defaults: dict[str, pd.Series] | None = None,
) -> xr.Dataset:
    """`position` wins over the frame's columns, and those over the `defaults`."""
    given = (defaults or {}) | {str(name).lower(): frame[name] for name in frame.columns} | position
    if not given.keys() >= {"longitude", "latitude"}:
        raise InputError("A DataFrame in at= needs the columns longitude and latitude.")
    unknown = np.full(len(frame), np.nan)
    coords = {name: ("station", np.asarray(given.get(name, unknown), float)) for name in POSITION}
    if "name" in given:
        coords["name"] = ("station", given["name"].to_numpy(object))
    return xr.Dataset(coords={"station": _ids(given, frame.index), **coords})


def _ids(columns: dict[str, pd.Series], index: pd.Index) -> np.ndarray:
    """A point with a blank goes by its row, and one whose name is taken gets a number."""
    rows = pd.Series(index.astype(str), index)
    column = next((columns[name] for name in ("station", "name", "id") if name in columns), rows)
    ids = pd.Series(np.where(column.isna(), rows, column.astype(str)))
    earlier = ids.groupby(ids).cumcount()
    return ids.where(earlier == 0, ids + " (" + (earlier + 1).astype(str) + ")").to_numpy(str)
