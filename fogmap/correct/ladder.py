"""From the chance of the model's own fog to that of any other limit of visibility.

It is a continuation-ratio model. Under a lower limit lies a share of the fog, and under a higher
one lies all the fog and a share of the rest. Each share is a logistic curve in the chance of fog.
The curves on either side have one slope and rising intercepts, so no two limits ever cross.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from fogmap.correct.correction import NEGLIGIBLE
from fogmap.correct.curve import LogisticCurve, log_odds

LOWEST_LIMIT = 100.0
HIGHEST_LIMIT = 5000.0
# The limits in metres that are fitted. Any other is interpolated between two of them.
RUNGS = (*range(100, 600, 50), *range(600, 1001, 100), 1200, 1500, 2000, 2500, 3000, 4000, 5000)
SUREST_SHARE = 1e-6
QUANTILES = (np.arange(2000) + 0.5) / 2000


class Shares(NamedTuple):
    """The curves for hours, or for days."""

    slope_below: float
    slope_above: float
    intercepts: tuple[float, ...]  # For each rung.


@dataclass(frozen=True)
class Ladder:
    own_limit: float  # That of the model's definition of fog. It is one of the rungs.
    rungs: tuple[float, ...]
    hours_seen: tuple[int, ...]  # At the stations, under each rung.
    hourly: Shares
    daily: Shares | None  # It needs fog days to count.

    def hours_seen_under(self, limit: float) -> int:
        return int(np.interp(limit, self.rungs, self.hours_seen))

    def of_hours(self, probability: np.ndarray, limits: Iterable[float]) -> list[np.ndarray]:
        """The probability that an hour is under each limit, from that of fog."""
        return self._under(limits, probability, log_odds(probability), self.hourly)

    def of_days(self, chance: np.ndarray, limits: Iterable[float]) -> list[np.ndarray]:
        """The same for the chance that a day has such an hour."""
        assert self.daily
        return self._under(limits, chance, log_odds(as_counted(chance)), self.daily)

    def _under(
        self, limits: Iterable[float], chance: np.ndarray, odds: np.ndarray, shares: Shares
    ) -> list[np.ndarray]:
        found = []
        for limit in limits:
            if limit == self.own_limit:
                found.append(chance)
            elif limit < self.own_limit:
                share = expit(shares.slope_below * odds + self._intercept(limit, shares))
                found.append(chance * share)
            else:
                share = expit(shares.slope_above * odds + self._intercept(limit, shares))
                found.append(chance + (1 - chance) * share)
        return found

    def _intercept(self, limit: float, shares: Shares) -> float:
        """From the rungs on the same side of the model's own limit."""
        rungs, intercepts = np.array([self.rungs, shares.intercepts])
        on_its_side = np.sign(rungs - self.own_limit) == np.sign(limit - self.own_limit)
        return float(np.interp(limit, rungs[on_its_side], intercepts[on_its_side]))


def rungs_around(own_limit: float) -> tuple[float, ...]:
    return tuple(sorted({own_limit, *map(float, RUNGS)}))


def as_counted(chance_of_a_day: np.ndarray) -> np.ndarray:
    """Maps do not tell apart the days whose chance of fog is negligible."""
    return np.maximum(chance_of_a_day, NEGLIGIBLE)


@dataclass(frozen=True)
class Side:
    """The cases on one side of the model's own limit: those with fog, or those with none."""

    slope: float
    typical_chances: np.ndarray

    @classmethod
    def fit(cls, chance: np.ndarray, is_under_a_middle_rung: np.ndarray) -> Self:
        if not len(chance):
            return cls(1.0, np.array([0.5]))
        slope = LogisticCurve.fit(chance, is_under_a_middle_rung).slope
        return cls(slope, np.quantile(chance, QUANTILES))

    def intercept_for(self, share: float) -> float:
        """That at which this share of the cases is expected under a rung."""
        cases = max(share, SUREST_SHARE) * len(self.typical_chances)
        return LogisticCurve(self.slope).adding_up_to(cases, self.typical_chances).intercept
