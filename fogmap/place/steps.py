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
# So much must still show between the plain levels on either side. A step that a drift soon undoes
# is only a tooth of a saw, and taking it out would steepen that drift.
LEAST_LASTING_SHARE = 0.5
YEARS_OF_A_LEVEL = 10  # A level is that of up to so many years beside a step.
# A drift and steps that happen to cancel are a coincidence. Steps that leave the series steeper
# than they found it pay this, in twice the log-likelihood, times the square of the rise they add.
# So one jump in a falling record costs little, and a sawtooth much.
PENALTY_FOR_STEEPENING = 10.0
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


def _weights_of_the_rise(changes: int) -> np.ndarray:
    """What each change adds to the rise, from end to end, of a line fitted by least squares."""
    years_before = np.arange(1, changes + 1)
    weights = years_before * years_before[::-1]
    return weights / weights.mean()


class _Trial(NamedTuple):
    """For each change, what one more step there would be."""

    size: np.ndarray
    gain: np.ndarray  # In twice the log-likelihood, with favour and steepening. 0 if no step.
    t_value: np.ndarray
    favour: np.ndarray


class _Account:
    """The steps that best explain the changes, under one kind of drift."""

    def __init__(
        self, changes: np.ndarray, covariance: np.ndarray, favour: np.ndarray, penalty: float
    ) -> None:
        self.changes = changes
        # Of the series itself, over the years before each.
        self.running_sums = np.r_[0, 0, changes[0].cumsum()].cumsum()
        self.favour = favour
        self.penalty = penalty
        self.precision = np.linalg.inv(covariance)
        # The covariance turns what `precision` makes of the changes back into changes.
        self.rise_weights = covariance @ _weights_of_the_rise(len(covariance))
        self.whole_rise = self._rise_left(self.precision)
        self.freedom = len(covariance) + YEARS_OF_DOUBT
        self.steps = self._settled(self._candidates())
        precision = self._precision_given(self.steps)
        misfit = self.freedom * np.log(self._squares(precision))
        misfit += self._steepening(self._rise_left(precision))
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
            steps = others | {int(gain.argmax())} if gain.max() > 0 else others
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
        is_a_jump &= self._lasting_sizes(steps) * size >= LEAST_LASTING_SHARE * size**2
        explained = size**2 * precision.diagonal() * is_a_jump
        against_the_rest = explained / (self._squares(precision) - explained)
        favour = abs(self.favour) * (self.favour * size > 0) * is_a_jump
        rise = self._rise_left(precision)
        rise_with_step = rise - self.rise_weights @ precision * size
        # No step is rewarded for making up for another, or small ones would be invented.
        steepening = (self._steepening(rise_with_step) - self._steepening(rise)).clip(0) * is_a_jump
        return _Trial(
            favour=favour,
            size=size,
            gain=self.freedom * np.log1p(against_the_rest) + favour - steepening,
            t_value=np.sqrt(against_the_rest * (self.freedom - len(steps) - 1)),
        )

    def _rise_left(self, precision: np.ndarray) -> float:
        """That of a straight line through the series, without the steps that are swept out."""
        return self.rise_weights @ precision @ self.changes[0]

    def _steepening(self, rise: np.ndarray | float) -> np.ndarray:
        """The penalty for steps that leave this rise."""
        return PENALTY_FOR_STEEPENING * np.maximum(np.abs(rise) - abs(self.whole_rise), 0) ** 2

    def _lasting_sizes(self, steps: set[int]) -> np.ndarray:
        """For each change, the mean level after it less that before, as far as the next steps."""
        first_after = np.arange(1, len(self.precision) + 1)
        edges = np.array([0, *sorted(at + 1 for at in steps), len(first_after) + 1])
        next_edge = np.searchsorted(edges, first_after)
        start = np.maximum(edges[next_edge - 1], first_after - YEARS_OF_A_LEVEL)
        end = np.minimum(edges[next_edge], first_after + YEARS_OF_A_LEVEL)
        sums = self.running_sums
        before = (sums[first_after] - sums[start]) / (first_after - start)
        after = (sums[end] - sums[first_after]) / (end - first_after).clip(1)
        return after - before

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
