"""From the chance of the model's own fog to that of any other limit of visibility.

It is a continuation-ratio model. Under a lower limit lies a share of the fog, and under a higher
one lies all the fog and a share of the rest. Each share is a logistic regression on some terms:
the chance of fog and, since fog is densest toward dawn, the time of day. The rungs on either side
have the same slopes and rising intercepts, so no two limits ever cross.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fogmap.calendar.solar import solar_hour
from fogmap.correct.correction import NEGLIGIBLE
from fogmap.correct.curve import log_odds

LOWEST_LIMIT = 100.0
HIGHEST_LIMIT = 5000.0
# The limits in metres that are fitted. Any other is interpolated between two of them.
RUNGS = (*range(100, 600, 50), *range(600, 1001, 100), 1200, 1500, 2000, 2500, 3000, 4000, 5000)

Terms = Sequence[np.ndarray]


class Shares(NamedTuple):
    """The regressions for hours, or for days."""

    slopes_below: tuple[float, ...]  # For each term.
    slopes_above: tuple[float, ...]
    intercepts: tuple[float, ...]  # For each rung.


@dataclass(frozen=True)
class Ladder:
    own_limit: float  # That of the model's definition of fog. It is one of the rungs.
    rungs: tuple[float, ...]
    hours_seen: tuple[int, ...]  # At the stations, under each rung.
    hourly: Shares
    daily: Shares | None  # It needs fog days to count.

    def hours_seen_under(self, limit: float) -> int:
        """A limit is no better known than the rung above it, which sensors may not reach."""
        above = min(int(np.searchsorted(self.rungs, limit)), len(self.rungs) - 1)
        return int(min(np.interp(limit, self.rungs, self.hours_seen), self.hours_seen[above]))

    def of_hours(
        self,
        probability: np.ndarray,
        time: np.ndarray,
        longitude: np.ndarray,
        limits: Iterable[float],
    ) -> list[np.ndarray]:
        """The probability that an hour is under each limit, from that of fog (..., hour, place)."""
        terms = terms_of_hours(probability, time, longitude)
        return [self._under(limit, probability, terms, self.hourly) for limit in limits]

    def of_days(self, chance: np.ndarray, limits: Iterable[float]) -> list[np.ndarray]:
        """The same for the chance that a day has such an hour."""
        assert self.daily
        terms = terms_of_days(chance)
        return [self._under(limit, chance, terms, self.daily) for limit in limits]

    def _under(self, limit: float, chance: np.ndarray, terms: Terms, shares: Shares) -> np.ndarray:
        if limit == self.own_limit:
            return chance
        is_lower = limit < self.own_limit
        rungs, intercepts = np.array([self.rungs, shares.intercepts])
        on_its_side = rungs < self.own_limit if is_lower else rungs > self.own_limit
        rungs, intercepts = rungs[on_its_side], intercepts[on_its_side]
        slopes = shares.slopes_below if is_lower else shares.slopes_above
        odds = sum(slope * term for slope, term in zip(slopes, terms, strict=True))
        share = expit(odds + float(np.interp(limit, rungs, intercepts)))
        # From the nearest rung to the own limit, the difference between them fades to nothing.
        part = min(abs(limit - self.own_limit) / float(np.abs(rungs - self.own_limit).min()), 1)
        if is_lower:
            return chance * (1 - part * (1 - share))
        return chance + (1 - chance) * part * share


def rungs_around(own_limit: float) -> tuple[float, ...]:
    return tuple(sorted({own_limit, *map(float, RUNGS)}))


def terms_of_hours(probability: np.ndarray, time: np.ndarray, longitude: np.ndarray) -> Terms:
    """A station with no position has no time of day."""
    angle = solar_hour(time, longitude) * np.float32(2 * np.pi / 24)
    return log_odds(probability), np.nan_to_num(np.cos(angle)), np.nan_to_num(np.sin(angle))


def terms_of_days(chance: np.ndarray) -> Terms:
    """Maps do not tell apart the days whose chance of fog is negligible."""
    return (log_odds(np.maximum(chance, NEGLIGIBLE)),)
