"""Quality checks on one station's hourly values. What fails becomes NaN."""

from collections.abc import Iterator

import numpy as np

from fogmap.read import humidity
from fogmap.read.stations.present_weather import SNOW
from fogmap.read.stations.variables import WEATHER

Series = dict[str, np.ndarray]

# A sensor is stuck when this many readings in a row are the same.
STUCK_READINGS = {
    "visibility": 168,
    "t2m": 48,
    "d2m": 96,
    "relative_humidity": 96,
    "sp": 96,
    "msl": 96,
    "wind_speed": 168,
}
STUCK_FOG_READINGS = 48  # under 1 km, unless the air stays saturated, as on a summit in cloud
_SATURATED = 90  # percent
_DRY = 80  # percent: no fog is dense enough here to give a visibility of zero
_FAULT_GAP_HOURS = 5 * 24
_FAULT_ZEROS = 3


def set_aside(series: Series) -> Iterator[tuple[str, int, str]]:
    """Blank bad values in place, and give the variable, count and reason for each kind."""
    for name, bad, reason in _faults(series):
        if count := np.count_nonzero(bad):
            series[name][bad] = np.nan
            yield name, int(count), reason


def _faults(series: Series) -> Iterator[tuple[str, np.ndarray, str]]:
    """Lazily, so that each check sees only what passed the ones before."""
    for name, values in series.items():
        _, lowest, highest = WEATHER[name]
        impossible = (values < lowest) | (values > highest)
        yield (
            name,
            impossible | (values == 99_999) if name == "visibility" else impossible,
            ("impossible"),
        )
    if "t2m" in series and "d2m" in series:
        yield "d2m", series["d2m"] > series["t2m"] + 2, "above the air temperature"
    for name, readings in STUCK_READINGS.items():
        if name in series and name != "visibility":
            yield name, _stuck(series[name], readings), "from a stuck sensor"
    if "visibility" in series:
        visibility, moisture = series["visibility"], _humidity(series)
        snow = series.get("present_weather", np.nan) >= SNOW
        false_zeros = (visibility == 0) & (moisture < _DRY) & np.logical_not(snow)
        yield "visibility", _faulty_spells(visibility, false_zeros), "at or among false zeros"
        yield "visibility", _stuck_visibility(visibility, moisture), "from a stuck sensor"


def _humidity(series: Series) -> np.ndarray:
    unknown = np.full_like(series["visibility"], np.nan)
    air, percent = series.get("t2m", unknown), series.get("relative_humidity", unknown)
    derived = humidity.relative_humidity(air, series.get("d2m", unknown))
    return humidity.over_ice(air, np.where(np.isnan(percent), derived, percent))


def _runs(values: np.ndarray, readings: int) -> Iterator[np.ndarray]:
    """The positions in each run of so many equal readings, whatever gaps lie between them."""
    at = np.flatnonzero(~np.isnan(values))
    edges = np.flatnonzero(np.diff(values[at], prepend=np.nan, append=np.nan) != 0)
    for run in np.flatnonzero(np.diff(edges) >= readings):
        yield at[edges[run] : edges[run + 1]]


def _stuck(values: np.ndarray, readings: int) -> np.ndarray:
    stuck = np.zeros(len(values), dtype=bool)
    for run in _runs(values, readings):
        stuck[run] = values[run[0]] < np.nanmax(values)  # the top of a scale can last
    return stuck


def _stuck_visibility(visibility: np.ndarray, moisture: np.ndarray) -> np.ndarray:
    stuck = _stuck(visibility, STUCK_READINGS["visibility"]) & (visibility < 9000)
    for run in _runs(visibility, STUCK_FOG_READINGS):
        if visibility[run[0]] < 1000 and not np.fmin.reduce(moisture[run]) >= _SATURATED:
            stuck[run] = True
    return stuck


def _faulty_spells(visibility: np.ndarray, false_zeros: np.ndarray) -> np.ndarray:
    """False zeros, and the readings that a spell of them puts in doubt."""
    bad, at = false_zeros.copy(), np.flatnonzero(false_zeros)
    for spell in np.split(at, np.flatnonzero(np.diff(at) > _FAULT_GAP_HOURS) + 1):
        if len(spell) < _FAULT_ZEROS:
            continue
        during = slice(spell[0], spell[-1] + 1)
        ceiling = np.nanmax(visibility[during])
        bad[during] |= visibility[during] == 0
        # If days pass without one good visibility, the scale itself is broken, as when a digit
        # is lost. That lasts from the last reading above the spell's ceiling to the next.
        if spell[-1] - spell[0] > 48 and ceiling < np.nanquantile(visibility, 0.75):
            sound = np.r_[-1, np.flatnonzero(visibility > ceiling * 1.01), len(visibility)]
            after = np.searchsorted(sound, spell[0])
            bad[sound[after - 1] + 1 : sound[after]] = True
    return bad & ~np.isnan(visibility)
