"""Whether one place is truly foggier than another, given their intervals."""

import numpy as np
from scipy.special import ndtr, ndtri

from fogmap.correct.intervals import COVERAGE, root_of

CLEAR_CHANCE = 0.95  # From this chance up, a difference is called clear.


def chance_of_more_fog(count: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """(place, other): the chance that a station at the place would count more than at the other.

    Errors are taken to be normal in the root of the count, and independent. Near places share a
    part of theirs, which cancels, so this errs toward calling them alike.
    """
    root = root_of(count)
    above = root_of(upper) - root
    # An interval that is cut off at zero tells its width by its upper half alone.
    below = np.where(lower > 0, root - root_of(lower), above)
    variance = ((above + below) / 2 / ndtri(0.5 + COVERAGE / 2)) ** 2
    return ndtr((root[:, None] - root) / np.sqrt(variance[:, None] + variance + 1e-12))
