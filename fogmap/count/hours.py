"""Hours of fog, within wanted hours of the civil clock."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Literal, Self

import numpy as np

from fogmap.calendar.clock import civil_hour, parse_zone, zone_name
from fogmap.calendar.days import HOURS_FOR_A_DAY, by_day
from fogmap.errors import InputError
from fogmap.options import listed

LEAST_SHARE_OF_HOURS = 0.75

# What `hours=` takes.
Hours = Iterable[int] | Literal["each"]


@dataclass(frozen=True)
class ClockHours:
    """Some hours of the day, as the clocks of one zone show them, summer time included.

    A window is what gets a count of its own: all those hours together, or `each` by itself.
    """

    hours: tuple[int, ...]
    zone: str
    each: bool = False

    @classmethod
    def of(cls, hours: Hours | None, zone: tzinfo) -> Self:
        each = isinstance(hours, str) and hours == "each"
        wanted = set(range(24) if hours is None or each else listed(hours))
        if not wanted or not wanted <= set(range(24)):
            wrong = ", ".join(sorted(map(repr, wanted - set(range(24))))[:3]) or "none"
            raise InputError(
                f"hours must be whole hours of the clock, 0 to 23, or 'each', not {wrong}."
            )
        return cls(tuple(sorted(map(int, wanted))), zone_name(zone), each)

    @property
    def hours_in_a_window(self) -> int:
        return 1 if self.each else len(self.hours)

    @property
    def axes(self) -> dict[str, np.ndarray]:
        return {"hour": np.array(self.hours)} if self.each else {}

    @property
    def coords(self) -> dict[str, tuple]:
        described = {"long_name": f"hour on the civil clock of {self.zone}"}
        return {name: (name, hours, described) for name, hours in self.axes.items()}

    def windows_of(self, time: np.ndarray) -> np.ndarray:
        """(time, window): whether each UTC time lies in each window."""
        if self.hours_in_a_window == 24:
            return np.ones((len(time), 1), bool)
        is_the_hour = civil_hour(time, parse_zone(self.zone))[:, None] == self.hours
        return is_the_hour if self.each else is_the_hour.any(axis=1, keepdims=True)


def daily_fog_hours(fog: np.ndarray, windows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(..., day, window, place), from the probability or observation of fog (..., hour, place).

    `known` says which hours have weather, in a window or not. Gaps are made up for by the
    window's other hours, and a day with too many is NaN.
    """
    total = _in_windows(np.where(known, fog, 0), windows)
    made_up = total * (_hours_wanted(windows) / np.maximum(_in_windows(known, windows), 1))
    return np.where(has_enough_hours(windows, known), made_up, np.nan)


def has_enough_hours(windows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(day, window, place): whether enough of the day is known, and enough of the window."""
    # The day on which clocks skip the one hour wanted has none of it, and that is no gap.
    of_the_window = _in_windows(known, windows) >= LEAST_SHARE_OF_HOURS * _hours_wanted(windows)
    return of_the_window & (by_day(known).sum(axis=1, keepdims=True) >= HOURS_FOR_A_DAY)


def _hours_wanted(windows: np.ndarray) -> np.ndarray:
    return by_day(windows).sum(axis=1)[:, :, None]


def _in_windows(hourly: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Sums (..., day, window, place) of (..., hour, place)."""
    days = hourly.reshape(*hourly.shape[:-2], -1, 24, hourly.shape[-1])
    return by_day(windows).transpose(0, 2, 1).astype(float) @ days
