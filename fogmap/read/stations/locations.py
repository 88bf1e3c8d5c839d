"""Where stations are: from a table, a vector file, or the reports themselves."""

import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import TypeAlias

import numpy as np
import pandas as pd

from fogmap.errors import InputError
from fogmap.read.files import expand
from fogmap.read.stations import tables, times
from fogmap.read.stations.archives import texts_in
from fogmap.read.stations.cells import bad_cell, labels, quantity
from fogmap.read.stations.headers import Column, find_columns
from fogmap.read.stations.variables import POSITION
from fogmap.read.units import convertible

Locations: TypeAlias = str | os.PathLike[str] | pd.DataFrame
TABLE_SUFFIXES = {".csv", ".tsv", ".psv", ".txt", ".dat", ".xls", ".xlsx", ".gz", ""}


def read_locations(locations: Locations, *, encoding: str | None = None) -> pd.DataFrame:
    """Rows of station, longitude, latitude and, where given, name, elevation and start.

    `encoding` is that of a text table, such as "cp1257". By default it is detected.
    """
    if isinstance(locations, pd.DataFrame):
        return _first_list("locations", [_from_frame(locations, "locations")])
    lists = [_read_file(path, encoding) for path in expand(locations)]
    return pd.concat(lists, ignore_index=True)


def place(listed: pd.DataFrame, middles: pd.Series) -> pd.DataFrame:
    """The listed row for each station of `middles`, the times halfway through their records."""
    rows = listed.groupby(listed["station"].map(_comparable)).indices
    if "name" in listed:  # reports may give only the name of a station that the list numbers
        rows = listed.groupby(listed["name"].map(_comparable, na_action="ignore")).indices | rows
    row_of_station = {}
    for station, middle in middles.items():
        periods = listed.iloc[rows.get(_comparable(str(station)), [])]
        if "start" in periods and len(periods) > 1:
            begun = periods["start"][periods["start"] <= middle]
            start = begun.max() if len(begun) else periods["start"].min()
            periods = periods[periods["start"] == start].tail(1)
        if len(periods) > 1 and len(periods[["longitude", "latitude"]].drop_duplicates()) > 1:
            raise InputError(
                f"locations (--locations) has several positions for station {station}. "
                "Keep one, or add a column 'start' with the date from which each holds."
            )
        if len(periods):
            row_of_station[station] = periods.index[0]
    return listed.loc[list(row_of_station.values())].set_axis(
        pd.Index(list(row_of_station), dtype=object)
    )


def _comparable(station: str) -> str:
    """Spreadsheets drop the zero of 06240."""
    return station.lstrip("0").upper()


def _read_file(path: str, encoding: str | None) -> pd.DataFrame:
    if PurePath(path).suffix.lower() in TABLE_SUFFIXES:
        texts = texts_in(path, encoding)
        return _first_list(path, [t for name, text in texts for t in tables.candidates(name, text)])
    import geopandas

    try:
        return _first_list(path, [_from_frame(geopandas.read_file(path), path)])
    except RuntimeError as error:  # the base of GDAL's errors
        raise InputError(f"Cannot read {path} as a table or a vector file: {error}") from error


def _from_frame(frame: pd.DataFrame, name: str) -> tables.Table:
    if getattr(frame, "active_geometry_name", None):
        if set(frame.geom_type) - {"Point", None}:
            raise InputError(f"{name} must hold points, one for each station.")
        points = (frame.to_crs(4326) if frame.crs else frame).geometry
        found = find_columns([str(column) for column in frame.columns], {})
        stale = [c.header for axis in ("longitude", "latitude") for c in found.get(axis, [])]
        frame = pd.DataFrame(frame.drop(columns=[points.name, *stale]))
        frame = frame.assign(longitude=points.x, latitude=points.y)
        if "elevation" not in found and points.has_z.any() and points.z.any():
            frame["elevation"] = points.z
    return tables.from_frame(frame, name)


def _first_list(name: str, candidates: list[tables.Table]) -> pd.DataFrame:
    with tables.naming_the_table(name):
        for table in candidates:
            if (listed := _read_list(table)) is not None:
                return listed
        raise InputError("locations (--locations) needs columns station, longitude and latitude.")


def _read_list(table: tables.Table) -> pd.DataFrame | None:
    columns = {name: rivals[0] for name, rivals in find_columns(table.header, {}).items()}
    identity = columns.get("station", columns.get("name"))
    if identity is None or not columns.keys() >= {"longitude", "latitude"}:
        return None
    cells = table.cells((), [column.key for column in columns.values()])
    listed = pd.DataFrame({"station": labels(cells[identity.key])})
    if "name" in columns:
        listed["name"] = labels(cells[columns["name"].key])
    if "start" in columns:
        listed["start"] = times.dates(cells[columns["start"].key].fillna("1900-01-01"))
    return listed.assign(**positions_in(cells, columns)).dropna(subset="station")


def positions_in(cells: pd.DataFrame, columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """Those of longitude, latitude and elevation that a table has."""
    positions = {}
    for name in columns.keys() & POSITION:
        unit, lowest, highest, _ = POSITION[name]
        if name == "elevation" and not convertible(unit := columns[name].unit or unit, "m"):
            raise InputError(
                f"the unit of column '{columns[name].header}' is unknown. Use m or ft."
            )
        column = cells[columns[name].key]
        values = quantity(column, unit, name)
        outside = (values < lowest) | (values > highest)
        if name != "elevation" and outside.any():
            problem = f"is not a {name} in degrees. The columns may be swapped, or projected"
            raise bad_cell(column, outside, problem)
        positions[name] = np.where(outside, np.nan, values)  # -999 for an unknown height
    return positions
