"""What a format has to say about itself. Units, zones and checks are then applied alike."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fogmap.read.stations.tables import Table

# Columns of reports: an array each, or one value for all. `time` is a DatetimeIndex.
Reports = dict[str, Any]


@dataclass(frozen=True)
class Format:
    """Columns are named by `tables.key`. Only those in `signature` have to exist."""

    signature: Collection[str]
    quantities: Mapping[str, tuple[str, str]]  # variable: (column, unit)
    # Takes the converted quantities; gives station, time and whatever needs more than a unit.
    quirks: Callable[[Table, pd.DataFrame, Reports], Reports]
    zone: str | None = None  # None: the times state it, or else the user must
    codes: Collection[str] = ()  # further columns for `quirks`: numbers,
    text: Collection[str] = ()  # and text
    time_comes_first: bool = False  # under a header that varies
    credit: str | None = None  # who makes the data


def anywhere_at(stations: np.ndarray | str, happens: np.ndarray) -> np.ndarray:
    """For each report, whether it `happens` in any report of the same station."""
    if isinstance(stations, str) or (stations == stations[0]).all():
        return np.full(len(happens), happens.any())
    codes, _ = pd.factorize(stations, use_na_sentinel=False)
    return np.bincount(codes, happens)[codes] > 0


def quiet_where_blank(
    flags: np.ndarray, stations: np.ndarray | str, reports: Reports
) -> np.ndarray:
    """No weather given means none seen, if the station was working and does report weather."""
    working = np.isfinite(reports.get("visibility", np.nan)) | np.isfinite(
        reports.get("t2m", np.nan)
    )
    quiet = np.isnan(flags) & working & anywhere_at(stations, np.isfinite(flags))
    return np.where(quiet, 0, flags)


def first_known(preferred: np.ndarray | float, other: np.ndarray | float) -> np.ndarray:
    return np.where(np.isnan(preferred), other, preferred)


def sea_level_pressure(
    msl: np.ndarray | float, altimeter: np.ndarray, stations: np.ndarray | str
) -> np.ndarray:
    """The altimeter setting stands in only where there is nothing else: a mix would jump."""
    measured = np.broadcast_to(np.isfinite(msl), altimeter.shape)
    return np.where(anywhere_at(stations, measured), msl, altimeter)
