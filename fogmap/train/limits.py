"""Fit what a model needs to count fog under other limits of visibility, and to bound its hours."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fogmap.arrays import mean_of_known, missing_like
from fogmap.calendar.days import by_day
from fogmap.collocate.station_hours import Scores, StationHours
from fogmap.correct.interval_scales import SANE_SCALES, WINDOWS, IntervalScales, typical_error
from fogmap.correct.ladder import Ladder, Shares, Terms, rungs_around, terms_of_days, terms_of_hours
from fogmap.count.sparse_reports import fog_days_of
from fogmap.model.model import Model

# Each side's slopes are fitted at the rung that is nearest to this many times the own limit.
MIDDLE_BELOW = 1 / 3
MIDDLE_ABOVE = 3.0
MOST_CASES = 200_000
SUREST_SHARE = 1e-6
QUANTILES = (np.arange(2000) + 0.5) / 2000
LIMITS_OF_SCALES = (100.0, 200.0, 500.0, 1000.0, 2000.0, 5000.0)

# From a limit to what was observed under it: (hour, station) or (day, station), with NaN.
Seen = Callable[[float], np.ndarray]


def with_other_limits(model: Model, hours: StationHours, scores: Scores) -> Model:
    """For a calibrated model. The scores must be those that it was calibrated on."""
    if not model.has_hourly_calibration or model.leads != (0,):
        return model
    predictor = model.predictors[0].using("expected")
    prediction = hours.described_by(model.place_model).corrected(predictor, scores.hourly)
    probability = prediction.fog_probability
    chance = prediction.fog_days.mean(axis=0) if model.has_daily_calibration else None

    time, longitude = hours.features.time, hours.features.places.longitude
    own_limit = model.definition.visibility
    rungs = rungs_around(own_limit)
    hours_under = _hours_under(hours, own_limit)

    @cache
    def days_under(limit: float) -> np.ndarray:
        return fog_days_of(hours_under(limit), hours.days)

    ladder = Ladder(
        own_limit=own_limit,
        rungs=rungs,
        hours_seen=tuple(int(np.nansum(hours_under(rung), dtype=float)) for rung in rungs),
        hourly=_shares(terms_of_hours(probability, time, longitude), hours_under, own_limit),
        daily=None if chance is None else _shares(terms_of_days(chance), days_under, own_limit),
    )
    if chance is None or not model.intervals:
        return replace(model, ladder=ladder)

    def error_of_days(limit: float) -> float:
        (predicted,) = ladder.of_days(chance, [limit])
        return typical_error(hours.totals(predicted), hours.totals(days_under(limit)))

    def errors_of_hours(limit: float) -> list[float]:
        (predicted,) = ladder.of_hours(probability, time, longitude, [limit])
        return _errors_by_window(hours, predicted, hours_under(limit))

    return replace(
        model, ladder=ladder, interval_scales=_scales(error_of_days, errors_of_hours, own_limit)
    )


def _hours_under(hours: StationHours, own_limit: float) -> Seen:
    visibility = missing_like(hours.observed.visibility, hours.observed.fog)
    # A sensor that stops at 2000 m would put every clear hour under 3000 m.
    furthest = np.fmax.reduce(visibility, axis=0, where=np.isfinite(visibility), initial=own_limit)

    def under(limit: float) -> np.ndarray:
        return np.where(limit <= furthest, missing_like(visibility < limit, visibility), np.nan)

    return under


def _shares(terms: Terms, seen_under: Seen, own_limit: float) -> Shares:
    """Each rung's share of the fog, or of the rest, is that which the stations saw."""
    rungs = np.array(rungs_around(own_limit))
    fog = missing_like(seen_under(own_limit), terms[0])

    def side(cases: np.ndarray, middle: float) -> _Side:
        under = seen_under(rungs[np.abs(np.log(rungs / own_limit / middle)).argmin()])
        rows = np.flatnonzero(cases & np.isfinite(under))
        if len(rows) > MOST_CASES:
            rows = np.random.default_rng(0).choice(rows, MOST_CASES, replace=False)
        values = np.column_stack([term.ravel()[rows] for term in terms]).astype(float)
        return _Side.fit(values, under.ravel()[rows] == 1)

    below, above = side(fog == 1, MIDDLE_BELOW), side(fog < 1, MIDDLE_ABOVE)
    intercepts = np.zeros(len(rungs))
    for k, rung in enumerate(rungs):
        under = seen_under(rung)
        known = np.isfinite(under + fog)
        cases, foggy = (each.sum(where=known, dtype=float) for each in (under, fog))
        if rung < own_limit:
            intercepts[k] = below.intercept_for(cases / max(foggy, 1))
        elif rung > own_limit:
            intercepts[k] = above.intercept_for((cases - foggy) / max(known.sum() - foggy, 1))
    # Higher rungs may rest on fewer stations, and must still not fall under lower ones.
    for of_a_side in (rungs < own_limit, rungs > own_limit):
        intercepts[of_a_side] = np.maximum.accumulate(intercepts[of_a_side])
    return Shares(below.slopes, above.slopes, tuple(intercepts.tolist()))


class _Side(NamedTuple):
    """The cases on one side of the model's own limit: those with fog, or those with none."""

    slopes: tuple[float, ...]
    typical_odds: np.ndarray  # What the slopes make of those cases.

    @classmethod
    def fit(cls, terms: np.ndarray, is_under_a_middle_rung: np.ndarray) -> "_Side":
        """From the terms (case, term). With nothing to tell apart, all have one share."""
        if is_under_a_middle_rung.all() or not is_under_a_middle_rung.any():
            return cls((0.0,) * terms.shape[1], np.zeros(1))
        (slopes,) = LogisticRegression(tol=1e-6).fit(terms, is_under_a_middle_rung).coef_
        return cls(tuple(slopes.tolist()), np.quantile(terms @ slopes, QUANTILES))

    def intercept_for(self, share: float) -> float:
        """That at which this share of the cases is expected under a rung."""
        share = np.clip(share, SUREST_SHARE, 1 - SUREST_SHARE)
        return brentq(lambda each: expit(self.typical_odds + each).mean() - share, -1e3, 1e3)


def _errors_by_window(
    hours: StationHours, predicted: np.ndarray, observed: np.ndarray
) -> list[float]:
    """Reports may come only every few hours, so a window's mean stands for all its hours."""
    both = missing_like(predicted, observed), missing_like(observed, predicted)

    def totals(hourly: np.ndarray, window: int) -> np.ndarray:
        in_windows = by_day(hourly).reshape(len(hours.days), 24 // window, window, -1)
        return hours.totals(window * mean_of_known(in_windows, axis=2))

    return [typical_error(*(totals(each, window) for each in both)) for window in WINDOWS]


def _scales(
    error_of_days: Callable[[float], float],
    errors_of_hours: Callable[[float], list[float]],
    own_limit: float,
) -> IntervalScales | None:
    limits = np.array(sorted({own_limit, *LIMITS_OF_SCALES}))
    errors = np.array([[error_of_days(limit), *errors_of_hours(limit)] for limit in limits])
    (own_error,) = errors[limits == own_limit, 0]
    measured = np.isfinite(errors).all(axis=1)
    if not (own_error > 0 and measured.any()):
        return None
    limits, scales = limits[measured], (errors[measured] / own_error).clip(*SANE_SCALES)
    # A higher limit never gets a narrower interval, or its upper bound could fall under a lower's.
    own = np.abs(limits - own_limit).argmin()
    scales[own:] = np.maximum.accumulate(scales[own:])
    scales[own::-1] = np.minimum.accumulate(scales[own::-1])
    of_days, *of_hours = scales.T.tolist()
    return IntervalScales(
        tuple(limits.tolist()), tuple(of_days), tuple(zip(*of_hours, strict=True))
    )
