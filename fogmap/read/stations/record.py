"""One station's readings, as the quality checks see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fogmap.read import humidity
from fogmap.read.stations.present_weather import SNOW

DRY = 80  # Percent. Drier air holds no fog, and seldom anything else that hides a kilometre.
SATURATED = 95


@dataclass
class Record:
    series: dict[str, np.ndarray]  # Checks blank what fails in these, in place.
    day: np.ndarray  # Each reading's day, counted from 1970.

    def get(self, name: str) -> np.ndarray:
        """A variable's readings, all NaN if the station has none."""
        return self.series[name] if name in self.series else np.full(len(self.day), np.nan, "f4")

    def humidity_over_water(self) -> np.ndarray:
        percent = self.get("relative_humidity")
        derived = humidity.relative_humidity(self.get("t2m"), self.get("d2m"))
        return np.where(np.isnan(percent), derived, percent)

    def humidity(self) -> np.ndarray:
        """Percent, over ice below freezing, as the definition of fog takes it."""
        return humidity.over_ice(self.get("t2m"), self.humidity_over_water())

    def is_snowing(self) -> np.ndarray:
        return self.get("present_weather") >= SNOW

    def count_days(self, positions: np.ndarray) -> int:
        """On how many days the readings at these positions were made."""
        return len(np.unique(self.day[positions]))

    def daily_highest(self, values: np.ndarray) -> np.ndarray:
        return np.fmax.reduceat(values, self.day_starts)

    def daily_lowest(self, values: np.ndarray) -> np.ndarray:
        return np.fmin.reduceat(values, self.day_starts)

    @cached_property
    def day_starts(self) -> np.ndarray:
        """The position of each day's first reading."""
        return np.flatnonzero(np.diff(self.day, prepend=self.day[0] - 1))

    @cached_property
    def day_index(self) -> np.ndarray:
        """For each reading, its place in the result of `daily_highest`."""
        return np.cumsum(np.diff(self.day, prepend=self.day[0]) > 0)


def spells_between(interruptions: np.ndarray, least_readings: int) -> list[slice]:
    """The stretches of at least so many readings that hold no interruption."""
    edges = np.r_[-1, np.flatnonzero(interruptions), len(interruptions)]
    long_enough = np.flatnonzero(np.diff(edges) > least_readings)
    return [slice(edges[i] + 1, edges[i + 1]) for i in long_enough]


def median_of_known(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan
