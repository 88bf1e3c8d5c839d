"""Train a model, or calibrate one that exists."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.count.periods import MONTHS_IN, Periods
from fogmap.count.tally import daily_means, monthly_means
from fogmap.downscale.source import as_weather
from fogmap.downscale.tiles import Places
from fogmap.errors import ModelError, TooLittleData
from fogmap.model import applicability
from fogmap.model.adopt import adopt, booster_texts
from fogmap.model.applicability import Applicability
from fogmap.model.blending import Blending
from fogmap.model.calibration import Calibration, Curve
from fogmap.model.intervals import Intervals
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.model.skill import Skill
from fogmap.options import listed
from fogmap.threads import side_by_side
from fogmap.train.assess import assess, combined
from fogmap.train.classifiers import gain
from fogmap.train.folds import Fold, Folds, plan_folds
from fogmap.train.learn import learn
from fogmap.train.recipe import Recipe
from fogmap.train.table import Table, tables

LEAST_FOG_HOURS = 30


def fit(
    ds: xr.Dataset,
    obs: xr.Dataset | None = None,
    dem: xr.DataArray | None = None,
    target: str = "fog",
    classifier: Any = None,
    preset: str | None = None,
    lead: int | Sequence[int] = 0,
    day_offset: float | None = None,
    **options: Any,
) -> Model:
    """Train on the cube's weather at the stations `obs`, or on the stations' own weather.

    `target` is "fog", "visibility" or "weather". `classifier` is a name, a scikit-learn
    classifier, or a list of them for an ensemble. `preset="paper"` follows the target's paper.
    One pass of cross-validation sets the bias correction and measures the skill. The further
    options are the fields of `fogmap.train.recipe.Recipe`.
    """
    recipe = Recipe.of(
        target=target,
        classifier=classifier,
        preset=preset,
        lead=lead,
        day_offset=day_offset,
        **options,
    )
    models = [_scored(table, *train(table, recipe)) for table in tables(ds, obs, dem, recipe)]
    return _joined(models, has_lead_dimension=np.ndim(lead) > 0)


def calibrate(
    ds: xr.Dataset,
    model: Any,
    obs: xr.Dataset | None = None,
    dem: xr.DataArray | None = None,
    **options: Any,
) -> Model:
    """A new model with the same classifier, and a bias correction fitted to these stations.

    `model` may be anyone's fitted classifier. Give it stations or years that it was not trained
    on: its own training data make it look better than it is. The options are `day_offset`,
    `definition`, `seasons`, `years` and `stations`.
    """
    model, chosen = adopt(model, as_weather(ds))
    if not model.target.foggy:
        raise ModelError(f"None of the model's classes is fog: {model.target.categories}.")
    recipe = Recipe.of(
        **{
            "lead": model.leads,
            "day_offset": model.day_offset,
            "definition": model.definition,
            "seasons": model.seasons,
        }
        | options
    )
    models = []
    for predictor, table in zip(
        model.predictors, tables(ds, obs, dem, recipe, (model, chosen)), strict=True
    ):
        _check_enough_fog(table)
        probabilities = probabilities_at(predictor, table, table.labelled)
        fitted = _corrected(predictor, table, probabilities, model.correction, recipe)
        fitted = replace(fitted, importance=model.importance, boosters=model.boosters)
        folds = replace(
            plan_folds(table), held_out="the calibration stations, which were not held out"
        )
        models.append(_scored(table, fitted, folds, probabilities))
    return replace(_joined(models, model.has_lead_dimension), importance=model.importance)


def train(table: Table, recipe: Recipe) -> tuple[Model, Folds, np.ndarray]:
    """A model for one lead time, with the folds and out-of-fold probabilities that corrected it."""
    if table.target.is_fog:
        _check_enough_fog(table)
    # A model of half a short record would be too unlike the model of all of it to correct that.
    folds = plan_folds(table, test_share=recipe.test_share, short_record_blocks=4)

    def work(fold: Fold | None) -> Any:
        if fold is None:
            return learn(table, recipe)
        part = table.only(fold.train_days, fold.train_stations)
        # Thinning moves a resampled model's scores, so a fold is thinned as much as the whole.
        rows = recipe.max_rows and int(recipe.max_rows * part.labelled.sum() / table.labelled.sum())
        predictor = learn(part, replace(recipe, max_rows=rows)).predictor
        return probabilities_at(predictor, table, table.hourly(fold.test) & table.labelled)

    results = side_by_side(work, [None, *folds.each], "Training")
    learned = next(results)
    held_out = reduce(np.fmax, results)  # The folds do not overlap, so this only fills in NaN.
    predictor = learned.predictor
    if recipe.learns_from_mist:
        known = np.isfinite(held_out[0, 0])
        curve = Curve.fit(held_out[0, 0][known], table.label[known] == 1)
        predictor = replace(predictor, members=(predictor.members[0].rescaled(curve),))
        held_out = curve(held_out)

    gains = {name: gain(estimator) for name, estimator in learned.estimators.items()}
    rows = [
        (table.lead, name, feature, float(share))
        for name, shares in gains.items()
        if shares is not None
        for feature, share in zip(table.chosen.names, shares, strict=True)
    ]
    boosters = booster_texts(learned.estimators, table.lead)
    model = _corrected(predictor, table, held_out, recipe.correction, recipe)
    importance = pd.DataFrame(rows, columns=["lead", "member", "feature", "importance"])
    return (
        replace(model, importance=importance if rows else None, boosters=boosters),
        folds,
        held_out,
    )


def probabilities_at(predictor: Predictor, table: Table, wanted: np.ndarray) -> np.ndarray:
    return predictor.probabilities(table.x, predictor.answerable(table.x, table.complete) & wanted)


def _check_enough_fog(table: Table) -> None:
    if (hours := int((table.fog == 1).sum())) < LEAST_FOG_HOURS:
        raise TooLittleData(
            f"A model needs at least {LEAST_FOG_HOURS} hours of fog, but the stations saw {hours} "
            "in the hours that have weather. Add stations or years."
        )


def _corrected(
    predictor: Predictor, table: Table, probabilities: np.ndarray, correction: str, recipe: Recipe
) -> Model:
    """Fit everything that rests on held-out scores: calibration, blending and intervals."""
    scores = predictor.fog_scores(probabilities)
    if (table.fog[np.isfinite(scores[0])] == 1).any():
        pairs = zip(predictor.members, scores, strict=True)
        members = tuple(replace(m, calibration=Calibration.fit(s, table.fog)) for m, s in pairs)
        predictor = replace(predictor, members=members)
    intervals: dict[str, Intervals] = {}
    blend = Blending()
    if predictor.members[0].calibration.daily:
        intervals, blend = _errors(table, predictor.fog_days(scores, correction).mean(axis=0))

    days = table.days[table.labelled_days.any(axis=1)]
    return Model(
        table.chosen.names,
        (predictor,),
        table.source,
        table.downscaling,
        day_offset=table.day_offset,
        correction=correction,
        definition=recipe.definition,
        seasons=None if recipe.seasons is None else tuple(listed(recipe.seasons)),
        intervals=intervals,
        blending=blend,
        applicability=_applicability(table),
        stations=table.stations(),
        period=(str(days[0]), str(days[-1])),
        notes=(*table.notes, *table.scarce_classes(table.labelled)),
    )


def _errors(table: Table, fog_days: np.ndarray) -> tuple[dict[str, Intervals], Blending]:
    intervals, blend = {}, None
    for by in MONTHS_IN:
        periods = Periods.touching(table.days, by)
        predicted, observed = (
            periods.totals(daily, table.days) for daily in (fog_days, table.fog_day)
        )
        blend = blend or Blending.fit(table.positions, observed, predicted)
        blended = blend.from_the_others(table.positions, observed, predicted)
        for key, counts in ((by, predicted), (f"{by} blended", blended)):
            if found := Intervals.fit(periods.unstack(counts), periods.unstack(observed)):
                intervals[key] = found
    assert blend
    return intervals, blend


def _applicability(table: Table) -> Applicability | None:
    names = [name for name in applicability.WEATHER if name in table.chosen.names]
    columns = tuple(map(table.chosen.names.index, names))
    seen = table.labelled_days
    means = monthly_means(np.where(seen, daily_means(table.x, columns), np.nan), table.days)
    places = Places(*(table.points[name].values for name in ("longitude", "latitude", "elevation")))
    traits = Applicability.traits(places, table.points.relative_height.values, means)
    traits[monthly_means(seen[None], table.days)[0] == 0] = np.nan
    return Applicability.fit(traits, columns, names)


def _scored(table: Table, model: Model, folds: Folds, probabilities: np.ndarray) -> Model:
    # Intervals are left out: they were made from these very errors.
    trials = ((fold, replace(model, intervals={}), probabilities) for fold in folds.each)
    return replace(model, skill=assess(table, folds.held_out, trials))


def _joined(models: list[Model], has_lead_dimension: bool) -> Model:
    skills: list[Skill] = [model.skill for model in models if model.skill]
    shares = [model.importance for model in models if model.importance is not None]
    return replace(
        models[0],
        predictors=tuple(model.predictors[0] for model in models),
        has_lead_dimension=has_lead_dimension,
        skill=combined(skills),
        importance=pd.concat(shares, ignore_index=True) if shares else None,
        boosters={key: text for model in models for key, text in model.boosters.items()},
    )
