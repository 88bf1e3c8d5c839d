"""NOAA's Integrated Surface Database as CSV, where each cell is a list of items."""

import numpy as np
import pandas as pd

from fogmap.read.cloud_base import NO_CLOUD_BASE
from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import decode, labels
from fogmap.read.stations.formats import noaa
from fogmap.read.stations.formats.format import Format, Reports, sea_level_pressure
from fogmap.read.stations.tables import Table
from fogmap.read.stations.variables import CLEAR_VISIBILITY, WEATHER
from fogmap.read.units import convert

# variable: (column, item, unit). An item is followed by its quality, and is all nines if missing.
_ITEMS = {
    "t2m": ("tmp", 0, "0.1 degC"),
    "d2m": ("dew", 0, "0.1 degC"),
    "msl": ("slp", 0, "0.1 hPa"),
    "sp": ("ma1", 2, "0.1 hPa"),
    "cbh": ("gf1", 7, "m"),
    "wind_direction": ("wnd", 0, "degrees"),
    "wind_speed": ("wnd", 3, "0.1 m/s"),
}
_RAIN = ("aa1", "aa2", "aa3")
_WEATHER = {f"mw{n}": present_weather.MANNED for n in (1, 2, 3)} | {
    f"aw{n}": present_weather.AUTOMATIC for n in (1, 2, 3)
}


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    stations = labels(cells["station"])
    reports |= {"station": stations, "time": times.parse(cells["date"])}
    if "name" in cells:
        reports["name"] = labels(cells["name"])
    reports["special"] = decode(cells["report_type"], noaa.is_extra, blank=False)
    for name, (column, item, unit) in _ITEMS.items():
        if column in cells:
            reports[name] = convert(_item(cells[column], item), unit, WEATHER[name].units)
    reports["visibility"], suspect = decode(cells["vis"], _visibility, (np.nan, False)).T
    reports["suspect"] = suspect > 0
    if "gf1" in cells:
        oktas = decode(cells["gf1"], _total_cloud)
        reports["tcc"] = noaa.cloud_cover(oktas)
        reports["cbh"][oktas == 0] = NO_CLOUD_BASE
    if "cig" in cells:
        cavok = decode(cells["cig"], lambda text: text.endswith("Y"), blank=False)
        reports = noaa.with_cavok(reports, cavok)
    if "ma1" in cells:
        altimeter = convert(_item(cells["ma1"], 0), "0.1 hPa", "Pa")
        reports["msl"] = sea_level_pressure(reports.get("msl", np.nan), altimeter, stations)
    if rain := [decode(cells[column], _hourly_rain) for column in _RAIN if column in cells]:
        reports["tp"] = convert(np.fmax.reduce(rain), "0.1 mm", "m")
    coded = [
        present_weather.from_codes(_item(cells[column], 0), codes)
        for column, codes in _WEATHER.items()
        if column in cells
    ]
    return noaa.with_weather(reports, coded, cells.get("rem"))


def _item(cells: pd.Series, item: int) -> np.ndarray:
    return decode(cells, lambda text: _value(*text.split(",")[item : item + 2]))


def _value(text: str, quality: str = "") -> float:
    missing = len(text) > 2 and not text.strip("+9")
    return np.nan if missing or quality in noaa.SUSPECT_OR_WRONG else int(text)


def _total_cloud(text: str) -> float:
    """The opaque cover stands between the total and its quality."""
    total, _, quality, *_ = text.split(",")
    return _value(total, quality)


def _visibility(text: str) -> tuple[float, bool]:
    metres, quality, *_ = text.split(",")
    return CLEAR_VISIBILITY if int(metres) == 9999 else _value(metres), (
        quality in noaa.SUSPECT_OR_WRONG
    )


def _hourly_rain(text: str) -> float:
    hours, depth, _, quality = text.split(",")
    return _value(depth, quality) if hours == "01" else np.nan


ISD = Format(
    credit="Station reports: NOAA NCEI, Integrated Surface Database",
    signature=("station", "date", "report_type", "vis"),
    quantities={
        "longitude": ("longitude", "degrees"),
        "latitude": ("latitude", "degrees"),
        "elevation": ("elevation", "m"),
    },
    quirks=_quirks,
    zone="UTC",
    text=(
        *("station", "date", "name", "report_type", "vis", "cig", "rem"),
        *(column for column, _, _ in _ITEMS.values()),
        *_RAIN,
        *_WEATHER,
    ),
)
