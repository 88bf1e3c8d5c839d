"""Sudden steps in one yearly series, as against gradual change.

The series is taken for noise about a level that may drift, and may step. Its changes from year to
year are then jointly normal, but for a step, which is one change that the others do not explain.
Steps are tested by generalised least squares under each of three kinds of drift, and the likeliest
account is kept.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

LEAST_YEARS_AT_A_LEVEL = 3
LEAST_STEP = np.log(1.25)
# So much of a step must show in the station's own record, or else it is the neighbours that moved.
LEAST_OWN_SHARE = 0.5
# The noise is drawn toward the network's usual by as much as so many years would.
YEARS_OF_DOUBT = 6
YEARS_OF_A_TREND = 60  # A trend may bend over so many.


class Drift(NamedTuple):
    """Standard deviations of a year's change, in units of the noise."""

    steady: float
    wandering: float  # A random walk.
    penalty: float  # For the rarer kind, in twice the log-likelihood.


# Most stations keep step with their neighbours. Some, as in a growing city, go their own way.
DRIFTS = (Drift(0.02, 0.05, 0.0), Drift(0.1, 0.05, 1.0), Drift(0.2, 0.1, 3.0))


class Step(NamedTuple):
    year: int  # The first at the new level.
    size: float
    p_value: float


def find_steps(
    years: np.ndarray,
    relative: np.ndarray,
    own: np.ndarray,
    variance: np.ndarray,
    favour: np.ndarray,
    penalty: float,
) -> list[Step]:
    """The steps in `relative`, which is a station's `own` logarithms less its neighbours'.

    `variance` is that which each year's noise would have at a usual station. A step must add
    `penalty` to twice the log-likelihood. `favour` is taken off that, in each year: for a rise if
    it is positive, and for a fall if it is negative.
    """
    changes = np.diff([relative, own])
    accounts = {
        drift: _Account(changes, _covariance(years, variance, drift), favour[1:], penalty)
        for drift in DRIFTS
    }
    best = accounts[min(DRIFTS, key=lambda drift: accounts[drift].cost + drift.penalty)]
    return [Step(int(years[at + 1]), *best.size_and_p_value(at)) for at in sorted(best.steps)]


def _covariance(years: np.ndarray, variance: np.ndarray, drift: Drift) -> np.ndarray:
    """That of the changes between one counted year and the next."""
    gaps = years[1:] - years[:-1]
    typical = variance.mean()
    alike = np.exp(-abs(years[1:, None] - years[1:]) / YEARS_OF_A_TREND)
    covariance = typical * drift.steady**2 * np.outer(gaps, gaps) * alike
    change = np.arange(len(gaps))
    covariance[change, change] += typical * drift.wandering**2 * gaps + variance[1:] + variance[:-1]
    # Successive changes share a year.
    covariance[change[1:], change[:-1]] -= variance[1:-1]
    covariance[change[:-1], change[1:]] -= variance[1:-1]
    return covariance


class _Trial(NamedTuple):
    """For each change, what one more step there would be."""

    size: np.ndarray
    gain: np.ndarray  # In twice the log-likelihood, with the favour. 0 where no step can be.
    t_value: np.ndarray
    favour: np.ndarray


class _Account:
    """The steps that best explain the changes, under one kind of drift."""

    def __init__(
        self, changes: np.ndarray, covariance: np.ndarray, favour: np.ndarray, penalty: float
    ) -> None:
        self.changes = changes
        self.favour = favour
        self.penalty = penalty
        self.precision = np.linalg.inv(covariance)
        self.freedom = len(covariance) + YEARS_OF_DOUBT
        self.steps = self._settled(self._candidates())
        misfit = self.freedom * np.log(self._squares(self._precision_given(self.steps)))
        favours = sum(self._trial(self.steps - {at}).favour[at] for at in self.steps)
        self.cost = misfit + np.linalg.slogdet(covariance)[1] + penalty * len(self.steps) - favours

    def size_and_p_value(self, at: int) -> tuple[float, float]:
        """The p-value allows for the search through all years, by Bonferroni's bound."""
        trial = self._trial(self.steps - {at})
        chance = 2 * stdtr(self.freedom - len(self.steps), -abs(trial.t_value[at]))
        return float(trial.size[at]), min(float(chance) * np.count_nonzero(trial.gain), 1.0)

    def _candidates(self) -> set[int]:
        """Steps hide each other by adding to the noise, so half the penalty will do at first."""
        steps: set[int] = set()
        while (gain := self._trial(steps).gain).max() > self.penalty / 2:
            steps.add(int(gain.argmax()))
        return steps

    def _settled(self, steps: set[int]) -> set[int]:
        """Each is moved to its best year, and the weakest dropped until all earn their penalty."""
        for at in sorted(steps) if len(steps) > 1 else ():
            others = steps - {at}
            gain = self._trial(others).gain
            steps = others | {int(gain.argmax())} if gain.any() else others
        while steps:
            gain, weakest = min((self._trial(steps - {at}).gain[at], at) for at in steps)
            if gain > self.penalty:
                break
            steps = steps - {weakest}
        return steps

    def _trial(self, steps: set[int]) -> _Trial:
        precision = self._precision_given(steps)
        is_free = self._is_free(steps)
        weight = np.where(is_free, precision.diagonal(), np.inf)
        size, own_size = self.changes @ precision / weight
        is_a_jump = (abs(size) >= LEAST_STEP) & (own_size * size >= LEAST_OWN_SHARE * size**2)
        explained = size**2 * precision.diagonal() * is_a_jump
        against_the_rest = explained / (self._squares(precision) - explained)
        favour = abs(self.favour) * (self.favour * size > 0) * is_a_jump
        return _Trial(
            favour=favour,
            size=size,
            gain=self.freedom * np.log1p(against_the_rest) + favour,
            t_value=np.sqrt(against_the_rest * (self.freedom - len(steps) - 1)),
        )

    def _is_free(self, steps: set[int]) -> np.ndarray:
        """The changes at which a step would leave enough years at every level."""
        is_free = np.ones(len(self.precision), bool)
        for at in (-1, *steps, len(is_free)):
            is_free[max(at - LEAST_YEARS_AT_A_LEVEL + 1, 0) : at + LEAST_YEARS_AT_A_LEVEL] = False
        return is_free

    def _precision_given(self, steps: set[int]) -> np.ndarray:
        """A change that is a step may have any size, and so is swept out."""
        precision = self.precision
        for at in sorted(steps):
            precision = precision - precision[at, :, None] * precision[at] / precision[at, at]
        return precision

    def _squares(self, precision: np.ndarray) -> float:
        return YEARS_OF_DOUBT + self.changes[0] @ precision @ self.changes[0]
