"""From reports to one checked value for each station and hour."""

import os
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.calendar.clock import solar_offset
from fogmap.errors import InputError, warn
from fogmap.geo.ground import wrapped
from fogmap.overrule import RECORD_CHECKS, is_on
from fogmap.provenance import CREDITS, as_read_from
from fogmap.read import humidity
from fogmap.read.files import Paths, expand
from fogmap.read.stations import latest
from fogmap.read.stations.checks import screened
from fogmap.read.stations.hourly import hour_of, routine_reports
from fogmap.read.stations.locations import Locations, place, read_locations
from fogmap.read.stations.present_weather import FLAG_ATTRS
from fogmap.read.stations.reports import Zones, read_reports
from fogmap.read.stations.variables import POSITION, WEATHER

MAX_YEARS = 150
MAX_STATION_HOURS = 50_000_000  # 200 MB a variable: 190 stations for 30 years


def read_stations(
    paths: Paths | pd.DataFrame,
    locations: Locations | None = None,
    timezone: Zones = None,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    period: tuple[str | None, str | None] | None = None,
    checks: bool = True,
    encoding: str | None = None,
) -> xr.Dataset:
    """Hourly observations as (station, time), in UTC and fogmap's units.

    `locations` is a table or vector file of positions, and overrides those in the reports.
    `period` keeps the reports from its first to its last date, such as ("2015", "2020").
    `checks=False` keeps doubtful values; otherwise `attrs["set_aside"]` accounts for them.
    The other options are those of `read_reports`.
    """
    listed = None if locations is None else read_locations(locations, encoding=encoding)
    if isinstance(locations, str | os.PathLike) and not isinstance(paths, pd.DataFrame):
        # The list of stations often lies in the folder of reports.
        paths = sorted(set(expand(paths)) - set(expand(locations))) or paths
    reports = read_reports(paths, timezone, columns=columns, units=units, encoding=encoding)
    credits = reports.attrs.pop(CREDITS).splitlines()
    if period is not None:
        reports = _within(reports, period)
    rows = dict(sorted(reports.groupby("station", sort=False).indices.items()))
    data, notes = _hourly(reports, rows, checks)
    places = _places(reports, rows, listed)
    for name, variable in POSITION.items():
        data.coords[name] = ("station", places[name].to_numpy(float), {"units": variable.units})
    data.coords["name"] = ("station", places["name"].to_numpy(object))
    data.attrs["day_offset"] = _day_offset(places)
    data = screened(data, [name for name in RECORD_CHECKS if checks and is_on(name)], notes)
    files = [] if isinstance(paths, pd.DataFrame) else expand(paths)
    return as_read_from(_without_empty_variables(_complete_humidity(data)), files, credits)


def period_ends(period: tuple[str | None, str | None]) -> tuple[pd.Period | None, pd.Period | None]:
    try:
        first, last = (pd.Period(str(end)) if end else None for end in period)
    except ValueError as error:
        raise InputError(f"period must be two dates, such as ('2015', '2020'): {error}") from error
    return first, last


def _within(reports: pd.DataFrame, period: tuple[str | None, str | None]) -> pd.DataFrame:
    first, last = period_ends(period)
    time = reports["time"].dt.tz_localize(None)
    inside = time.between(
        first.start_time if first else time.min(), last.end_time if last else time.max()
    )
    if not inside.any():
        raise InputError(f"The reports run from {time.min()} to {time.max()}, outside the period.")
    return reports[inside].reset_index(drop=True)


def _hourly(
    reports: pd.DataFrame, rows: dict[str, np.ndarray], checks: bool
) -> tuple[xr.Dataset, dict[str, list[str]]]:
    minutes = (reports["time"].to_numpy("datetime64[s]").astype(int) + 30) // 60
    hours = hour_of(minutes)
    special, suspect = (
        reports[flag].to_numpy() if flag in reports else np.zeros(len(reports), dtype=bool)
        for flag in ("special", "suspect")
    )
    routine = [own[routine_reports(minutes[own], special[own])] for own in rows.values()]
    time = _time_axis(hours, np.concatenate(routine), reports["station"], len(rows))
    hours -= time[0].astype("datetime64[h]").astype(int)
    values = {name: reports[name].to_numpy() for name in WEATHER if name in reports}
    grids = {name: np.full((len(rows), len(time)), np.nan, np.float32) for name in values}
    notes, newest = {}, {}
    for i, (station, own) in enumerate(rows.items()):
        notes[station] = _repeats(minutes[own], values.get("visibility", minutes)[own])
        for name, column in values.items():
            known = routine[i][~np.isnan(column[routine[i]])]
            if name == "visibility" and checks and (flagged := suspect[known]).any():
                notes[station].append(f"{flagged.sum()} visibility flagged by the archive")
                known = known[~flagged]
            grids[name][i, hours[known]] = column[known]  # of several for one hour, the last stays
        if len(routine[i]):
            in_last_hour = routine[i][hours[routine[i]] == hours[routine[i]].max()]
            minute = int(minutes[in_last_hour[-1]])
            later = own[(minutes[own] > minute) & ~suspect[own]]
            reported = {name: column[later] for name, column in values.items()}
            newest[station] = latest.describe(minutes[later], minute, reported)
    variables = {name: (("station", "time"), grid, _attrs(name)) for name, grid in grids.items()}
    coords = {"station": np.array(list(rows), object), "time": time}
    return xr.Dataset(variables, coords, latest.as_attribute(newest)), notes


def _time_axis(hours: np.ndarray, used: np.ndarray, stations: pd.Series, count: int) -> np.ndarray:
    if not len(used):
        raise InputError("The files hold only special reports, and no routine ones.")
    first, last = used[hours[used].argmin()], used[hours[used].argmax()]
    start, end = hours[[first, last]].astype("datetime64[h]")
    length = int(hours[last] - hours[first]) + 1
    if length > MAX_YEARS * 8766 or length * count > MAX_STATION_HOURS:
        raise InputError(
            f"The reports of {count} station(s) run from {start} (station {stations[first]}) to "
            f"{end} (station {stations[last]}), past the limit of {MAX_YEARS} years or "
            f"{MAX_STATION_HOURS:,} station-hours. Mend a mistyped year, read fewer files, or "
            "give period."
        )
    return np.arange(start, end + 1).astype("datetime64[ns]")


def _repeats(minutes: np.ndarray, visibility: np.ndarray) -> list[str]:
    order = np.argsort(minutes, kind="stable")
    repeated = np.diff(minutes[order]) == 0
    differing = np.count_nonzero(repeated & (np.abs(np.diff(visibility[order])) > 0))
    remark = f" ({differing} with another visibility)" if differing else ""
    return [f"{repeated.sum()} repeated reports{remark}"] if repeated.any() else []


def _complete_humidity(obs: xr.Dataset) -> xr.Dataset:
    """Dew point and relative humidity each fill the other's gaps, in place."""
    if "t2m" not in obs or ("d2m" not in obs and "relative_humidity" not in obs):
        return obs
    air = obs["t2m"].values
    for name in ("d2m", "relative_humidity"):
        if name not in obs:
            obs[name] = (obs["t2m"].dims, np.full_like(air, np.nan), _attrs(name))
    dew, percent = obs["d2m"].values, obs["relative_humidity"].values
    no_dew = np.isnan(dew) & (percent > 0)
    no_percent = np.isnan(percent) & ~np.isnan(dew)
    dew[no_dew] = humidity.dew_point(air[no_dew], percent[no_dew])
    percent[no_percent] = humidity.relative_humidity(air[no_percent], dew[no_percent]).clip(max=100)
    return obs


def _without_empty_variables(obs: xr.Dataset) -> xr.Dataset:
    """Visibility always stays, and so does the direction of a wind that was calm or variable."""
    kept = {str(name) for name in obs if not np.isnan(obs[name].values).all()} | {"visibility"}
    if "wind_speed" in kept:
        kept.add("wind_direction")
    return obs[[name for name in WEATHER if name in obs and name in kept]]


def _attrs(name: str) -> dict[str, object]:
    return {"units": WEATHER[name].units} | (FLAG_ATTRS if name == "present_weather" else {})


def _places(
    reports: pd.DataFrame, rows: dict[str, np.ndarray], listed: pd.DataFrame | None
) -> pd.DataFrame:
    """A row for each station: its position, name and clock."""
    details = [*POSITION, "name", "day_offset"]
    given = reports.columns.intersection(details)
    places = pd.DataFrame(index=pd.Index(list(rows), dtype=object))
    if len(given):
        places = reports[given].groupby(reports["station"]).last().reindex(places.index)
    if listed is not None:
        time = reports["time"].to_numpy("datetime64[s]")
        middles = pd.Series(
            {station: np.sort(time[own])[len(own) // 2] for station, own in rows.items()}
        )
        places = place(listed, middles).combine_first(places).reindex(places.index)
    places = places.reindex(columns=details)
    for name, possible in POSITION.items():
        places[name] = places[name].where(places[name].between(possible.lowest, possible.highest))
    places["longitude"] = wrapped(places["longitude"])
    places["name"] = places["name"].astype(object).where(places["name"].notna(), places.index)
    lost = places.index[places["longitude"].isna() | places["latitude"].isna()]
    if len(lost) and (listed is not None or len(lost) < len(places)):
        warn(f"No position for station {', '.join(lost)}. Add it to locations (--locations).")
    return places


def _day_offset(places: pd.DataFrame) -> float:
    """The files' own clock where that is local, or else the hour nearest to mean solar time."""
    if places["day_offset"].notna().any():
        return float(places["day_offset"].mode()[0])
    longitude = places["longitude"].dropna().to_numpy(float)
    return solar_offset(longitude) if len(longitude) else 0.0
