"""NOAA's Global Historical Climatology Network, hourly, as pipe-separated text."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from fogmap.read.cloud_base import NO_CLOUD_BASE
from fogmap.read.stations import present_weather, times
from fogmap.read.stations.cells import decode, labels, numbers
from fogmap.read.stations.formats import noaa
from fogmap.read.stations.formats.format import Format, Reports, first_known, sea_level_pressure
from fogmap.read.stations.tables import Table
from fogmap.read.stations.variables import CLEAR_VISIBILITY, POSITION
from fogmap.read.units import convert

_QUANTITIES = {
    "visibility": ("visibility", "km"),
    "t2m": ("temperature", "degC"),
    "d2m": ("dew_point_temperature", "degC"),
    "tp": ("precipitation", "mm"),
    "sp": ("station_level_pressure", "hPa"),
    "msl": ("sea_level_pressure", "hPa"),
    "wind_speed": ("wind_speed", "m/s"),
    "wind_direction": ("wind_direction", "degrees"),
    "relative_humidity": ("relative_humidity", "%"),
    "longitude": ("longitude", "degrees"),
    "latitude": ("latitude", "degrees"),
    "elevation": ("elevation", "m"),
}
# Version 1.1 replaced sky_cover_N by single layers and by sums up to each layer.
_LAYER_KINDS = ("sky_cover", "sky_cover_layer", "sky_cover_summation")
_COVERS = tuple(f"{kind}_{n}" for kind in _LAYER_KINDS for n in (1, 2, 3, 4))
_BASES = ("sky_condition_baseht", *(f"{kind}_baseht_1" for kind in _LAYER_KINDS))
_TOTAL_COVER = "sky_condition"
_CEILING = "ceiling_height"
_CAVOK = "ceiling_height_measurement_code"
_NO_CEILING = 22_000
_WEATHER_CODES = {
    f"pres_wx_{kind}{n}": codes
    for kind, codes in (("mw", present_weather.MANNED), ("aw", present_weather.AUTOMATIC))
    for n in (1, 2, 3)
}
_WEATHER_GROUPS = ("pres_wx_au1", "pres_wx_au2", "pres_wx_au3")
_SOURCE = "visibility_source_code"
# A report without a visibility, as under CAVOK, has its type only beside other variables.
_TYPES = ("visibility_report_type", "temperature_report_type", "ceiling_height_report_type")

_MEASURED = tuple(column for name, (column, _) in _QUANTITIES.items() if name not in POSITION)
_NUMBERS = ("altimeter", _CEILING, *_BASES)
_CODES = (_TOTAL_COVER, *_COVERS, *_WEATHER_CODES, *_WEATHER_GROUPS)
_FLAGGED = (*_MEASURED, *_NUMBERS, *_CODES)
_ACCEPTED_LETTERS = "AUPIMCR"  # inherited from ISD: values that a validator accepted or mended
_SOURCES_WHERE_5_IS_REMOVED = (220, 221, 222, 223, 347, 348)


def _quirks(table: Table, cells: pd.DataFrame, reports: Reports) -> Reports:
    stations = labels(cells["station_id" if "station_id" in cells else "station"])
    reports |= {"station": stations, "name": labels(cells["station_name"]), "time": _time(cells)}
    extra = [decode(cells[column], noaa.is_extra, False) for column in _TYPES if column in cells]
    has_type = cells[_TYPES[0]].notna().to_numpy()
    reports["special"] = np.where(has_type, extra[0], np.any(extra, axis=0))

    reports = _without_failed(reports, cells)
    reports["visibility"] = _visibility(reports["visibility"], cells[_SOURCE])
    if "wind_direction" in reports:
        reports["wind_direction"][reports["wind_direction"] == 999] = np.nan
    passed = {
        column: cells[column].mask(_failed(cells, column))
        for column in (*_NUMBERS, *_CODES)
        if column in cells
    }
    if "altimeter" in passed:
        altimeter = convert(numbers(passed["altimeter"]), "hPa", "Pa")
        reports["msl"] = sea_level_pressure(reports.get("msl", np.nan), altimeter, stations)
    reports |= _clouds(passed, len(cells))
    if _CAVOK in cells:
        cavok = decode(cells[_CAVOK], lambda text: text.endswith(";Y"), blank=False)
        reports = noaa.with_cavok(reports, cavok)
    return noaa.with_weather(reports, _weather(passed), cells.get("remarks", cells.get("rem")))


def _without_failed(reports: Reports, cells: pd.DataFrame) -> Reports:
    failed = {name: _failed(cells, column) for name, (column, _) in _QUANTITIES.items()}
    # Humidity is derived from these two, and is not checked itself.
    failed["relative_humidity"] |= failed["t2m"] | failed["d2m"]
    reports["suspect"] = failed.pop("visibility")
    for name in failed.keys() & reports.keys():
        reports[name][failed[name]] = np.nan
    return reports


def _failed(cells: pd.DataFrame, column: str) -> np.ndarray:
    """Which values of a column failed a quality check."""
    quality = cells.get(f"{column}_quality_code")
    if quality is None:
        return np.zeros(len(cells), dtype=bool)
    failed = decode(quality, _is_failure, blank=False)
    if (source := cells.get(f"{column}_source_code")) is not None:
        fives = decode(quality, lambda code: code in ("5", "5.0"), blank=False)
        failed |= fives & np.isin(decode(source, _first_number), _SOURCES_WHERE_5_IS_REMOVED)
    return failed


def _is_failure(code: str) -> bool:
    """NOAA's own checks leave a letter for each failure. Other values keep their source's digit."""
    has_letter = any(mark.isalpha() and mark not in _ACCEPTED_LETTERS for mark in code)
    return has_letter or code.removesuffix(".0") in noaa.SUSPECT_OR_WRONG


def _clouds(passed: Mapping[str, pd.Series], count: int) -> Reports:
    if passed.keys().isdisjoint([_TOTAL_COVER, _CEILING, *_COVERS, *_BASES]):
        return {}
    unknown = np.full(count, np.nan)
    layers = [decode(passed[column], _last_number) for column in _COVERS if column in passed]
    cover = np.fmax.reduce([unknown, *map(noaa.cloud_cover, layers)])
    if _TOTAL_COVER in passed:  # "06;;" is the total, the opaque and the lowest cover
        total = decode(passed[_TOTAL_COVER], lambda text: _first_number(text.partition(";")[0]))
        cover = first_known(noaa.cloud_cover(total), cover)

    heights = [numbers(passed[column]) for column in (*_BASES, _CEILING) if column in passed]
    lowest = np.fmin.reduce([unknown, *heights])
    base = np.where(lowest < _NO_CEILING, lowest, np.nan)
    return {"tcc": cover, "cbh": np.where(cover == 0, NO_CLOUD_BASE, base)}


def _weather(passed: Mapping[str, pd.Series]) -> list[np.ndarray]:
    """Flags from each column of codes, as "FG:30", and of METAR groups, as "FZFG:2"."""
    coded = [
        present_weather.from_codes(decode(passed[column], _last_number), codes)
        for column, codes in _WEATHER_CODES.items()
        if column in passed
    ]
    groups = [
        decode(passed[column], lambda text: present_weather.from_metar(text.partition(":")[0]))
        for column in _WEATHER_GROUPS
        if column in passed
    ]
    return coded + groups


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


def _first_number(text: str) -> float:
    return int(digits[0]) if (digits := re.search(r"\d+", text)) else np.nan


def _last_number(text: str) -> float:
    """The number in "SN:71", "BKN:07", "FEW:02;" or ";01"."""
    return int(digits[-1]) if (digits := re.findall(r"\d+", text)) else np.nan


GHCNH = Format(
    credit="Station reports: NOAA NCEI, Global Historical Climatology Network hourly",
    signature=("station_name", "visibility", _SOURCE, _TYPES[0]),
    quantities=_QUANTITIES,
    quirks=_quirks,
    zone="UTC",
    codes=("year", "month", "day", "hour", "minute", *_NUMBERS),
    text=(
        *("station_id", "station", "station_name", "date", "remarks", "rem", _CAVOK),
        *_TYPES,
        *_CODES,
        *(f"{column}_{code}" for column in _FLAGGED for code in ("quality_code", "source_code")),
    ),
)
