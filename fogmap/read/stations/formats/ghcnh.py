"""NOAA's Global Historical Climatology Network, hourly, as pipe-separated text."""

import re

import numpy as np
import pandas as pd

from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import decode, labels, numbers
from fogmap.read.stations.formats import noaa
from fogmap.read.stations.formats.format import Format, Reports, sea_level_pressure
from fogmap.read.stations.tables import Table
from fogmap.read.stations.variables import CLEAR_VISIBILITY, NO_CLOUD_BASE
from fogmap.read.units import convert

_QUANTITIES = {
    "visibility": ("visibility", "km"),
    "t2m": ("temperature", "degC"),
    "d2m": ("dew_point_temperature", "degC"),
    "tp": ("precipitation", "mm"),
    "sp": ("station_level_pressure", "hPa"),
    "msl": ("sea_level_pressure", "hPa"),
    "cbh": ("sky_cover_baseht_1", "m"),
    "wind_speed": ("wind_speed", "m/s"),
    "wind_direction": ("wind_direction", "degrees"),
    "relative_humidity": ("relative_humidity", "%"),
    "longitude": ("longitude", "degrees"),
    "latitude": ("latitude", "degrees"),
    "elevation": ("elevation", "m"),
}
_QUALITY = {name: f"{column}_quality_code" for name, (column, _) in _QUANTITIES.items()}
_COVERS = ("sky_cover_1", "sky_cover_2", "sky_cover_3")
_WEATHER = {
    f"pres_wx_{kind}{n}": codes
    for kind, codes in (("mw", present_weather.MANNED), ("aw", present_weather.AUTOMATIC))
    for n in (1, 2, 3)
}
_SOURCE, _TYPE = "visibility_source_code", "visibility_report_type"


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    stations = labels(cells["station_id" if "station_id" in cells else "station"])
    reports |= {"station": stations, "name": labels(cells["station_name"]), "time": _time(cells)}
    reports["special"] = decode(cells[_TYPE], noaa.is_extra, blank=False)
    for name, column in _QUALITY.items():
        if column in cells:
            flagged = cells[column].isin(noaa.SUSPECT_OR_WRONG).to_numpy()
            if name == "visibility":
                reports["suspect"] = flagged
            else:
                reports[name][flagged] = np.nan
    reports["visibility"] = _visibility(reports["visibility"], cells[_SOURCE])
    if "wind_direction" in reports:
        reports["wind_direction"][reports["wind_direction"] == 999] = np.nan
    if "altimeter" in cells:
        altimeter = convert(numbers(cells["altimeter"]), "hPa", "Pa")
        reports["msl"] = sea_level_pressure(reports.get("msl", np.nan), altimeter, stations)
    if layers := [decode(cells[column], _code) for column in _COVERS if column in cells]:
        oktas = np.fmax.reduce(layers)
        reports["tcc"] = np.where(oktas <= 9, np.minimum(oktas / 8, 1), np.nan)
        reports["cbh"] = np.where(oktas == 0, NO_CLOUD_BASE, reports.get("cbh", np.nan))
    coded = [
        present_weather.from_codes(decode(cells[column], _code), codes)
        for column, codes in _WEATHER.items()
        if column in cells
    ]
    return noaa.with_weather(reports, coded, cells.get("remarks", cells.get("rem")))


def _time(cells: pd.DataFrame) -> pd.DatetimeIndex:
    if "date" in cells:
        return times.parse(cells["date"])
    days = times.from_parts(cells, "year", "month", "day")
    return days + times.clock(cells["hour"]) + times.clock(cells["minute"], 1)


def _visibility(metres: np.ndarray, source: pd.Series) -> np.ndarray:
    """Some of the archive's sources give metres where kilometres belong."""
    usual = pd.Series(metres).groupby(source.to_numpy(), dropna=False).transform("median")
    metres = np.where(usual > 200_000, metres / 1000, metres)
    return np.where(np.round(metres) == 9999, CLEAR_VISIBILITY, metres)


def _code(text: str) -> float:
    """The number in "SN:71" or "BKN:07"."""
    return int(digits[0]) if (digits := re.search(r"\d+$", text)) else np.nan


GHCNH = Format(
    signature=("station_name", "visibility", _SOURCE, _TYPE),
    quantities=_QUANTITIES,
    quirks=_quirks,
    zone="UTC",
    codes=("year", "month", "day", "hour", "minute", "altimeter"),
    text=(
        *("station_id", "station", "station_name", "date", "remarks", "rem", _SOURCE, _TYPE),
        *_QUALITY.values(),
        *_COVERS,
        *_WEATHER,
    ),
)
