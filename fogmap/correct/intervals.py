"""80% intervals for counts, from errors at held-out stations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fogmap.correct.swing import Swing

COVERAGE = 0.8
LEAST_ERRORS = 9  # With fewer, the 10% and 90% points lie beyond the data.
MOST_YEARS = 30
MOST_PLACE_SHARE = 0.9


class Bounds(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Intervals:
    """Quantiles of the error in the root of a count, where it is about the same for any count.

    Entry n is for means over n + 1 years. It is measured and not derived from single years,
    because the error of a place stays the same from year to year and does not average out.
    """

    offsets: tuple[tuple[float, float], ...]
    # For each entry, how much of the errors' variance is the place's, and so grows with its
    # uncertainty. There are none without a place model.
    place_shares: tuple[float, ...] = ()
    swing: Swing | None = None  # What the same errors tell of anomalies and trends.

    @classmethod
    def fit(
        cls,
        predicted: np.ndarray,
        observed: np.ndarray,
        uncertainty: np.ndarray | float = 1.0,
        place_variance: float = 0.0,
    ) -> Self | None:
        """From counts (year, ..., site) with NaN.

        `place_variance` is that of a place's error in the root, at a site of `uncertainty` 1.
        """
        offsets, shares = [], []
        tail = (1 - COVERAGE) / 2
        for years in range(1, min(len(predicted), MOST_YEARS) + 1):
            means = sliding_window_view([predicted, observed], years, axis=1).mean(axis=-1)
            predicted_root, observed_root = root_of(means)
            errors = observed_root - predicted_root
            known = np.isfinite(errors)
            if known.sum() < LEAST_ERRORS:
                break
            share = min(place_variance / (np.mean(errors[known] ** 2) + 1e-9), MOST_PLACE_SHARE)
            scaled = errors / _widening(share, uncertainty)
            low, high = np.quantile(scaled[known], [tail, 1 - tail], method="weibull")
            offsets.append((min(float(low), 0.0), max(float(high), 0.0)))
            shares.append(float(share))
        if not offsets:
            return None
        place_shares = tuple(shares) if place_variance else ()
        return cls(tuple(offsets), place_shares, Swing.of(predicted, observed))

    def widened(self, factor: float) -> Self:
        return replace(self, offsets=tuple((factor * a, factor * b) for a, b in self.offsets))

    @property
    def rows(self) -> list[tuple[float, ...]]:
        """As files keep them: each entry's offsets, and its place share if it has one."""
        return [(*offsets, *self.place_shares[k : k + 1]) for k, offsets in enumerate(self.offsets)]

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[float]], swing: Swing | None = None) -> Self:
        offsets = tuple((row[0], row[1]) for row in rows)
        return cls(offsets, tuple(share for row in rows for share in row[2:]), swing)

    def bounds(
        self,
        count: np.ndarray,
        years: np.ndarray | int = 1,
        most: np.ndarray | float = np.inf,
        uncertainty: np.ndarray | float = 1.0,
        scale: np.ndarray | float = 1.0,
    ) -> Bounds:
        """For a count, or for its mean over so many `years`. It can be no more than `most`.

        `scale` is for counts whose errors are so many times those that were measured.
        """
        entry = np.clip(np.nan_to_num(years), 1, len(self.offsets)).astype(int) - 1
        low_offsets, high_offsets = np.array(self.offsets).T
        share = np.array(self.place_shares)[entry] if self.place_shares else 0.0
        widening = scale * _widening(share, uncertainty)
        low_root = root_of(count) + widening * low_offsets[entry]
        high_root = root_of(count) + widening * high_offsets[entry]
        lower = np.minimum(np.maximum(low_root, 1) ** 2 - 1, count)
        upper = np.maximum(np.minimum(high_root**2 - 1, most), count)
        return Bounds(np.asarray(lower, np.float32), np.asarray(upper, np.float32))


def _widening(place_share: np.ndarray | float, uncertainty: np.ndarray | float) -> np.ndarray:
    return np.sqrt(1 + place_share * (np.maximum(uncertainty, 0) - 1))


def interval_key(by: str, *, blended: bool) -> str:
    """What a model and a map call the intervals of such counts, as "season blended"."""
    return f"{by} blended" if blended else by


def root_of(count: np.ndarray) -> np.ndarray:
    """The scale on which the errors of small and large counts are alike."""
    return np.sqrt(np.maximum(count, 0) + 1)
