"""How much wider the intervals of other counts are than those of the model's own fog days."""

from dataclasses import dataclass

import numpy as np

from fogmap.correct.intervals import LEAST_ERRORS, root_of

# The windows of the day that are measured, by their hours. Any other is interpolated.
WINDOWS = (1, 4, 24)
SANE_SCALES = (0.25, 12.0)


@dataclass(frozen=True)
class IntervalScales:
    """They are ratios of the errors at the stations, in the root of a season's count."""

    limits: tuple[float, ...]  # Of visibility, in metres.
    of_days: tuple[float, ...]  # For each limit.
    of_hours: tuple[tuple[float, ...], ...]  # For each limit, and each of the windows.

    def of(self, limit: float, hours_a_day: int | None) -> float:
        """For fog hours within so many hours of the day, or with None, for fog days."""
        scales = list(self.of_days)
        if hours_a_day:
            scales = [np.interp(np.log(hours_a_day), np.log(WINDOWS), row) for row in self.of_hours]
        return round(float(np.interp(np.log(limit), np.log(self.limits), scales)), 4)


def typical_error(predicted: np.ndarray, observed: np.ndarray) -> float:
    """In the root of counts (season, ..., station), and NaN if they are too few.

    Foggy windows of the day have more say, or the clear afternoons would narrow the bounds at dawn.
    """
    known = np.isfinite(predicted + observed)
    if known.sum() < LEAST_ERRORS:
        return np.nan
    errors = np.abs(root_of(observed) - root_of(predicted))
    say = np.nansum(predicted, axis=(0, -1), keepdims=True) + 1e-9
    return float(np.average(errors[known], weights=np.broadcast_to(say, known.shape)[known]))
