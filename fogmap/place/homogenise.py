"""Bring stations' records to one level, so that no jump or network's habit goes into a map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fogmap.calendar.periods import Periods
from fogmap.errors import warn
from fogmap.geo.points import some_names
from fogmap.overrule import BREAKS, how_to_skip, is_on
from fogmap.place.breaks import find_breaks, jumps_in_words
from fogmap.place.networks import factors_in_words
from fogmap.place.scaling import at_one_level, scaled
from fogmap.place.tally import Tally, factor_of

LEAST_SHARE_OF_A_MONTH = 0.5


class Adjusted(NamedTuple):
    stations: Tally
    notes: tuple[str, ...]  # What was done to them, in whole sentences.


def homogenised(
    stations: Tally, level_of: range | None = None, used: Periods | None = None
) -> Adjusted:
    """With each record at the level that it has in some years: by default, the latest.

    The notes and a warning name the stations whose counts change, in the periods to be `used`.
    """
    if not is_on(BREAKS):
        return Adjusted(stations, ())
    calendar = stations.periods("month")
    years = calendar.years

    def by_year(monthly: np.ndarray) -> np.ndarray:
        """From (month, station) to (station, year, month)."""
        return calendar.unstack(monthly).transpose(2, 0, 1)

    totals = stations.totals(calendar, LEAST_SHARE_OF_A_MONTH)
    ratio = find_breaks(by_year(totals), stations.places).ratio
    is_kept = np.isin(years, np.clip(level_of or years[-1], years[0], years[-1]))
    whole_years = stations.over(calendar.months)
    levelled = at_one_level(by_year(whole_years.fog), by_year(whole_years.days), ratio, is_kept)
    fog = levelled.reshape(len(stations), -1).T[np.isin(calendar.months, stations.months)]

    is_used = (stations.days > 0) & np.isin(stations.months, (used or calendar).months)[:, None]
    is_changed = (is_used & (fog != stations.fog)).any(axis=0)
    if not is_changed.any():
        return Adjusted(stations, ())
    jumps = jumps_in_words(stations.ids[is_changed], years, ratio[is_changed])
    notes = (
        f"These records jump against their neighbours', and were brought to one level: {jumps}.",
        *_unscalable_in_words(stations.ids, is_used & np.isnan(fog), "one level"),
    )
    warn(f"{' '.join(notes)} `fogmap breaks` or .fog.breaks() lists all. {how_to_skip(BREAKS)}")
    return Adjusted(_with_fog(stations, fog), notes)


def in_line(stations: Tally, factors: Mapping[str, float]) -> Adjusted:
    """With each network's counts multiplied by its factor.

    Only the months that overflow are left out. The factor holds for a network's mean, and that
    would fall if its foggiest records went as a whole.
    """
    fog = scaled(stations.fog, stations.days, factor_of(stations.network, factors))
    applied = {name: factor for name, factor in factors.items() if name in stations.network}
    is_lost = (stations.days > 0) & np.isnan(fog)
    lost = _unscalable_in_words(stations.ids, is_lost, "the other networks' level")
    for note in lost:
        warn(note)
    return Adjusted(_with_fog(stations, fog), (*factors_in_words(applied), *lost))


def _with_fog(stations: Tally, fog: np.ndarray) -> Tally:
    """A month that is NaN counts as not observed."""
    return replace(stations, fog=np.nan_to_num(fog), days=stations.days * np.isfinite(fog))


def _unscalable_in_words(ids: np.ndarray, is_lost: np.ndarray, level: str) -> list[str]:
    """From (month, station)."""
    if not is_lost.any():
        return []
    names = some_names(ids[is_lost.any(axis=0)])
    return [
        f"Months that could not be scaled to {level} were left out, {is_lost.sum():,} in all, at "
        f"{names}."
    ]
