"""Theil-Sen slopes with their intervals and Mann-Kendall tests, for many records at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fogmap.arrays import mean_of_known, missing_like

PAIRS_AT_A_TIME = 1_000_000
# These three are set so that intervals hold on simulated records. See benchmarks/change.py.
LEAST_CORRELATION = -0.25
MOST_CORRELATION = 0.9
STRETCH_FOR_TIES = 1.5


class Slopes(NamedTuple):
    """In counts a year."""

    slope: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_value: np.ndarray


def robust_slopes(
    counts: np.ndarray, segments: np.ndarray | None, level: float, autocorrelation: bool
) -> Slopes:
    """From counts (record, year) of consecutive years, with NaN. Each record needs a few.

    `segments` numbers the stretches of each record from 0, and only years of one are compared.
    """
    counts = np.ascontiguousarray(counts, np.float32)
    results = np.empty((len(Slopes._fields), len(counts)), np.float32)
    step = max(2 * PAIRS_AT_A_TIME // counts.shape[1] ** 2, 1)
    for start in range(0, len(counts), step):
        some = slice(start, start + step)
        results[:, some] = _of_some(
            counts[some], None if segments is None else segments[some], level, autocorrelation
        )
    return Slopes(*results)


def _of_some(
    counts: np.ndarray, segments: np.ndarray | None, level: float, autocorrelation: bool
) -> Slopes:
    pairs = _Pairs(counts, segments)
    slope = (pairs.ranked((pairs.count - 1) // 2) + pairs.ranked(pairs.count // 2)) / 2

    # Each is the counts of one segment, with NaN in the other years.
    stretches = [counts]
    if segments is not None:
        stretches = [np.where(segments == k, counts, np.nan) for k in range(segments.max() + 1)]
    variance = np.sum([_variance_of_score(each) for each in stretches], axis=0)
    freedom = np.full(len(counts), np.inf)
    if autocorrelation:
        variance = variance * _inflation(stretches, slope)
        # The correlation is itself uncertain, so Student's distribution replaces the normal.
        freedom = np.isfinite(counts).sum(axis=1).astype(float)
    deviation = np.sqrt(variance)

    # Sen (1968): the interval holds the slopes that the test of Mann and Kendall would not reject.
    reach = deviation * stdtrit(freedom, (1 + level) / 2)
    lower = pairs.ranked(np.round((pairs.count - reach) / 2) - 1)
    upper = pairs.ranked(np.round((pairs.count + reach) / 2))
    # Among many equal counts the median slope falls short of the mean's, by up to a half.
    stretch = 1 + STRETCH_FOR_TIES * pairs.tied / pairs.count
    lower = np.minimum(lower, lower * stretch)
    upper = np.maximum(upper, upper * stretch)
    score = np.maximum(np.abs(pairs.rising - pairs.falling) - 1, 0)  # Less 1, for continuity.
    p_value = 2 * stdtr(freedom, -score / deviation.clip(1e-9))
    return Slopes(slope, lower, upper, p_value)


class _Pairs:
    """The slope between every two years of each record, in rising order."""

    def __init__(self, counts: np.ndarray, segments: np.ndarray | None) -> None:
        records, self.years = counts.shape
        self.slopes = np.empty((records, self.years * (self.years - 1) // 2), np.float32)
        end = 0
        for lag in range(1, self.years):
            start, end = end, end + self.years - lag
            slopes = self.slopes[:, start:end]
            np.divide(counts[:, lag:] - counts[:, :-lag], lag, out=slopes)
            if segments is not None:
                slopes[segments[:, lag:] != segments[:, :-lag]] = np.nan
        self.slopes.sort()  # NaN goes last.
        self.count = np.count_nonzero(np.isfinite(self.slopes), axis=1)
        self.falling = np.count_nonzero(self.slopes < 0, axis=1)
        self.rising = np.count_nonzero(self.slopes > 0, axis=1)
        self.tied = self.count - self.rising - self.falling

    def ranked(self, rank: np.ndarray) -> np.ndarray:
        """The slope of this rank, counted from 0.

        Equal counts give a heap of slopes of exactly 0, which would hide any change in rare fog.
        As for the median of grouped data, that heap is spread evenly up to the least other slope.
        """
        rank = rank.clip(0, self.count - 1)
        within_heap = (2 * (rank - self.falling) + 1) / self.tied.clip(1) - 1
        is_in_heap = np.abs(within_heap) < 1
        return np.where(is_in_heap & (self.tied > 0), within_heap * self._least(), self._at(rank))

    def _least(self) -> np.ndarray:
        """The size of the slope nearest to 0, but no more than one count in the whole record."""
        below = np.where(self.falling > 0, -self._at(self.falling - 1), np.inf)
        above = np.where(self.rising > 0, self._at(self.count - self.rising), np.inf)
        nearest = np.minimum(below, above)
        return np.where(np.isfinite(nearest), np.minimum(nearest, 1 / (self.years - 1)), 0)

    def _at(self, rank: np.ndarray) -> np.ndarray:
        rank = rank.astype(int).clip(0, self.slopes.shape[1] - 1)
        return self.slopes[np.arange(len(rank)), rank]


def _variance_of_score(counts: np.ndarray) -> np.ndarray:
    """That of rising less falling pairs, if years are independent (Kendall, 1975)."""
    ordered = np.sort(counts)
    position = np.arange(ordered.shape[1])
    is_new = np.diff(ordered, prepend=np.nan) != 0
    equal_before = position - np.maximum.accumulate(is_new * position, axis=1)
    # A year with k others before it adds k(k + 2)/3. Those that equal it add nothing.
    added = position * (position + 2) - equal_before * (equal_before + 2)
    return (added * np.isfinite(ordered)).sum(axis=1) / 3


def _inflation(stretches: list[np.ndarray], slope: np.ndarray) -> np.ndarray:
    """The variance of a slope through each record's AR(1) noise, over that through white noise."""
    years = np.arange(stretches[0].shape[1], dtype=float)
    time = np.sum([_centred(missing_like(years, each)) for each in stretches], axis=0)
    residuals = np.sum([_centred(each - slope[:, None] * years) for each in stretches], axis=0)
    is_counted = np.array(np.isfinite(stretches).any(axis=0))
    levels = np.isfinite(stretches).any(axis=2).sum(axis=0)
    correlation = _lag_one_correlation(residuals, is_counted, fitted=levels + 1)

    # The sum over all pairs of years of their two times, and the correlation between them.
    carried, products = np.zeros((2, len(slope)))
    for year in time.T:
        products += year * carried
        carried = correlation * (carried + year)
    return 1 + 2 * products / (time**2).sum(axis=1).clip(1e-9)


def _lag_one_correlation(
    residuals: np.ndarray, is_counted: np.ndarray, fitted: np.ndarray
) -> np.ndarray:
    """From residuals that are 0 where not counted, after so many parameters were `fitted`."""
    years = is_counted.sum(axis=1)
    successive = (is_counted[:, 1:] & is_counted[:, :-1]).sum(axis=1)
    covariance = (residuals[:, 1:] * residuals[:, :-1]).sum(axis=1) / successive.clip(1)
    found = covariance / ((residuals**2).sum(axis=1) / years).clip(1e-12)
    # A fitted line takes up part of any persistence, so that a short record shows too little.
    unbiased = (years * found + fitted) / (years - fitted - 2).clip(1)
    return unbiased.clip(LEAST_CORRELATION, MOST_CORRELATION)


def _centred(values: np.ndarray) -> np.ndarray:
    """Less each record's mean, and 0 where not known."""
    return np.nan_to_num(values - mean_of_known(values, axis=1)[:, None])
