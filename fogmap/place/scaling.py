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
    stretches = np.isfinite(ratio).cumsum(axis=-1)
    levelled = np.full(counts.shape, np.nan)
    for number in np.unique(stretches):
        is_within = (stretches == number)[..., None]
        stretch = scaled(np.where(is_within, counts, np.nan), most, factors[..., None], (-2, -1))
        levelled = np.where(is_within, stretch, levelled)
    return levelled


def scaled(
    counts: np.ndarray, most: np.ndarray, factors: np.ndarray, axis: int | tuple[int, ...]
) -> np.ndarray:
    """The product, for stretches of one level that run along `axis`.

    A count that would exceed `most` is NaN, since a capped one would look like a real one. So is
    a whole stretch that overflows by much, or whose factor is absurd.
    """
    factors = np.where(np.isclose(factors, 1), 1, factors)
    product = counts * factors
    beyond = np.where((factors > 1) & (product > most), product - most, 0)
    allowed = MOST_SHARE_BEYOND * np.nansum(product, axis, keepdims=True)
    overflows = beyond.sum(axis, keepdims=True) > allowed.clip(0)
    is_absurd = np.abs(np.log(factors)) > np.log(MOST_FACTOR)
    return np.where((beyond > 0) | overflows | is_absurd, np.nan, product)
