"""Multiply counts to another level, without making up fog that no period could hold."""

import numpy as np

# A record that jumps further than this missed nearly all fog on one side, and cannot be scaled.
MOST_FACTOR = 10.0
# If more of a stretch's scaled fog lies beyond its periods' days, its factor is wrong throughout.
MOST_SHARE_BEYOND = 0.02


def at_one_level(
    counts: np.ndarray, most: np.ndarray, ratio: np.ndarray, is_kept: np.ndarray
) -> np.ndarray:
    """Counts (..., year, part of the year) without their jumps, and NaN where they cannot be so.

    `ratio` (..., year) is as from `find_breaks`. The years that `is_kept` marks keep their mean
    level, and no count exceeds `most`.
    """
    level = np.where(np.isnan(ratio), 1, ratio).cumprod(axis=-1)
    factors = level[..., is_kept].mean(axis=-1, keepdims=True) / level
    levelled = scaled(counts, most, factors[..., None])

    product = counts * factors[..., None]
    total = np.nansum(product, axis=-1)
    beyond = np.nansum((product - most) * np.isnan(levelled), axis=-1)
    is_lost = np.abs(np.log(factors)) > np.log(MOST_FACTOR)
    stretches = np.isfinite(ratio).cumsum(axis=-1)
    for number in np.unique(stretches):
        is_within = stretches == number
        excess = np.sum(beyond - MOST_SHARE_BEYOND * total, axis=-1, where=is_within, keepdims=True)
        is_lost |= is_within & (excess > 0)
    return np.where(is_lost[..., None], np.nan, levelled)


def scaled(counts: np.ndarray, most: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """NaN where a count is raised beyond `most`, since a capped one would look like a real one."""
    factors = np.where(np.isclose(factors, 1), 1, factors)
    product = counts * factors
    return np.where((factors > 1) & (product > most), np.nan, product)
