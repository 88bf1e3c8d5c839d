"""Telling running totals from hourly amounts, and turning the one into the other.

ERA5 stores the amount of the hour that ends at each stamp. ERA5-Land stores the total since
00 UTC, whose 00 UTC stamp closes the day before. Their attributes are the same.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from fogmap.errors import InputError, warn
from fogmap.read.reanalysis.layout import HOUR
from fogmap.read.reanalysis.variables import is_rate

Storage = Literal["hourly", "running"]
Accumulations = Storage | Mapping[str, Storage] | None
MARK = "accumulation"

_WATER = {"tp", "cp", "lsp", "sf", "ro", "sro", "ssro", "smlt"}
_RADIATION = {"ssrd", "strd", "ssr", "fdir", "tisr"}
_SIGNED = {"sshf", "slhf", "str", "e", "pev", "es"}
ACCUMULATED = _WATER | _RADIATION | _SIGNED
_USED_BY_FEATURES = {"tp", "ssrd", "sshf"}

_SAMPLE_HOURS, _SAMPLE_SIDE = 96, 32
_SAMPLES_BEFORE_BORROWING, _SAMPLES_BEFORE_SETTLING, _MOST_SAMPLES = 4, 12, 100


class Series(NamedTuple):
    """A variable's time axis and grid size, with a way to read a block of its stored values."""

    times: np.ndarray
    shape: tuple[int, ...]
    read: Callable[[slice, slice, slice], np.ndarray]
    origin: Hashable = None  # variables of one origin are taken to be stored alike


class Verdict(NamedTuple):
    storage: Storage | None = None  # None, and sure, when it is stored in neither way
    sure: bool = False


def may_be_running(name: str, attrs: Mapping[Hashable, Any]) -> bool:
    return name in ACCUMULATED and MARK not in attrs and not is_rate(name, attrs)


def mark(name: str, storage: Storage | None) -> dict[Hashable, str]:
    """The attribute that keeps a variable from being differenced twice."""
    meaning = "hour ending at the stamp" if storage else "as stored"
    return {MARK: meaning} if name in ACCUMULATED else {}


def starts_day(times: np.ndarray) -> np.ndarray:
    return _hour_of_day(times) == 1


def hourly_amounts(name: str, totals: Any, hour_before: Any, first_hour: Any) -> Any:
    """Amounts from running totals; `hour_before` is NaN where that hour is not in the data."""
    # In this order numpy reuses the temporary array.
    return without_negatives(name, -np.where(first_hour, np.float32(0), hour_before) + totals)


def without_negatives(name: str, amounts: Any) -> Any:
    """Packing leaves rain and sunshine a hair below zero."""
    return amounts if name in _SIGNED else np.maximum(amounts, np.float32(0))


def stated(name: str, accumulations: Accumulations) -> Storage | None:
    """What the user said of this variable."""
    storage = accumulations.get(name) if isinstance(accumulations, Mapping) else accumulations
    if storage not in (None, "hourly", "running"):
        raise InputError(f"accumulations must be 'hourly' or 'running', not {storage!r}.")
    return storage


def decide(series: Mapping[str, Series], accumulations: Accumulations) -> dict[str, Storage | None]:
    """How each variable is stored, from as few small samples as will tell."""
    said = {name: stated(name, accumulations) for name in series}
    verdicts = {name: Verdict(said[name], sure=bool(said[name])) for name in series}
    samples = {name: _samples(one) for name, one in series.items()}
    unseen, wet = set(series), set()

    def borrowed(name: str) -> Storage | None:
        alike = (verdicts[other] for other in series if series[other].origin == series[name].origin)
        storages = {verdict.storage for verdict in alike if verdict.sure}
        return storages.pop() if len(storages) == 1 else None

    for count, name in product(range(_MOST_SAMPLES), series):
        if (
            verdicts[name].sure
            or (count >= _SAMPLES_BEFORE_BORROWING and borrowed(name))
            or (count >= _SAMPLES_BEFORE_SETTLING and verdicts[name].storage)
        ):
            continue
        if (sample := next(samples[name], None)) is None:
            unseen.discard(name)
            continue
        if (np.abs(sample[1]) > _noise(name)).any():
            wet.add(name)
        if (verdict := judge(name, *sample)) != Verdict():
            verdicts[name] = verdict

    storages = {}
    for name, verdict in verdicts.items():
        storage = verdict.storage if verdict.sure else borrowed(name) or verdict.storage
        if storage is None and name not in unseen | wet:
            storage = "hourly"  # zero throughout, either way
        if storage is None:
            _undecided(name)
        storages[name] = storage
    return storages


def judge(name: str, times: np.ndarray, values: np.ndarray) -> Verdict:
    """What one block of stored values, with time first, says."""
    values = values.reshape(len(times), -1).astype("float64")
    steps = np.diff(values, axis=0)
    steps[np.diff(times) != HOUR] = np.nan
    judge_kind = _judge_signed if name in _SIGNED else _judge_positive
    return judge_kind(times, values, steps, _noise(name))


def _judge_positive(
    times: np.ndarray, values: np.ndarray, steps: np.ndarray, noise: float
) -> Verdict:
    """A running total falls only on the step into 01 UTC."""
    into_day = starts_day(times[1:])
    falls, rises = steps < -noise, steps > noise
    level = (np.abs(steps) <= noise) & (values[:-1] > 10 * noise)
    stray_falls, stray_rises = falls[~into_day].sum(), rises[~into_day].sum()
    if stray_falls > 0.01 * stray_rises:
        fall_times = times[1:][falls.any(axis=1)]
        if len(set(_hour_of_day(fall_times))) == 1 and stray_rises > 4 * stray_falls:
            return Verdict(sure=len(fall_times) > 2)  # a total that restarts at some other hour
        return Verdict("hourly", sure=bool(stray_falls > 0.2 * stray_rises and len(fall_times) > 1))
    resets, carried = falls[into_day].sum(), level[into_day].sum()
    held = (level | rises)[~into_day].sum(axis=0)
    if resets > carried and held.max() > 1:
        return Verdict("running", sure=bool(held.max() >= 18))
    if carried:
        # Steady rain, or else a total that never restarts.
        return Verdict(None if stray_rises else "hourly", sure=bool(rises.sum(axis=0).max() > 12))
    return Verdict("running" if stray_rises and level.sum(axis=0).max() >= 3 else None)


def _judge_signed(
    times: np.ndarray, values: np.ndarray, steps: np.ndarray, noise: float
) -> Verdict:
    """The 01 UTC value is like the steps either side of it, or else like the values either side."""
    at = 2 + np.flatnonzero(starts_day(times[2:-1]))
    before, jump, after = steps[at - 2], steps[at - 1], steps[at]
    usable = np.isfinite(before + jump + after)
    if not usable.any():
        return Verdict()
    miss_if_running = np.abs(values[at] - (before + after) / 2)[usable].mean() + noise
    miss_if_hourly = np.abs(jump - after)[usable].mean() / 2 + noise
    # A sunset at 01 UTC can mimic a restart, but its step is no larger than other hours' steps.
    hours = _hour_of_day(times[1:])
    usual = max(np.nan_to_num(np.abs(steps[hours == hour])).mean() for hour in set(hours) - {1})
    stands_out = np.nan_to_num(np.abs(jump)).mean() > 1.3 * usual
    ratio = miss_if_hourly / miss_if_running
    if ratio > 1.5 and stands_out:
        return Verdict("running", sure=bool(ratio > 4 and len(at) > 2))
    return Verdict("hourly" if ratio < 0.85 else None, sure=bool(ratio < 0.25 and len(at) > 2))


def _noise(name: str) -> float:
    """Changes that packing into 16 bits can cause: 0.01 mm, or an hour of 0.5 W m-2."""
    return 1800.0 if name in _RADIATION | {"sshf", "slhf", "str"} else 1e-5


def _hour_of_day(times: np.ndarray) -> np.ndarray:
    return times.astype("datetime64[h]").astype("int64") % 24


def _samples(series: Series) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every block of the variable once, in an order that soon reaches all seasons and places."""
    sizes = (len(series.times), *series.shape)
    sides = (_SAMPLE_HOURS, _SAMPLE_SIDE, _SAMPLE_SIDE)
    counts = [-(-size // side) for size, side in zip(sizes, sides, strict=True)]
    order = np.random.default_rng(0).permutation(np.prod(counts))
    for block in order:
        corner = np.unravel_index(block, counts)
        hours, rows, columns = (
            slice(at * side, (at + 1) * side) for at, side in zip(corner, sides, strict=True)
        )
        yield series.times[hours], series.read(hours, rows, columns)


def _undecided(name: str) -> None:
    problem = (
        f"The values of {name} do not show whether they are hourly amounts (as in ERA5) "
        "or running totals since 00 UTC (as in ERA5-Land)"
    )
    if name in _USED_BY_FEATURES:
        raise InputError(
            f"{problem}. Pass accumulations='hourly' or 'running' "
            "to open_reanalysis or standardise."
        )
    warn(f"{problem}, so they are left as stored.")
