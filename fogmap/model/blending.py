"""Blend one period's observed counts into a map, by simple kriging of the stations' residuals."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from fogmap.downscale.ground import distance

REGIONAL_KM = 1000.0
MOST_PERIODS = 24
SHARES = ((0.1, 0.2), (0.4, 0.2), (0.1, 0.5), (0.4, 0.5), (0.1, 0.8))
RANGES_KM = (25.0, 50.0, 100.0, 200.0)
PATTERNS = (1.0, 0.7, 0.4, 0.1)


@dataclass(frozen=True)
class Blending:
    """How residuals hang together, and how much of the model's pattern between places to keep.

    Of the residuals' variance, the `regional` share is a foggy winter that the model underrates
    everywhere, the `local` share a coast or a basin that it gets wrong, and the rest a station's
    own. `pattern` is under 1 where the model's differences between places have proved too large.
    """

    regional: float = 0.1
    local: float = 0.5
    range_km: float = 50.0
    pattern: float = 1.0

    @classmethod
    def fit(cls, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray) -> Self:
        """What best predicts each station from the others, from counts (period, station)."""
        known = np.isfinite(observed + predicted + positions.sum(axis=1))
        rows = np.flatnonzero(known.sum(axis=1) > 2)[-MOST_PERIODS:]
        if not len(rows):
            return cls()
        seen, said = observed[rows], predicted[rows]

        def error(each: Self) -> float:
            return np.nanmean((each.from_the_others(positions, seen, said) - seen) ** 2)

        best = min((cls(*shares, km) for shares, km in product(SHARES, RANGES_KM)), key=error)
        best = min((replace(best, pattern=pattern) for pattern in PATTERNS), key=error)
        return min((cls(*s, km, best.pattern) for s, km in product(SHARES, RANGES_KM)), key=error)

    def solve(
        self, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
    ) -> np.ndarray:
        """What `apply` needs of a period: the stations' mean prediction, then their weights."""
        known, level, residuals = self._residuals(positions, observed, predicted)
        weights = np.zeros(len(known))
        weights[known] = np.linalg.solve(self._among(positions[known]), residuals)
        return np.append(level, weights)

    def apply(
        self,
        positions: np.ndarray,
        solved: np.ndarray,
        to: np.ndarray,
        predicted: np.ndarray,
        days: Any,
    ) -> np.ndarray:
        """The counts `predicted` at the positions `to`, blended."""
        level, weights = solved[0], solved[1:]
        residuals = (self._covariance(to, positions[weights != 0]) * weights[weights != 0]).sum(
            axis=1
        )
        return np.minimum(self._corrected(predicted, level, residuals), days)

    def from_the_others(
        self, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
    ) -> np.ndarray:
        """Each count of (period, station), blended with all the stations but its own."""
        result, inverses = np.full(observed.shape, np.nan), {}
        for seen, said, out in zip(observed, predicted, result, strict=True):
            known, level, residuals = self._residuals(positions, seen, said)
            if (key := known.tobytes()) not in inverses:
                inverses[key] = np.linalg.inv(self._among(positions[known]))
            kriged = residuals - inverses[key] @ residuals / np.diag(inverses[key])
            out[known] = self._corrected(said[known], level, kriged)
        return result

    def _residuals(
        self, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        known = np.isfinite(observed + predicted + positions.sum(axis=1))
        level = float(predicted[known].mean()) if known.any() else np.nan
        guess = self._corrected(predicted[known], level, 0)
        # Errors grow with the count, so they are measured in its root.
        return known, level, (observed[known] - guess) / np.sqrt(guess + 1)

    def _corrected(self, predicted: np.ndarray, level: float, residuals: Any) -> np.ndarray:
        guess = level + self.pattern * (predicted - level)
        return np.maximum(guess + residuals * np.sqrt(guess + 1), 0)

    def _covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        km = distance(a[:, None], b)
        return self.regional * np.exp(-km / REGIONAL_KM) + self.local * np.exp(-km / self.range_km)

    def _among(self, positions: np.ndarray) -> np.ndarray:
        own = 1 - self.regional - self.local
        return self._covariance(positions, positions) + own * np.eye(len(positions))
