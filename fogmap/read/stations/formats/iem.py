"""Airport reports from the Iowa Environmental Mesonet."""

import numpy as np
import pandas as pd

from fogmap.read.cloud_base import NO_CLOUD_BASE
from fogmap.read.stations import metar, present_weather, times
from fogmap.read.stations.cells import decode, labels, numbers, quantity
from fogmap.read.stations.formats.format import (
    Format,
    Reports,
    anywhere_at,
    first_known,
    quiet_where_blank,
    sea_level_pressure,
)
from fogmap.read.stations.tables import Table
from fogmap.read.units import convert

_COVERS = ("skyc1", "skyc2", "skyc3", "skyc4")
_AMOUNTS = metar.CLOUD_AMOUNTS | {"CLR": 0, "SKC": 0, "NCD": 0}
# The download form offers these beside, or instead of, tmpf, dwpf and sknt.
_IN_OTHER_UNITS = {"t2m": ("tmpc", "degC"), "d2m": ("dwpc", "degC"), "wind_speed": ("sped", "mph")}
_RAIN = {"p01i": "in", "p01m": "mm"}
_TRACE = 0.0001  # in either unit, where it is not written as T


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    stations = labels(cells["station"])
    reports |= {"station": stations, "time": times.parse(cells["valid"])}
    reports["visibility"] = _visibility(numbers(cells["vsby"]))
    for name, (column, unit) in _IN_OTHER_UNITS.items():
        if column in cells:
            values = quantity(cells[column], unit, name)
            reports[name] = first_known(reports.get(name, np.nan), values)
    for column, unit in _RAIN.items():
        if column in cells:
            amounts = _rain(cells[column], unit, stations)
            reports["tp"] = first_known(reports.get("tp", np.nan), amounts)
    if "alti" in cells:
        altimeter = convert(numbers(cells["alti"]), "inHg", "Pa")
        reports["msl"] = sea_level_pressure(reports.get("msl", np.nan), altimeter, stations)
    if "skyc1" in cells:
        layers = (cells[name] for name in _COVERS if name in cells)
        covers = [decode(layer, lambda code: _AMOUNTS.get(code, np.nan)) for layer in layers]
        reports["tcc"] = np.fmax.reduce(covers)
        clear = decode(cells["skyc1"], lambda code: code in metar.NO_CLOUD, blank=False)
        reports["cbh"] = np.where(clear, NO_CLOUD_BASE, reports.get("cbh", np.nan))
    if "wxcodes" in cells:
        flags = decode(cells["wxcodes"], _weather)
        reports["present_weather"] = quiet_where_blank(flags, stations, reports)
    if "metar" in cells:
        reports = _from_text(reports, metar.decode_metar(cells["metar"]))
        # The five-minute feed of US airports is coarser than their hourly reports.
        reports["special"] |= decode(cells["metar"], lambda text: "MADISHF" in text, blank=False)
    return reports


def _rain(cells: pd.Series, unit: str, stations: np.ndarray) -> np.ndarray:
    written = numbers(cells.replace("T", str(_TRACE)))
    amounts = convert(np.where(written == _TRACE, 0, written), unit, "m")
    # Airports that report no amounts at all are filled with zeros.
    return np.where(anywhere_at(stations, written > 0), amounts, np.nan)


def _visibility(miles: np.ndarray) -> np.ndarray:
    """Metric reports were rounded to 0.01 mile, which turns 1000 m into 998 m: round them back."""
    metres = convert(miles, "mi", "m")
    return np.where(miles % 0.25 == 0, metres, np.round(metres / 50) * 50)


def _weather(groups: str) -> float:
    return np.nan if groups in ("M", "null") else present_weather.from_metar(groups)


def _from_text(reports: Reports, text: Reports) -> Reports:
    """The report's own words win where the columns lose something."""
    has_text = np.isfinite(text["issued"])
    for name in ("visibility", "present_weather", "cbh"):
        reports[name] = np.where(has_text, text[name], reports.get(name, np.nan))
    for name in ("t2m", "d2m", "tcc", "wind_speed", "wind_direction"):
        reports[name] = first_known(reports.get(name, np.nan), text[name])
    return reports | {"special": text["special"], "issued": text["issued"]}


IEM = Format(
    credit="Station reports: Iowa Environmental Mesonet, Iowa State University",
    signature=("station", "valid", "vsby"),
    quantities={
        "t2m": ("tmpf", "degF"),
        "d2m": ("dwpf", "degF"),
        "msl": ("mslp", "hPa"),
        "cbh": ("skyl1", "ft"),
        "wind_speed": ("sknt", "knots"),
        "wind_direction": ("drct", "degrees"),
        "relative_humidity": ("relh", "%"),
        "longitude": ("lon", "degrees"),
        "latitude": ("lat", "degrees"),
        "elevation": ("elevation", "m"),
    },
    quirks=_quirks,
    codes=("vsby", "alti", *(column for column, _ in _IN_OTHER_UNITS.values())),
    text=("station", "valid", *_RAIN, "wxcodes", "metar", *_COVERS),
)
