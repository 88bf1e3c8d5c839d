"""The archives of rp5.ru, for weather stations and airports, in English or Russian."""

import cmath
import math
import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from fogmap.read.cloud_base import NO_CLOUD_BASE
from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import decode, numbers
from fogmap.read.stations.formats.format import Format, Reports, first_known, quiet_where_blank
from fogmap.read.stations.tables import Table
from fogmap.read.units import convert

_COMPASS = {"north|север": 1, "east|вост": 1j, "south|юг": -1, "west|запад": -1j}
_NO_CLOUD = re.compile("no clouds|облаков нет|no significant|нет существенной", re.I)
_LESS_THAN = re.compile("less|менее|<", re.I)
# Weather of the past hour is worded like present weather, but without a strength or a trend.
_PRESENT = re.compile(
    "light|moderate|heavy|violent|with or without fog|sky|patches|rime|hour"
    "|слаб|умерен|сильн|с туманом или без|неб[оа]|обрывк|местами|изморо|час"
)
_ASIDES = re.compile("and/or snow|и/или снегом|with or without.*|с (туманом|дождем) или без.*")
_NOT_AT_THE_STATION = re.compile("shallow|distance|приземн|расстоян")


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    stated = re.search(r"(?:WMO_ID|METAR)=(\w+)", table.preamble, re.I)
    reports["station"] = stated[1] if stated else PurePath(table.name).name.split(".")[0]
    reports["time"] = times.parse(cells[table.keys[0]])
    reports["visibility"] = convert(decode(cells["vv"], _amount), "km", "m")
    reports["wind_direction"] = decode(cells["dd"], _direction)
    if "p0" in cells:  # the airport archive's spelling of Po
        reports["sp"] = convert(numbers(cells["p0"]), "mmHg", "Pa")
    if "n" in cells and "h" in cells:
        reports["tcc"] = decode(cells["n"], _cloud_cover)
        clear = np.where(reports["tcc"] == 0, NO_CLOUD_BASE, np.nan)
        reports["cbh"] = first_known(decode(cells["h"], _cloud_base), clear)
    if "c" in cells:
        reports["cbh"], reports["tcc"] = decode(cells["c"], _layers, (np.nan, np.nan)).T
    if "rrr" in cells and "tr" in cells and (hourly := numbers(cells["tr"]) == 1).any():
        rain = decode(cells["rrr"], lambda text: np.nan_to_num(_amount(text)))
        reports["tp"] = np.where(hourly, convert(rain, "mm", "m"), np.nan)
    if "ww" in cells:
        flags = decode(cells["ww"], present_weather.from_words if "c" in cells else _synoptic)
        reports["present_weather"] = quiet_where_blank(flags, reports["station"], reports)
    return reports


def _amount(text: str) -> float:
    """A number, the middle of "600-1000", or half of "less than 0.1"."""
    figures = [float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", text.replace(",", "."))]
    if not figures:
        return np.nan
    middle = sum(figures) / len(figures)
    return middle / 2 if len(figures) == 1 and _LESS_THAN.search(text) else middle


def _direction(text: str) -> float:
    """In "north-northeast" the first point is met halfway by the rest."""
    words = re.findall("|".join(_COMPASS), text.lower())
    points = [point for word in words for names, point in _COMPASS.items() if word in names]
    if not points:
        return np.nan
    rest = sum(points[1:])
    return round(math.degrees(cmath.phase(points[0] + rest / (abs(rest) or 1))) % 360, 1) or 360


def _cloud_cover(text: str) -> float:
    if _NO_CLOUD.search(text):
        return 0
    return 1 if re.search("obscured|не видно", text) else _amount(text) / 100


def _cloud_base(text: str) -> float:
    return NO_CLOUD_BASE if _NO_CLOUD.search(text) else _amount(text)


def _layers(text: str) -> tuple[float, float]:
    """Base and cover from an airport's "Scattered clouds (40-50%) 600 m, Overcast (100%) 900 m"."""
    if _NO_CLOUD.search(text):
        return NO_CLOUD_BASE, np.nan
    bases = map(float, re.findall(r"(\d+) [mм]\b", text))
    covers = (_amount(cover) / 100 for cover in re.findall(r"\(([^()]*%)\)", text))
    return min(bases, default=np.nan), max(covers, default=np.nan)


def _synoptic(text: str) -> int:
    """Flags for the wording of a WMO present-weather code."""
    sentence = text.lower().split(". ")[0]
    if not _PRESENT.search(sentence) or _NOT_AT_THE_STATION.search(sentence):
        return 0
    return present_weather.from_words(_ASIDES.sub("", sentence).replace("patches", ""))


RP5 = Format(
    credit="Station reports: Raspisaniye Pogodi (rp5.ru)",
    signature=("t", "u", "dd", "ff", "ff10", "vv"),
    quantities={
        "t2m": ("t", "degC"),
        "d2m": ("td", "degC"),
        "sp": ("po", "mmHg"),
        "msl": ("p", "mmHg"),
        "wind_speed": ("ff", "m/s"),
        "relative_humidity": ("u", "%"),
    },
    quirks=_quirks,
    codes=("p0", "tr"),
    text=("vv", "dd", "n", "h", "c", "rrr", "ww"),
    time_comes_first=True,
)
