"""The points of `at=`, from a table or a vector file."""

from collections.abc import Mapping
from os import PathLike
from pathlib import PurePath
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.errors import InputError
from fogmap.geo.points import Points, as_points
from fogmap.read.files import expand
from fogmap.read.stations import tables
from fogmap.read.stations.archives import texts_in
from fogmap.read.stations.cells import bad_cell, labels
from fogmap.read.stations.headers import Column, find_columns
from fogmap.read.stations.locations import TABLE_SUFFIXES, positions_in
from fogmap.read.vectors import read_vectors

PointsOrFile: TypeAlias = Points | str | PathLike


def read_points(at: PointsOrFile) -> xr.Dataset:
    """Coordinates along `station`. Ids come from `station`, else `name` or `id`, else the row."""
    if not isinstance(at, str | PathLike):
        return as_points(at)
    path, *others = expand(at)
    if others:
        raise InputError(f"The points must be in one file, but {at} holds {len(others) + 1}.")
    if PurePath(path).suffix.lower() not in TABLE_SUFFIXES:
        features = read_vectors(path, "points")
        return as_points(features.set_axis(np.arange(1, len(features) + 1)))
    with tables.naming_the_table(path):
        return as_points(_first_table(path))


def _first_table(path: str) -> pd.DataFrame:
    for name, text in texts_in(path, None):
        for table in tables.candidates(name, text):
            if (points := _points_in(table)) is not None:
                return points
    raise InputError(
        "it needs the columns longitude and latitude, in degrees. Points in another CRS go in a "
        "vector file, such as a GeoPackage."
    )


def _points_in(table: tables.Table) -> pd.DataFrame | None:
    columns = {name: rivals[0] for name, rivals in find_columns(table.header, {}).items()}
    if not columns.keys() >= {"longitude", "latitude"}:
        return None
    if not columns.keys() & {"name", "station"} and (names := _first_of_words(table, columns)):
        columns["name"] = names
    cells = table.cells((), [column.key for column in columns.values()])
    points = pd.DataFrame(positions_in(cells, columns), np.arange(1, len(cells) + 1))
    for axis in ("longitude", "latitude"):
        if (blank := points[axis].isna().to_numpy()).any():
            raise bad_cell(cells[columns[axis].key], blank, "is no position. Fill it in")
    if "name" in columns:
        points["name"] = labels(cells[columns["name"].key])
    if identity := columns.get("station"):
        # A name is better than any id but one that is called "station".
        points["id" if identity.rank else "station"] = labels(cells[identity.key])
    return points


def _first_of_words(table: tables.Table, known: Mapping[str, Column]) -> Column | None:
    """Names may stand under any header, such as "Airfield"."""
    taken = {column.header for column in known.values()}
    for header, *cells in zip(table.header, *filter(None, table.sample), strict=False):
        are_distinct = len(set(cells)) == len(cells)
        if header not in taken and are_distinct and any(map(str.isalpha, "".join(cells))):
            return Column(header, None)
    return None
