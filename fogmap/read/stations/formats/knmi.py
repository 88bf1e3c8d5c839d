"""Hourly records of the Royal Netherlands Meteorological Institute."""

import re

import numpy as np
import pandas as pd

from fogmap.errors import InputError
from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import labels, numbers
from fogmap.read.stations.formats.format import Format, Reports
from fogmap.read.stations.tables import Table
from fogmap.read.stations.variables import POSITION

# The middle of each code's interval, in metres. Code 89 is anything over 70 km.
_VISIBILITY = np.full(100, np.nan)
_VISIBILITY[:50] = np.arange(50, 5000, 100)
_VISIBILITY[50] = 5500
_VISIBILITY[56:80] = np.arange(6500, 30_000, 1000)
_VISIBILITY[80:89] = np.arange(32_500, 75_000, 5000)
_VISIBILITY[89] = 75_000

_VARIABLE_WIND = 990
# Downloads from the selection form list their stations above the header.
_LISTED_STATION = re.compile(r"^# +(\d+):? +(-?\d+\.\d+) +(\d+\.\d+) +(-?[\d.]+) +(.*\S)", re.M)


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    hour = "hh" if "hh" in cells else "h"
    if hour not in cells:
        raise InputError("these are KNMI's daily values. Fetch the hourly ones (uurgegevens).")
    reports["station"] = labels(cells["stn"])
    reports["time"] = times.dates(cells["yyyymmdd"]) + times.clock(cells[hour])
    if "vv" in cells:
        reports["visibility"] = present_weather.from_codes(numbers(cells["vv"]), _VISIBILITY)
    if "tp" in reports:
        reports["tp"] = reports["tp"].clip(min=0)  # -1 is a trace
    if "tcc" in reports:
        reports["tcc"] = reports["tcc"].clip(max=1)  # 9 is a hidden sky
    if "wind_direction" in reports:
        direction = reports["wind_direction"]
        direction[(direction == 0) | (direction == _VARIABLE_WIND)] = np.nan
    if "ww" in cells and "ix" in cells:
        reports["present_weather"] = _weather(numbers(cells["ww"]), numbers(cells["ix"]))
    if listed := {station: rest for station, *rest in _LISTED_STATION.findall(table.preamble)}:
        places = pd.DataFrame(listed, index=[*POSITION, "name"]).T.reindex(reports["station"])
        reports |= {name: places[name].to_numpy(float) for name in POSITION}
        reports["name"] = places["name"].to_numpy()
    return reports


def _weather(codes: np.ndarray, indicator: np.ndarray) -> np.ndarray:
    """IX tells which code table WW is from, or that there was nothing to report."""
    return np.select(
        [np.isin(indicator, (1, 4)), indicator == 7, np.isin(indicator, (2, 5))],
        [
            present_weather.from_codes(codes, present_weather.MANNED),
            present_weather.from_codes(codes, present_weather.AUTOMATIC),
            0,
        ],
        np.nan,
    )


KNMI = Format(
    credit="Station reports: Royal Netherlands Meteorological Institute (KNMI)",
    signature=("stn", "yyyymmdd"),
    quantities={
        "t2m": ("t", "0.1 degC"),
        "d2m": ("td", "0.1 degC"),
        "tp": ("rh", "0.1 mm"),
        "msl": ("p", "0.1 hPa"),
        "ssrd": ("q", "J/cm2"),
        "tcc": ("n", "oktas"),
        "wind_speed": ("ff", "0.1 m/s"),
        "wind_direction": ("dd", "degrees"),
        "relative_humidity": ("u", "%"),
    },
    quirks=_quirks,
    zone="UTC",
    codes=("stn", "yyyymmdd", "hh", "h", "vv", "ww", "ix"),
)
