"""The steps of training, for one lead time.

Classifiers are fitted to all the station hours, and again without each fold. The folds' scores
for the hours that they did not see then serve twice: to fit the correction, and to measure skill.
`fit.py` calls `train` for the first, and `cross_fitted_skill` for the second.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from fogmap.collocate.daily_scores import Request
from fogmap.collocate.folds import Fold, Folds, folds_of_weeks, plan_folds
from fogmap.collocate.selection import Selection
from fogmap.collocate.station_hours import Scores, StationHours
from fogmap.correct.adjustments import PlaceShift
from fogmap.correct.curve import LogisticCurve
from fogmap.errors import TooLittleData
from fogmap.model.applicability import Applicability, daily_means, weather_columns
from fogmap.model.classifiers.inspection import booster_texts
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.model.skill import Skill
from fogmap.options import listed
from fogmap.threads import side_by_side
from fogmap.train import corrections
from fogmap.train.estimators import gains
from fogmap.train.learn import Learned, learn
from fogmap.train.limits import with_other_limits
from fogmap.train.places import anchored
from fogmap.train.recipe import Recipe
from fogmap.verify.methods import Trial
from fogmap.verify.verification import verify

LEAST_FOG_HOURS = 30
# A model of half a short record would be too unlike the model of all of it to correct that.
BLOCKS_OF_A_SHORT_RECORD = 4


class Trained(NamedTuple):
    model: Model  # With no skill yet.
    folds: Folds
    held_out_scores: Scores


class _HeldOut(NamedTuple):
    """What the classifiers of some folds say of what they have not seen."""

    hourly: np.ndarray  # (member, class, hour, station)
    requests: list[Request]  # For the same at the count stations.


def train(hours: StationHours, recipe: Recipe) -> Trained:
    if hours.target.is_fog:
        check_enough_fog(hours)
    folds = plan_folds(
        hours, test_share=recipe.test_share, short_record_blocks=BLOCKS_OF_A_SHORT_RECORD
    )
    # fogmap's own trees are held back so firmly that they need none of the steps for overfitting.
    is_own_recipe = recipe.learns_from_mist
    weeks = folds_of_weeks(hours) if hours.target.is_fog and not is_own_recipe else []

    fits: list[Callable[[], Learned | _HeldOut]] = [partial(learn, hours, recipe)]
    fits += [partial(_held_out, fold, hours, recipe) for fold in (*folds.each, *weeks)]
    results = side_by_side(fits, "Training")  # In the order of `fits`, one at a time.
    learned = cast(Learned, next(results))
    of_each_fold = cast(Iterator[_HeldOut], results)
    hourly, requests = _merged(islice(of_each_fold, len(folds.each)))
    scores_of_weeks = _merged(of_each_fold).hourly if weeks else None
    held_out = Scores(hourly, hours.counted_scores(requests))

    predictor = learned.predictor
    if is_own_recipe:
        predictor, held_out = _without_the_weight_of_mist(predictor, hours, held_out)
    model = model_of(predictor, hours, recipe.selection, held_out)
    model = with_other_limits(corrections.fit_corrections(model, hours, held_out), hours, held_out)

    predictor = model.predictors[0].without(PlaceShift)  # `anchored` puts it back, last of all.
    if is_own_recipe:
        predictor = _trusting_its_trees(predictor)
    elif scores_of_weeks is not None:
        predictor = _guarded_against_overfitting(predictor, hours, scores_of_weeks)
    elif model.has_daily_calibration and hours.on_cube:  # A model of classes maps fog days too.
        predictor = corrections.adjusted_for_training_days(predictor, hours)

    model = replace(
        model,
        predictors=(predictor,),
        importance=_importance(learned, hours),
        boosters=booster_texts(learned.estimators, hours.lead),
    )
    return Trained(anchored(model, hours), folds, held_out)


def model_of(
    predictor: Predictor, hours: StationHours, selection: Selection, scores: Scores
) -> Model:
    """A model that knows what it was fitted to, but has no place model, intervals or skill yet."""
    days = hours.days[hours.days_with_labels]
    return Model(
        features=hours.feature_set.names,
        predictors=(predictor,),
        downscaling=hours.downscaling,
        definition=selection.definition,
        day_offset=hours.day_offset,
        seasons=None if selection.seasons is None else tuple(listed(selection.seasons)),
        applicability=_applicability(hours, scores),
        source=hours.source,
        stations=hours.station_table(),
        count_stations=len(hours.count_stations),
        period=(str(days[0]), str(days[-1])),
        notes=(*hours.notes, *hours.scarce_classes(hours.labelled)),
    )


def cross_fitted_skill(model: Model, hours: StationHours, folds: Folds, scores: Scores) -> Skill:
    """Each fold is judged with corrections that were fitted without it."""
    trials = (
        Trial(fold, corrections.fit_corrections_blind_to(fold, model, hours, scores), scores)
        for fold in folds.each
    )
    return verify(hours, folds.held_out, trials)


def check_enough_fog(hours: StationHours) -> None:
    fog_hours = int((hours.observed.fog == 1).sum())
    if fog_hours < LEAST_FOG_HOURS:
        raise TooLittleData(
            f"A model needs at least {LEAST_FOG_HOURS} hours of fog, but the stations saw "
            f"{fog_hours} in the hours that have weather. Add stations or years."
        )


def _held_out(fold: Fold, hours: StationHours, recipe: Recipe) -> _HeldOut:
    training = fold.training_part(hours)
    if recipe.max_rows:
        # Thinning moves a resampled model's scores, so a fold is thinned as much as the whole.
        rows = recipe.max_rows * training.labelled.sum() / hours.labelled.sum()
        recipe = replace(recipe, max_rows=int(rows))
    predictor = learn(training, recipe).predictor
    test_days = fold.test.any(axis=1) & hours.days_with_labels
    request = Request(predictor, test_days, np.array(fold.test.any(axis=0))[hours.counts.counted])
    return _HeldOut(hours.scores(predictor, fold.test_hours & hours.to_score), [request])


def _merged(of_each_fold: Iterable[_HeldOut]) -> _HeldOut:
    """The folds' tests do not overlap, so each only fills in the NaN of the others."""
    return reduce(
        lambda a, b: _HeldOut(np.fmax(a.hourly, b.hourly), a.requests + b.requests), of_each_fold
    )


def _applicability(hours: StationHours, scores: Scores) -> Applicability | None:
    names, counts = hours.feature_set.names, hours.counts
    weather = daily_means(hours.features.values, weather_columns(names))
    observed = np.hstack([hours.labelled_days, np.isfinite(counts.fog[:, counts.counted])])
    if scores.counted:
        weather = np.dstack([weather, scores.counted.weather])
    stations = counts.one_of_each_site
    return Applicability.fit(counts.places, names, weather, hours.days, observed, stations)


def _without_the_weight_of_mist(
    predictor: Predictor, hours: StationHours, held_out: Scores
) -> tuple[Predictor, Scores]:
    """Trees that learnt mist as partly fog score too high. Rescale them, and their scores."""
    (member,) = predictor.members
    score = held_out.hourly[0, 0]
    known = np.isfinite(score) & hours.labelled
    curve = LogisticCurve.fit(score[known], hours.observed.label[known] == 1)
    counted = held_out.counted and held_out.counted._replace(
        highest=curve(held_out.counted.highest)
    )
    rescaled = replace(predictor, members=(member.rescaled(curve),))
    return rescaled, Scores(curve(held_out.hourly), counted)


def _trusting_its_trees(predictor: Predictor) -> Predictor:
    """Once they are rescaled, the trees themselves give the calibrated probability."""
    (correction,) = predictor.corrections
    return predictor.with_corrections([replace(correction, hourly=LogisticCurve())])


def _guarded_against_overfitting(
    predictor: Predictor, hours: StationHours, scores_of_weeks: np.ndarray
) -> Predictor:
    """Calibrate anew on held-out weeks, and then bring the training days onto that scale.

    The folds' models lack too much to score new days as the final one does. They still set the
    intervals, since only they show the errors at new stations.
    """
    predictor = corrections.calibrated(predictor, hours, scores_of_weeks)
    return corrections.adjusted_for_training_days(predictor, hours)


def _importance(learned: Learned, hours: StationHours) -> pd.DataFrame | None:
    rows = [
        (hours.lead, name, feature, float(share))
        for name, estimator in learned.estimators.items()
        if (shares := gains(estimator)) is not None
        for feature, share in zip(hours.feature_set.names, shares, strict=True)
    ]
    return pd.DataFrame(rows, columns=["lead", "member", "feature", "importance"]) if rows else None
