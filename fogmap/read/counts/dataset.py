"""Counts as one checked Dataset of `fog_days` (station, year, month)."""

import os
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.errors import InputError, warn
from fogmap.geo.points import as_points, some_names
from fogmap.provenance import as_read_from
from fogmap.read.counts.checks import screened
from fogmap.read.counts.tables import EXPECTED, by_month, read_rows
from fogmap.read.files import Paths, expand
from fogmap.read.stations import tables
from fogmap.read.stations.archives import texts_in
from fogmap.read.stations.dataset import period_ends
from fogmap.read.stations.locations import Locations, place, read_locations
from fogmap.read.stations.variables import POSITION

DIMS = ("station", "year", "month")
MAX_STATION_MONTHS = 100_000_000
ATTRS = {"long_name": "counted fog days in the month", "units": "1"}


def read_counts(
    paths: Paths | pd.DataFrame, locations: Locations | None = None, *, encoding: str | None = None
) -> xr.Dataset:
    """Counted `fog_days` as (station, year, month), with NaN where nothing was observed.

    It reads any table of fog days by month, or of fog or its hours by day, and Météo-France's
    monthly files. Records that are plainly broken or partial are set aside, and named in
    `attrs["set_aside"]`.

    `locations` is a table or vector file of positions, and overrides those in the counts.
    `encoding` is that of text files, such as "cp1257". By default it is detected.
    """
    listed = None if locations is None else read_locations(locations, encoding=encoding)
    if isinstance(paths, pd.DataFrame):
        files = []
        rows = _rows_of("The table", [("table", [tables.from_frame(paths, "table")])])
    else:
        files = expand(paths)
        if isinstance(locations, str | os.PathLike):  # It often lies beside the counts.
            files = [file for file in files if file not in expand(locations)] or files
        rows = pd.concat([_rows_in_file(file, encoding) for file in files], ignore_index=True)

    fog_days = by_month(rows)
    if fog_days.empty:
        raise InputError(
            "No month has a count. A table by day must list the days without fog too, and nine "
            "in ten of a month's days."
        )
    counts = _as_dataset(fog_days)
    stations = _stations(rows, listed).loc[counts.station.values]
    for name, column in stations.items():
        attrs = {"units": POSITION[name].units} if name in POSITION else {}
        counts.coords[name] = ("station", column.to_numpy(float if attrs else object), attrs)
    if (unplaced := stations.longitude.isna() | stations.latitude.isna()).any():
        warn(f"No position is known for {some_names(stations.index[unplaced])}. Pass locations.")
    credits = rows.credit.dropna().unique() if "credit" in rows else ()
    return as_read_from(screened(counts), files, credits)


def within(counts: xr.Dataset, period: tuple[str | None, str | None]) -> xr.Dataset:
    """The months from that of the first date to that of the last, such as ("2015", "2020-06")."""
    first, last = period_ends(period)
    month = 12 * counts.year + counts.month
    inside = xr.ones_like(month, bool)
    if first:
        inside &= month >= 12 * first.start_time.year + first.start_time.month
    if last:
        inside &= month <= 12 * last.end_time.year + last.end_time.month
    counts = counts.where(inside).dropna("year", how="all")
    if not counts.sizes["year"]:
        raise InputError("The counts have no month within the period.")
    return counts


def is_counts(ds: object) -> bool:
    return isinstance(ds, xr.Dataset) and "fog_days" in ds and "time" not in ds.dims


def as_counts(counts: xr.Dataset) -> xr.Dataset:
    """Counts that the user may have built or changed, with every month of their years."""
    if not is_counts(counts) or not set(DIMS) <= set(counts.fog_days.coords):
        raise InputError(
            "Counts must be fog_days by station, year and month, as read_counts or "
            "obs.fog.fog_days(by='month') gives them."
        )
    counts = counts.expand_dims([dim for dim in DIMS if dim not in counts.dims])
    if set(counts.fog_days.dims) != set(DIMS) or not counts.fog_days.size:
        raise InputError(f"Counts must be {DIMS}, but these are {dict(counts.fog_days.sizes)}.")
    years = np.arange(int(counts.year.min()), int(counts.year.max()) + 1)
    fog_days = counts.fog_days.astype(np.float32).reindex(year=years, month=np.arange(1, 13))
    counts = fog_days.transpose(*DIMS).compute().to_dataset().assign_attrs(counts.attrs)
    return screened(counts.assign_coords(as_points(counts).coords))


def _rows_in_file(file: str, encoding: str | None) -> pd.DataFrame:
    texts = texts_in(file, encoding)
    return _rows_of(file, ((name, tables.candidates(name, text)) for name, text in texts))


def _rows_of(source: str, parts: Iterable[tuple[str, Iterable[tables.Table]]]) -> pd.DataFrame:
    """Each part, such as a sheet, comes with the tables that it may be."""
    found = []
    for name, candidates in parts:
        with tables.naming_the_table(name):
            rows = next((rows for rows in map(read_rows, candidates) if rows is not None), None)
        if rows is not None:
            found.append(rows)
    if not found:
        raise InputError(f"{source} holds no counts of fog. They need {EXPECTED}.")
    return pd.concat(found, ignore_index=True)


def _as_dataset(fog_days: pd.Series) -> xr.Dataset:
    station, ids = pd.factorize(fog_days.index.get_level_values("station"), sort=True)
    start = pd.DatetimeIndex(fog_days.index.get_level_values("start"))
    years = np.arange(start.year.min(), start.year.max() + 1)
    if 12 * len(ids) * len(years) > MAX_STATION_MONTHS:
        raise InputError(
            f"{len(ids):,} stations from {years[0]} to {years[-1]} are past the limit of "
            f"{MAX_STATION_MONTHS:,} station-months. Mend a mistyped year, or read fewer files."
        )
    values = np.full((len(ids), len(years), 12), np.nan, np.float32)
    values[station, start.year - years[0], start.month - 1] = fog_days
    coords = {"station": np.array(ids, object), "year": years, "month": np.arange(1, 13)}
    return xr.Dataset({"fog_days": (DIMS, values, ATTRS)}, coords, {"by": "month"})


def _stations(rows: pd.DataFrame, listed: pd.DataFrame | None) -> pd.DataFrame:
    """By id. A station that has moved is where its last row puts it."""
    columns = [*POSITION, "name", *(["network"] if "network" in rows else [])]
    by_station = rows.sort_values("start", kind="stable").groupby("station")
    stations = by_station[[name for name in columns if name in rows]].last()
    stations = stations.reindex(columns=columns).astype({"name": object})
    if listed is not None:
        stations.update(place(listed, by_station.start.median()))
    return stations.fillna({"name": stations.index.to_series()})
