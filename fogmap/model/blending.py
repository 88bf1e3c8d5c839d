"""Blend one period's observed counts into a map, by simple kriging of the stations' residuals."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import xarray as xr

from fogmap.downscale.points import same_place
from fogmap.downscale.tiles import Places
from fogmap.ground import distance, position

REGIONAL_KM = 1000.0
# What a valley's station sees of the model's error says little of the hill above it.
LOCAL_METRES = 300.0
MOST_PERIODS = 24
SHARES = ((0.1, 0.2), (0.4, 0.2), (0.1, 0.5), (0.4, 0.5), (0.1, 0.8))
RANGES_KM = (25.0, 50.0, 100.0, 200.0)


def positions_of(places: Places) -> np.ndarray:
    """(place, 4): earth-centred kilometres, and then the height in metres."""
    return np.column_stack([position(places.longitude, places.latitude), places.elevation])


def station_positions(points: xr.Dataset) -> np.ndarray:
    """Stations of one place all get the position of its first, and so count as one."""
    _, first, place = np.unique(same_place(points), return_index=True, return_inverse=True)
    return positions_of(Places.of(points))[first[place]]


@dataclass(frozen=True)
class Blending:
    """How residuals hang together.

    Of their variance, the `regional` share is a foggy winter that the model underrates everywhere,
    the `local` share a coast or a basin that it gets wrong, and the rest a place's own.
    """

    regional: float = 0.1
    local: float = 0.5
    range_km: float = 50.0

    @classmethod
    def fit(cls, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray) -> Self:
        """What best predicts each place from the others, from counts (period, station)."""
        known = np.isfinite(observed + predicted + positions[:, 0])
        periods = np.flatnonzero(known.sum(axis=1) > 2)[-MOST_PERIODS:]
        if not len(periods):
            return cls()
        observed, predicted = observed[periods], predicted[periods]

        def error(each: Self) -> float:
            return np.nanmean(
                (each.from_the_others(positions, observed, predicted) - observed) ** 2
            )

        return min((cls(*shares, km) for shares, km in product(SHARES, RANGES_KM)), key=error)

    def solve(
        self, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
    ) -> np.ndarray:
        """The stations' weights for one period, or all NaN if none has a count."""
        stations, _, leaders, residuals = _residuals(positions, observed, predicted)
        weights = np.full(len(positions), 0.0 if len(stations) else np.nan)
        weights[leaders] = np.linalg.solve(self._among(positions[leaders]), residuals)
        return weights

    def apply(
        self,
        positions: np.ndarray,
        weights: np.ndarray,
        to: np.ndarray,
        predicted: np.ndarray,
        days: int,
    ) -> np.ndarray:
        """The counts `predicted` at the positions `to`, blended."""
        used = weights != 0
        residuals = (self._covariance(to, positions[used]) * weights[used]).sum(axis=1)
        return np.minimum(_corrected(predicted, residuals), days)

    def from_the_others(
        self, positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
    ) -> np.ndarray:
        """Each count of (period, station), blended with all the places but its own."""
        result, inverses = np.full(observed.shape, np.nan), {}
        for period, out in enumerate(result):
            stations, place, leaders, residuals = _residuals(
                positions, observed[period], predicted[period]
            )
            if (key := leaders.tobytes()) not in inverses:
                inverses[key] = np.linalg.inv(self._among(positions[leaders]))
            kriged = residuals - inverses[key] @ residuals / np.diag(inverses[key])
            out[stations] = _corrected(predicted[period, stations], kriged[place])
        return result

    def _covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        km, metres = distance(a[:, None], b), np.nan_to_num(np.abs(a[:, None, 3] - b[:, 3]))
        local = np.exp(-km / self.range_km - metres / LOCAL_METRES)
        return self.regional * np.exp(-km / REGIONAL_KM) + self.local * local

    def _among(self, positions: np.ndarray) -> np.ndarray:
        own = 1 - self.regional - self.local
        return self._covariance(positions, positions) + own * np.eye(len(positions))


def _residuals(
    positions: np.ndarray, observed: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The stations with a count, the place of each, and each place's first station and residual."""
    stations = np.flatnonzero(np.isfinite(observed + predicted + positions[:, 0]))
    rows = np.nan_to_num(positions[stations])
    _, first, place = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    # Errors grow with the count, so they are measured in its root.
    each = (observed[stations] - predicted[stations]) / np.sqrt(predicted[stations] + 1)
    return stations, place, stations[first], np.bincount(place, each) / np.bincount(place)


def _corrected(predicted: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    return np.maximum(predicted + residuals * np.sqrt(predicted + 1), 0)
