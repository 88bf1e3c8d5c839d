"""Fit all that rests on held-out scores: the calibration, the blending and the intervals."""

from dataclasses import replace

import numpy as np

from fogmap.count.periods import MONTHS_IN, Periods
from fogmap.model.blending import Blending
from fogmap.model.calibration import Calibration, Curve, daily_highest, matching_threshold
from fogmap.model.intervals import Intervals
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.train.folds import Fold
from fogmap.train.table import Table

# Scores are matched at the number of fog days, and again at so many times that number.
NEAR_MISSES = 3


def calibrated(predictor: Predictor, table: Table, scores: np.ndarray) -> Predictor:
    fog_scores = predictor.fog_scores(scores)
    if not (table.fog[np.isfinite(fog_scores[0])] == 1).any():
        return predictor
    pairs = zip(predictor.members, fog_scores, strict=True)
    members = tuple(replace(m, calibration=Calibration.fit(s, table.fog)) for m, s in pairs)
    return replace(predictor, members=members)


def corrected(
    model: Model, table: Table, scores: np.ndarray, periods: tuple[str, ...] = tuple(MONTHS_IN)
) -> Model:
    """The model, calibrated on the table's observations by its held-out `scores` for them."""
    predictor = calibrated(model.predictors[0], table, scores)
    model = replace(model, predictors=(predictor,), intervals={}, blending=Blending())
    if predictor.members[0].calibration.daily is None:
        return model
    fog_days = predictor.fog_days(predictor.fog_scores(scores), model.correction).mean(axis=0)
    return _with_errors(model, table, fog_days, periods)


def corrected_without(fold: Fold, model: Model, table: Table, scores: np.ndarray) -> Model:
    """The same, blind to a fold's stations and days, so that it can be scored on them."""
    if not model.target.is_fog:
        return model  # Classes are scored as the classifier gives them.
    training = table.only(fold.train_days, fold.train_stations)
    if not (training.fog[np.isfinite(scores[0, 0])] == 1).any():
        # Fog is so rare that the other folds must all help.
        training = replace(table, fog=np.where(table.hourly(fold.test), np.nan, table.fog))
    return corrected(model, training, scores, periods=("season",))


def with_trained_hours(
    predictor: Predictor, table: Table, own: np.ndarray, held_out: np.ndarray
) -> Predictor:
    """Put the scores of the training days on the scale of the held-out ones.

    A classifier that overfits gives those days higher scores than it will give any others. With
    one threshold for both, it would count too much fog in its own years or too little in new ones.
    """
    members = []
    for member, own_scores, unseen in zip(
        predictor.members, own[:, 0], held_out[:, 0], strict=True
    ):
        trained, observed = daily_highest(own_scores), table.fog_day
        if member.calibration.daily is None:  # No station is hourly, so hours must do.
            trained, observed = own_scores, table.fog
        else:
            unseen = daily_highest(unseen)
        share = np.nanmean(observed[np.isfinite(trained)])
        near_misses = min(NEAR_MISSES * share, (1 + share) / 2)
        scores = [_reached_by(each, trained, observed) for each in (share, near_misses)]
        results = [member.calibration.threshold, _reached_by(near_misses, unseen, observed)]
        curve = Curve.through(np.array(scores), np.array(results))
        members.append(replace(member, on_trained_hours=curve))
    trained_on = table.hourly(table.labelled_days.any(axis=1))
    changes = np.flatnonzero(np.diff(trained_on, prepend=False, append=False))
    return replace(predictor, members=tuple(members), trained_hours=table.time[0] + changes)


def _reached_by(share: float, scores: np.ndarray, observed: np.ndarray) -> float:
    """The score that this share of the observed cases reach."""
    known = scores[np.isfinite(scores + observed)]
    return matching_threshold(known, share * len(known))


def _with_errors(model: Model, table: Table, fog_days: np.ndarray, by: tuple[str, ...]) -> Model:
    intervals, blending = {}, None
    for period in by:
        periods = Periods.touching(table.days, period)
        predicted = periods.totals(fog_days, table.days)
        observed = periods.totals(table.fog_day, table.days)
        blending = blending or Blending.fit(table.positions, observed, predicted)
        blended = blending.from_the_others(table.positions, observed, predicted)
        for key, counts in ((period, predicted), (f"{period} blended", blended)):
            # A second record of one place brings no new error.
            errors = (
                periods.unstack(each)[..., table.one_of_each_place] for each in (counts, observed)
            )
            if found := Intervals.fit(*errors):
                intervals[key] = found
    return replace(model, intervals=intervals, blending=blending or Blending())
