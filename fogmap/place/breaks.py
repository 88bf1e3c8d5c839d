"""Where a station's record jumps against its neighbours', as when a sensor replaces an observer.

Weather and climate are shared, and a change of instrument is not. Each record's logarithm is held
against the median of its neighbours'. Those may jump too, so the search is repeated with the
jumps found so far taken out of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fogmap.arrays import mean_of_known
from fogmap.geo.ground import distance
from fogmap.geo.places import Places
from fogmap.geo.points import some_names
from fogmap.place.steps import LEAST_YEARS_AT_A_LEVEL, YEARS_OF_A_LEVEL, Step, find_steps

LEAST_YEARS = 2 * LEAST_YEARS_AT_A_LEVEL
LEAST_SHARE_OF_A_YEAR = 2 / 3  # Of a station's usual fog, in the months that it counted.
# What a step must add to twice the log-likelihood, in each round. The first rounds only clean the
# neighbours, where a jump that is missed does more harm than one that is imagined.
PENALTIES = (6.0, 6.0, 6.0, 13.0)

# A few neighbours jump within so many years by chance. Each one beyond those adds to the odds.
YEARS_OF_A_WAVE = 3
JUMPING_BY_CHANCE = 2
ODDS_FOR_EACH = 3.0
SURE_BELOW = 0.05  # The p-value of a jump that counts toward this.

NEIGHBOURS = 14
LEAST_NEIGHBOURS = 2
FURTHEST_KM = 1000.0
NEAR_KM = 30.0  # Within this, a longer record is worth more than a nearer one.

# Above so many fog days a year, the noise of a logarithm falls little further.
STEADY_FROM_DAYS = 30.0
LEAST_DISPERSION = 0.1  # Where 1 is Poisson's.
ODD_FROM_DEVIATIONS = 3.0
MEDIAN_OF_SQUARED_NORMAL = 0.455


class Breaks(NamedTuple):
    """Each is (station, year), with NaN but in the first year of a new level."""

    ratio: np.ndarray  # After over before.
    p_value: np.ndarray
    neighbours: np.ndarray  # How many it was held against. With 0, it was judged by itself.


def find_breaks(counts: np.ndarray, places: Places) -> Breaks:
    """From counts (station, year, part of the year) with NaN. The years are consecutive."""
    found = Breaks(*np.full((3, *counts.shape[:2]), np.nan))
    totals = _yearly_totals(counts)
    tested = np.flatnonzero(np.isfinite(totals).sum(axis=1) >= LEAST_YEARS)
    tested = tested[np.nansum(totals[tested], axis=1) > 0]
    if not len(tested):
        return found
    totals = totals[tested]
    neighbours = _neighbours(np.isfinite(totals), places[tested])
    for number, steps in enumerate(_steps_of_all(totals, neighbours)):
        edges = [0, *(step.year for step in steps), totals.shape[1]]
        for step, start, end in zip(steps, edges, edges[2:], strict=False):
            before, after = totals[number, start : step.year], totals[number, step.year : end]
            at = tested[number], step.year
            found.ratio[at] = _ratio(step.size, before, after)
            found.p_value[at] = step.p_value
            found.neighbours[at] = (neighbours[number] >= 0).sum()
    return found


def jumps_in_words(ids: np.ndarray, years: np.ndarray, ratio: np.ndarray) -> str:
    """As "Pau (2015, x2.0)", with the largest first."""
    jumps = sorted(np.argwhere(np.isfinite(ratio)), key=lambda at: -abs(np.log(ratio[*at])))
    return some_names(f"{ids[i]} ({years[k]}, x{ratio[i, k]:.2g})" for i, k in jumps)


def _yearly_totals(counts: np.ndarray) -> np.ndarray:
    """A missing month is made up for by its usual share of the station's fog."""
    is_known = np.isfinite(counts)
    # The small addition keeps a record of zeros from dividing by zero.
    usual = np.nan_to_num(mean_of_known(counts, axis=1) + 1e-3)[:, None]
    share = (usual * is_known).sum(axis=2) / usual.sum(axis=2).clip(1e-9)
    return np.nansum(counts, axis=2) / np.where(share >= LEAST_SHARE_OF_A_YEAR, share, np.nan)


def _neighbours(is_counted: np.ndarray, places: Places) -> np.ndarray:
    """(station, neighbour), and -1 for none. They are near, and share most of its years."""
    neighbours = np.full((len(places), NEIGHBOURS), -1)
    counted = is_counted.astype(np.float32)
    positions = places.positions_and_heights
    for station, years in enumerate(counted):
        km = distance(positions[station], positions)
        shared = counted @ years
        usable = np.flatnonzero((km <= FURTHEST_KM) & (shared >= LEAST_YEARS))
        usable = usable[usable != station]
        apart = np.hypot(km[usable], positions[usable, 3] - positions[station, 3])
        remoteness = (NEAR_KM + apart) / shared[usable].astype(float) ** 3
        best = usable[np.argsort(remoteness, kind="stable")[:NEIGHBOURS]]
        is_witnessed = is_counted[station] & (counted[best].sum(axis=0) >= LEAST_NEIGHBOURS)
        if is_witnessed.sum() >= max(LEAST_YEARS, years.sum() / 2):
            neighbours[station, : len(best)] = best
    return neighbours


def _steps_of_all(totals: np.ndarray, neighbours: np.ndarray) -> list[list[Step]]:
    """Their years count from 0."""
    logs = np.log1p(totals.clip(0))
    levels, favour = np.zeros((2, *logs.shape))
    found: list[list[Step]] = []
    for penalty in PENALTIES:
        relative = levels + _against_neighbours(logs - levels, neighbours)
        variance = _noise(relative, totals)
        stations = zip(relative, logs, variance, favour, strict=True)
        found = [_steps_of_one(*station, penalty) for station in stations]
        sizes = np.zeros_like(logs)
        for station, steps in enumerate(found):
            sizes[station, [step.year for step in steps]] = [step.size for step in steps]
        levels = sizes.cumsum(axis=1)
        favour = _favour(found, neighbours, logs.shape[1])
    return found


def _favour(found: list[list[Step]], neighbours: np.ndarray, years: int) -> np.ndarray:
    """A network changes its instruments within a few years, so one jump makes others likelier.

    This is twice the logarithm of how much likelier, as (station, year), signed as the jumps are.
    """
    direction = np.zeros((len(found), years))
    for station, steps in enumerate(found):
        for step in steps:
            if step.p_value < SURE_BELOW:
                near = abs(np.arange(years) - step.year) <= YEARS_OF_A_WAVE
                direction[station, near] += np.sign(step.size)
    jumping = (direction[neighbours] * (neighbours[..., None] >= 0)).sum(axis=1)
    beyond_chance = (abs(jumping) - JUMPING_BY_CHANCE).clip(0)
    return 2 * np.sign(jumping) * np.log1p(ODDS_FOR_EACH * beyond_chance)


def _against_neighbours(logs: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Each pair has its own offset, so that a neighbour who starts or stops makes no step."""
    differences = np.where(neighbours[..., None] >= 0, logs[:, None] - logs[neighbours], np.nan)
    differences -= mean_of_known(differences, axis=2)[..., None]
    is_witnessed = np.isfinite(differences).sum(axis=1) >= LEAST_NEIGHBOURS
    relative = np.where(is_witnessed, _median(differences.swapaxes(1, 2)), np.nan)
    return np.where(neighbours[:, :1] >= 0, relative, logs)


def _noise(relative: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The variance (station, year) that is usual in this network, for so many fog days."""
    shape = 1 / (_running_median(totals).clip(0) + 1) + 1 / STEADY_FROM_DAYS
    squares = np.diff(relative) ** 2 / (shape[:, 1:] + shape[:, :-1])
    dispersion = _median(squares.ravel()) / MEDIAN_OF_SQUARED_NORMAL
    return np.fmax(dispersion, LEAST_DISPERSION) * shape


def _steps_of_one(
    relative: np.ndarray, own: np.ndarray, variance: np.ndarray, favour: np.ndarray, penalty: float
) -> list[Step]:
    years = np.flatnonzero(np.isfinite(relative))
    series, variance = np.array([relative, own])[:, years], variance[years]
    # One freak year must neither make a step nor hide one.
    usual, reach = _running_median(series), ODD_FROM_DEVIATIONS * np.sqrt(variance)
    relative, own = series.clip(usual - reach, usual + reach)
    return find_steps(years, relative, own, variance, favour[years], penalty)


def _ratio(step: float, before: np.ndarray, after: np.ndarray) -> float:
    """From a step in log(1 + count), which understates the ratio of small counts."""
    lower = before[::-1] if step > 0 else after
    level = lower[np.isfinite(lower)][:YEARS_OF_A_LEVEL].mean()
    rise = ((level + 1) * np.exp(abs(step)) - 1) / max(level, 1 / YEARS_OF_A_LEVEL)
    return float(rise ** np.sign(step))


def _running_median(values: np.ndarray) -> np.ndarray:
    """Along the last axis. It keeps any level that lasts long enough to count as one."""
    reach = LEAST_YEARS_AT_A_LEVEL - 1
    beyond = np.full((len(values), reach), np.nan)
    return _median(sliding_window_view(np.hstack([beyond, values, beyond]), 2 * reach + 1, axis=1))


def _median(values: np.ndarray) -> np.ndarray:
    """numpy.nanmedian along the last axis, but quick, and with no warning."""
    count = np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    return np.take_along_axis(np.sort(values), middle, axis=-1).mean(axis=-1)
