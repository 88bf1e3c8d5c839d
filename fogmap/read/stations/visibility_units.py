"""Find visibility that is in another unit than it claims, at one station or for some time.

The witness is a day's best visibility in dry air. That is 10 km or more almost anywhere, and much
the same at neighbouring stations, so a wrong unit shows as a lasting factor on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fogmap.read.stations.record import DRY, SATURATED, Record, median_of_known, spells_between
from fogmap.read.stations.variables import MISSING_VISIBILITY, WEATHER
from fogmap.read.units import FOOT


@dataclass(frozen=True)
class TooLow:
    """A spell that never reaches `ceiling`, and is `factor` too low on `days` dry days."""

    ceiling: float
    factor: float
    days: int


# Kilometres and miles show within a day. Tens or hundreds of metres could be haze, until they last.
TOO_LOW = (
    TooLow(ceiling=200, factor=200, days=1),
    TooLow(ceiling=800, factor=50, days=4),
    TooLow(ceiling=8000, factor=5, days=7),
    TooLow(ceiling=8000, factor=3, days=180),
)
# Without a hygrometer nothing shows that the air is dry, and a summit can be in cloud for weeks.
DAYS_WITHOUT_HUMIDITY = 21
LEAST_METRES_IN_CLOUD = 5
# With nothing to compare it with, a month of dry days is still taken to reach this many metres.
LEAST_BY_OBSERVER = 6000
LEAST_BY_INSTRUMENT = 20_000
DAYS_WITHOUT_COMPARISON = 30
LEAST_DISTINCT_READINGS = 6
LEAST_READINGS_A_DAY = 3
MIXED_DAYS = 10
ROUND_METRES = 50
SHORTEST_RANGE = 1500
SHARE_AT_THE_CAP = 0.98
LEAST_DRY_READINGS = 100

# Observers do report 80 km in clear air, so such a spell must be too clear in wet air as well.
VERY_CLEAR = 80_000
TOO_HIGH_DAYS = 5
LONGEST_PAUSE_DAYS = 20
TOO_HIGH_FACTOR = 2.4
TOO_HIGH_WHEN_WET = 1.5
LEAST_SATURATED_DAYS = 5


@dataclass(frozen=True)
class Clarity:
    """How far a station sees, in dry air and in wet."""

    dry: np.ndarray  # For each day, the best visibility in dry air.
    wet: np.ndarray  # For each day, the worst visibility in saturated air.
    has_humidity: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        visibility = record.series["visibility"]
        humidity = record.humidity()
        is_code = (visibility <= 0) | (visibility == MISSING_VISIBILITY)
        visibility = np.where(is_code, np.nan, visibility)
        has_humidity = np.isfinite(humidity + visibility).sum() > np.isfinite(visibility).sum() / 2
        in_dry_air = np.where(humidity < DRY, visibility, np.nan) if has_humidity else visibility
        in_wet_air = np.where(humidity >= SATURATED, visibility, np.nan)
        best, worst = record.daily_highest(in_dry_air), record.daily_lowest(in_wet_air)
        return cls(best, worst, bool(has_humidity))


def misscaled(
    record: Record, humidity: np.ndarray, own: Clarity, neighbours: Sequence[Clarity]
) -> np.ndarray:
    """Which of the station's visibilities are too low or too high by a factor."""
    bad = np.zeros(len(record.day), bool)
    cap = _short_range(record, humidity)
    for rule in (rule for rule in TOO_LOW if rule.ceiling < cap):
        for spell in _too_low(record, own, neighbours, rule):
            bad[spell] = True
    for spell in _too_high(record, own, neighbours):
        bad[spell] = True
    return bad | _in_feet(record) | _kilometres_among_metres(record, humidity)


def _short_range(record: Record, humidity: np.ndarray) -> float:
    """The metres at which the sensor stops, as many by roads do. Infinite if it sees further.

    Such a sensor shows its limit all through dry air. One that stops at 20 km, read in tens of
    metres, does not: haze and showers often bring it under that.
    """
    visibility = record.series["visibility"]
    in_dry_air = visibility[(humidity < DRY) & np.isfinite(visibility)]
    if len(in_dry_air) < LEAST_DRY_READINGS:
        return np.inf
    cap = float(np.median(in_dry_air))
    is_capped = cap >= SHORTEST_RANGE and (in_dry_air == cap).mean() >= SHARE_AT_THE_CAP
    return cap if is_capped else np.inf


def _in_feet(record: Record) -> np.ndarray:
    """Days whose readings are all round numbers of metres, but only once converted from feet."""
    visibility = record.series["visibility"]
    metres = visibility * FOOT
    slack = FOOT + 3e-4 * metres  # Whole feet, and 3.28 of them to the metre.
    converted = np.abs(metres - ROUND_METRES * np.round(metres / ROUND_METRES)) < slack
    all_day = record.daily_lowest(np.where(visibility > 0, converted, np.nan)) == 1
    bad = all_day[record.day_index] & (visibility > 0)
    distinct = np.unique(visibility[bad])
    is_telling = (distinct % ROUND_METRES != 0).sum() > LEAST_DISTINCT_READINGS
    # A day of one or two readings can fit by chance.
    return bad & (is_telling and bad.sum() > LEAST_READINGS_A_DAY * all_day.sum())


def _kilometres_among_metres(record: Record, humidity: np.ndarray) -> np.ndarray:
    """Two feeds merged: day after day, clear dry air with some readings of a few metres."""
    visibility = record.series["visibility"]
    tiny = (visibility > 0) & (visibility < TOO_LOW[0].ceiling)
    clear_day = (record.daily_highest(visibility) >= TOO_LOW[-1].ceiling)[record.day_index]
    bad = np.zeros(len(visibility), bool)
    for positions in _clusters(record, tiny & clear_day & (humidity < DRY) & ~record.is_snowing()):
        days = record.count_days(positions)
        if days >= MIXED_DAYS and days > np.ptp(record.day[positions]) / 5:
            spell = slice(positions[0], positions[-1] + 1)
            bad[spell] = tiny[spell]
    return bad


def _clusters(record: Record, readings: np.ndarray) -> list[np.ndarray]:
    """The positions of the chosen readings, parted wherever they pause for weeks."""
    positions = np.flatnonzero(readings)
    pauses = np.flatnonzero(np.diff(record.day[positions]) > LONGEST_PAUSE_DAYS)
    return np.split(positions, pauses + 1)


def _too_low(
    record: Record, own: Clarity, neighbours: Sequence[Clarity], rule: TooLow
) -> list[slice]:
    visibility = record.series["visibility"]
    found = []
    for spell in spells_between(visibility >= rule.ceiling, least_readings=8 * rule.days):
        days = _days_of(record, spell)
        # The days at its ends also hold the sound readings that end it.
        low_days = own.dry[days] < rule.ceiling
        readings = visibility[spell][visibility[spell] > 0]
        may_be_cloud = not own.has_humidity and not (readings < LEAST_METRES_IN_CLOUD).any()
        least_days = max(rule.days, DAYS_WITHOUT_HUMIDITY) if may_be_cloud else rule.days
        if low_days.sum() < least_days:
            continue
        usual = np.fmax(*_usual_in_dry_air(own, neighbours, days))
        usual = np.fmax(usual, _least_usual(np.unique(readings), low_days.sum()))
        level = np.median(own.dry[days][low_days])
        if level * rule.factor <= usual:
            found.append(_without_sound_ends(visibility, spell, ceiling=4 * level))
    return found


def _least_usual(distinct: np.ndarray, dry_days: int) -> float:
    """What dry air allows anywhere, for a station with nothing to compare it with."""
    if dry_days < DAYS_WITHOUT_COMPARISON or len(distinct) <= LEAST_DISTINCT_READINGS:
        return np.nan
    # The haziest cities may not report 8 km for months, but their observers use round numbers.
    is_observer = (distinct % ROUND_METRES == 0).mean() > 0.7
    lasts = dry_days >= 2 * DAYS_WITHOUT_COMPARISON
    return LEAST_BY_INSTRUMENT if lasts and not is_observer else LEAST_BY_OBSERVER


def _without_sound_ends(visibility: np.ndarray, spell: slice, ceiling: float) -> slice:
    """Mist before or after the fault may be part of the spell. Its readings are higher."""
    inside = spells_between(visibility[spell] > ceiling, least_readings=1)
    longest = max(inside, key=lambda part: part.stop - part.start)
    if longest.stop - longest.start < 0.8 * (spell.stop - spell.start):
        return spell
    return slice(spell.start + longest.start, spell.start + longest.stop)


def _too_high(record: Record, own: Clarity, neighbours: Sequence[Clarity]) -> list[slice]:
    visibility = record.series["visibility"]
    found = []
    very_clear = (visibility > VERY_CLEAR) & (visibility != MISSING_VISIBILITY)
    for positions in _clusters(record, very_clear):
        if record.count_days(positions) < TOO_HIGH_DAYS:
            continue
        spell = slice(positions[0], positions[-1] + 1)
        days = _days_of(record, spell)
        level = median_of_known(own.dry[days])
        readings = np.unique(visibility[positions])
        # One or two values beyond the possible are codes. Many are a scale.
        is_impossible = level > VERY_CLEAR and (readings > WEATHER["visibility"].highest).sum() > 2
        usual = np.fmin(*_usual_in_dry_air(own, neighbours, days))
        stands_out = level >= TOO_HIGH_FACTOR * usual
        if is_impossible or (stands_out and _too_clear_when_wet(own, neighbours, days)):
            found.append(spell)
    return found


def _too_clear_when_wet(own: Clarity, neighbours: Sequence[Clarity], days: slice) -> bool:
    at_other_times = _murkiest(np.delete(own.wet, days))
    next_door = median_of_known(np.array([_murkiest(each.wet[days]) for each in neighbours]))
    return bool(_murkiest(own.wet[days]) >= TOO_HIGH_WHEN_WET * np.fmin(at_other_times, next_door))


def _murkiest(wet: np.ndarray) -> float:
    """The visibility that a tenth of the days with saturated air fall under."""
    known = wet[np.isfinite(wet)]
    return float(np.quantile(known, 0.1)) if len(known) >= LEAST_SATURATED_DAYS else np.nan


def _days_of(record: Record, spell: slice) -> slice:
    return slice(record.day_index[spell.start], record.day_index[spell.stop - 1] + 1)


def _usual_in_dry_air(
    own: Clarity, neighbours: Sequence[Clarity], days: slice
) -> tuple[float, float]:
    """What the station sees on other days, and what its neighbours see on these."""
    on_other_days = median_of_known(np.delete(own.dry, days))
    next_door = median_of_known(np.array([median_of_known(each.dry[days]) for each in neighbours]))
    return on_other_days, next_door
