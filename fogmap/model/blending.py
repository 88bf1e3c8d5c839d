"""Simple kriging of the stations' residuals for one period into a map."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from fogmap.downscale.ground import distance

REGIONAL_KM = 1000.0
MOST_PERIODS = 48


@dataclass(frozen=True)
class Blending:
    """The covariance of residuals, as shares of their variance. The rest is a station's own.

    The regional share is a foggy winter that the model underrates everywhere; the local share is
    a coast or a basin that it gets wrong.
    """

    regional: float = 0.2
    local: float = 0.4
    range_km: float = 50.0

    @classmethod
    def fit(cls, positions: np.ndarray, residuals: np.ndarray) -> Self:
        """The covariance that best predicts each station from the others, in (period, station)."""
        sample = residuals[np.isfinite(residuals).sum(axis=1) > 2][-MOST_PERIODS:]
        if not sample.size:
            return cls()
        shares = product((0.05, 0.2, 0.4), (0.1, 0.3, 0.5), (25.0, 50.0, 100.0, 200.0))
        return min(
            (cls(*each) for each in shares),
            key=lambda each: np.nanmean((each.from_the_others(positions, sample) - sample) ** 2),
        )

    def weights(self, positions: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """What `spread` needs of one period: a number for each station, 0 where it has no count."""
        known, weights = np.isfinite(residuals), np.zeros(len(residuals))
        weights[known] = np.linalg.solve(self._among(positions[known]), residuals[known])
        return weights

    def spread(self, positions: np.ndarray, weights: np.ndarray, to: np.ndarray) -> np.ndarray:
        used = weights != 0
        return (self._covariance(to, positions[used]) * weights[used]).sum(axis=1)

    def from_the_others(self, positions: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Each residual of (period, station) as the other stations would predict it."""
        result = np.full(residuals.shape, np.nan)
        for row, out in zip(residuals, result, strict=True):
            known = np.isfinite(row)
            inverse = np.linalg.inv(self._among(positions[known]))
            out[known] = row[known] - inverse @ row[known] / np.diag(inverse)
        return result

    def _covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        km = distance(a[:, None], b)
        return self.regional * np.exp(-km / REGIONAL_KM) + self.local * np.exp(-km / self.range_km)

    def _among(self, positions: np.ndarray) -> np.ndarray:
        own = 1 - self.regional - self.local
        return self._covariance(positions, positions) + own * np.eye(len(positions))


def residual(observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Errors grow with the count, so they are measured in its root."""
    return (observed - predicted) / np.sqrt(predicted + 1)


def corrected(predicted: np.ndarray, residuals: np.ndarray, days: np.ndarray | int) -> np.ndarray:
    return np.clip(predicted + residuals * np.sqrt(predicted + 1), 0, days)
