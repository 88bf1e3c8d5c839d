"""Take the jumps out of the stations' records, so that none is blended into a map."""

from dataclasses import replace

import numpy as np

from fogmap.calendar.periods import Periods, year_of
from fogmap.errors import warn
from fogmap.overrule import BREAKS, how_to_skip, is_on
from fogmap.place.breaks import find_breaks, jumps_in_words, to_one_level
from fogmap.place.tally import Tally

LEAST_SHARE_OF_A_MONTH = 0.5


def homogenised(
    stations: Tally, level_of: range | None = None, used: Periods | None = None
) -> Tally:
    """With each record at the level that it has in some years: by default, the latest.

    A warning names the stations whose counts change, in the periods that will be `used`.
    """
    if not is_on(BREAKS):
        return stations
    calendar = stations.periods("month")
    years = calendar.years
    by_month = calendar.unstack(stations.totals(calendar, LEAST_SHARE_OF_A_MONTH))
    ratio = find_breaks(by_month.transpose(2, 0, 1), stations.places).ratio

    kept_years = np.clip(level_of or years[-1], years[0], years[-1])
    by_year = to_one_level(ratio, np.isin(years, kept_years))
    factors = by_year[:, year_of(stations.months) - years[0]].T
    is_used = np.isin(stations.months, (used or calendar).months)
    is_changed = ((stations.days > 0) & ~np.isclose(factors, 1))[is_used].any(axis=0)
    if not is_changed.any():
        return stations

    jumps = jumps_in_words(stations.ids[is_changed], years, ratio[is_changed])
    warn(
        f"These records jump against their neighbours', and were brought to one level: {jumps}. "
        f"`fogmap breaks` or .fog.breaks() lists all. {how_to_skip(BREAKS)}"
    )
    days = stations.days * np.isfinite(factors)
    return replace(stations, fog=np.minimum(stations.fog * np.nan_to_num(factors), days), days=days)
