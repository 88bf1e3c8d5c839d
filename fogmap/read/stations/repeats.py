"""Many rows for one station and time that disagree: the sign of a column that was missed."""

from collections.abc import Mapping

import pandas as pd

from fogmap.errors import InputError
from fogmap.overrule import how_to_skip, is_on
from fogmap.read.stations.variables import WEATHER

# The least count, and share of a station's rows, that is more than a few corrected reports.
_MANY_IN_A_SHORT_RECORD = (2, 0.2)
_MANY_IN_A_LONG_RECORD = (24, 0.01)


def check_repeats(tables: Mapping[str, pd.DataFrame]) -> None:
    """Refuse reports, given by the name of their table, that would overwrite each other."""
    if not tables or not is_on("repeats"):
        return
    reports = pd.concat(tables, names=["table", "row"])
    repeats = reports[reports.duplicated(["station", "time"], keep=False)]
    variables = [name for name in WEATHER if name in repeats]
    if repeats.empty or not variables:
        return
    # For each station and time, how many values would be lost.
    lost = repeats.groupby(["station", "time"])[variables].nunique().max(axis=1) - 1
    lost = lost[lost > 0]
    row_counts = reports["station"].value_counts()
    for station, count in lost.groupby("station").sum().items():
        if _is_many(count, row_counts[station]):
            time = lost[station].index[0]
            example = repeats[(repeats["station"] == station) & (repeats["time"] == time)]
            raise InputError(
                f"{', '.join(example.index.unique('table'))}: {count} rows of station {station} "
                f"repeat a time with other values, first at {time:%Y-%m-%d %H:%M} UTC. If a column "
                "tells the stations or the times apart, name it in columns (such as --columns "
                "station=... or minute=...). Otherwise keep one row for each station and time. "
                + how_to_skip("repeats")
            )


def _is_many(count: int, rows: int) -> bool:
    limits = (_MANY_IN_A_SHORT_RECORD, _MANY_IN_A_LONG_RECORD)
    return any(count >= least and count >= share * rows for least, share in limits)
