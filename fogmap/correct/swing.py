"""How far a model's years swing, against real ones.

A model gives expected counts, which lie nearer to the usual than observed ones do. Its anomalies
and trends would be too small by as much.
"""

from typing import NamedTuple

import numpy as np

from fogmap.arrays import mean_of_known

# Until the stations say otherwise, the share is taken to be 1, give or take this in its logarithm.
DOUBT = 0.5
LEAST_DEGREES_OF_FREEDOM = 2
LEAST_SHARE = 0.05  # A method under this has no years of its own at all.


class Swing(NamedTuple):
    share: float  # The standard deviation of the model's departures, over that of observed ones.
    error: float  # The standard error of its logarithm.
    scatter: float  # That of a station's departure about the model's, once that is rescaled.

    @classmethod
    def of(cls, predicted: np.ndarray, observed: np.ndarray) -> "Swing | None":
        """From held-out counts (year, ..., site) with NaN. It needs two years or more.

        The share goes by the mean of all sites. Chance makes a single station swing further than
        any model should, and that is no part of a trend.
        """
        known = np.isfinite(predicted + observed)
        known &= known.sum(axis=0) > 1
        at_sites = np.array([_departures(counts, known) for counts in (predicted, observed)])
        of_network = mean_of_known(at_sites, axis=-1)
        periods = known.any(axis=-1)
        freedom = periods.sum() - periods.any(axis=0).sum()
        if freedom < LEAST_DEGREES_OF_FREEDOM:
            return None
        modelled, real = of_network[:, periods]
        if not real.any() or modelled.std() <= LEAST_SHARE * real.std():
            return None

        correlation = np.corrcoef(modelled, real)[0, 1]
        # A correlation of few periods flatters itself, hence the last term.
        variance = (1 - correlation**2 + 1 / freedom) / freedom
        trust = DOUBT**2 / (DOUBT**2 + variance)
        share = (modelled.std() / real.std()) ** trust
        misses = at_sites[1, known] - at_sites[0, known] / share
        scatter = np.sqrt(np.mean(misses**2) * periods.sum() / freedom)
        return cls(float(share), float(np.sqrt(trust * variance)), float(scatter))


def _departures(counts: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From each site's usual, in units of its root, so that they are alike at all sites."""
    counts = np.where(known, counts, np.nan)
    usual = mean_of_known(counts)
    return (counts - usual) / np.sqrt(usual + 1)
