"""Train a model, or calibrate one that exists."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.apply.classifier import ModelLike
from fogmap.calendar.periods import Seasons
from fogmap.collocate.collocation import collocate_for_model, model_at_stations
from fogmap.collocate.folds import plan_folds
from fogmap.collocate.selection import Selection
from fogmap.downscaling.settings import NEIGHBOURS
from fogmap.errors import ModelError, warn
from fogmap.model.definition import FogDefinition
from fogmap.model.methods import earlier_training
from fogmap.model.model import Model
from fogmap.model.skill import Skill
from fogmap.model.targets import TargetName
from fogmap.provenance import Provenance, step
from fogmap.surface.dataset import Terrain
from fogmap.train import corrections
from fogmap.train.estimators import Classifiers
from fogmap.train.limits import with_other_limits
from fogmap.train.places import anchored
from fogmap.train.recipe import MAX_ROWS, Preset, Recipe
from fogmap.train.resampling import Resampling, Sampler
from fogmap.train.training import check_enough_fog, cross_fitted_skill, model_of, train


def fit(
    ds: xr.Dataset,
    obs: xr.Dataset | None = None,
    dem: Terrain | None = None,
    target: TargetName = "fog",
    classifier: Classifiers | None = None,
    preset: Preset | None = None,
    lead: int | Iterable[int] = 0,
    day_offset: float | None = None,
    *,
    counts: xr.Dataset | None = None,
    features: str | Iterable[str] | None = None,
    resample: Resampling | Sampler | None = None,
    caution: float | None = None,
    bounds: Sequence[float] | None = None,
    definition: FogDefinition | None = None,
    neighbours: int = NEIGHBOURS,
    seasons: Seasons | None = None,
    years: int | Iterable[int] | None = None,
    stations: str | Iterable[str] | None = None,
    max_rows: int | None = MAX_ROWS,
    seed: int = 0,
) -> Model:
    """Train on the cube's weather at the stations `obs`, or on the stations' own weather.

    One pass of cross-validation sets the bias correction and the place model, and measures skill.

    Parameters
    ----------
    ds
        A cube, or stations that measure their own weather.
    obs
        The stations to learn from, as `read_stations` gives them. By default, `ds`.
    dem
        A surface from `open_surface`, or plain terrain. The place model learns from its traits.
        It also gives a height to stations that have none, and stands in for the cube's `z`.
    target
        Fog or no fog, classes of visibility, or types of weather.
    classifier
        A name, a scikit-learn classifier, or a list or mapping of them for an ensemble.
    preset
        "paper" follows the target's paper, wherever no other option says otherwise.
    lead
        Hours ahead. A list gives a classifier for each, and results a dimension `lead`.
    day_offset
        Hours from UTC to the clock that cuts days. By default, that of the stations.
    counts
        Counted fog days from `read_counts`, for the place model to learn from too.
    features
        Their names, in place of all the default ones that the variables allow.
    resample
        How training gives the rare classes more say: a name, or an imbalanced-learn sampler.
    caution
        For classes, from 0 to 2. A higher value misses less fog, and gives more false alarms.
    bounds
        The metres between the classes of visibility. By default, 500, 1000 and 5000.
    definition
        What counts as fog.
    neighbours
        The number of the cube's cells in each kriging system.
    seasons, years, stations
        What to use of the observations; `stations` are ids. A year runs from December to
        November. A model of chosen seasons maps no others.
    max_rows
        Clear hours are thinned to about this many rows, with weights. None keeps them all.
    seed
        For thinning, resampling, and classifiers that have no seed of their own.
    """
    recipe = Recipe(
        target=target,
        lead=lead,
        bounds=bounds,
        selection=Selection(definition or FogDefinition(), day_offset, seasons, years, stations),
        features=features,
        neighbours=neighbours,
        preset=preset,
        classifier=classifier,
        resample=resample,
        caution=caution,
        max_rows=max_rows,
        seed=seed,
    )
    by_lead = []
    for hours in recipe.station_hours(ds, obs, dem, counts):
        model, folds, held_out_scores = train(hours, recipe)
        skill = cross_fitted_skill(model.on_unseen_days(), hours, folds, held_out_scores)
        by_lead.append(replace(model, skill=skill))
    fitting = step("fit", target=target, preset=preset, seed=seed)
    return replace(
        _joined(by_lead),
        has_lead_dimension=np.ndim(np.asarray(lead)) > 0,
        training=recipe.in_words,
        provenance=Provenance().then(fitting, weather=ds, reports=obs, counts=counts, terrain=dem),
    )


def calibrate(
    ds: xr.Dataset,
    model: ModelLike,
    obs: xr.Dataset | None = None,
    dem: Terrain | None = None,
    *,
    counts: xr.Dataset | None = None,
    day_offset: float | None = None,
    definition: FogDefinition | None = None,
    seasons: Seasons | None = None,
    years: int | Iterable[int] | None = None,
    stations: str | Iterable[str] | None = None,
) -> Model:
    """A new model with the same classifier, and its corrections fitted to these stations.

    `model` may be anyone's fitted classifier. Give it stations or years that it was not trained
    on: its own training data make it look better than it is. The options are those of `fit`. By
    default, `definition` and `seasons` are the model's, and `day_offset` is the stations'.
    """
    model, feature_set = model_at_stations(model, ds, obs)
    if not model.target.foggy:
        raise ModelError(f"None of the model's classes is fog: {model.target.categories}.")
    selection = Selection(
        definition=definition or model.definition,
        day_offset=day_offset,
        seasons=model.seasons if seasons is None else seasons,
        years=years,
        stations=stations,
    )
    by_lead = []
    if dem is None and model.place_model and model.place_model.traits:
        warn("With no dem=, the new model tells places by their position and height alone.")
    is_like_the_default = model.target.is_fog and model.correction == "expected"
    pairs = collocate_for_model(
        model.without_place_model(),
        feature_set,
        ds,
        obs,
        dem,
        selection,
        counts=counts,
        tells_places=is_like_the_default and model.leads == (0,),
    )
    for predictor, hours in pairs:
        check_enough_fog(hours)
        scores = hours.all_scores(predictor, hours.days_with_labels)
        fitted = model_of(predictor, hours, selection, scores)
        fitted = corrections.fit_corrections(fitted, hours, scores)
        fitted = anchored(with_other_limits(fitted, hours, scores), hours)
        folds = plan_folds(hours)
        held_out = f"{folds.held_out} of the calibration, which the classifier may have seen"
        skill = cross_fitted_skill(fitted, hours, replace(folds, held_out=held_out), scores)
        by_lead.append(replace(fitted, skill=skill))
    return replace(
        _joined(by_lead),
        has_lead_dimension=model.has_lead_dimension,
        importance=model.importance,
        boosters=model.boosters,
        training=earlier_training(model),
        provenance=model.provenance.then(
            step("calibrate"), weather=ds, reports=obs, counts=counts, terrain=dem
        ),
    )


def _joined(by_lead: list[Model]) -> Model:
    shares = [model.importance for model in by_lead if model.importance is not None]
    return replace(
        by_lead[0],
        predictors=tuple(model.predictors[0] for model in by_lead),
        skill=Skill.joined([model.skill for model in by_lead if model.skill]),
        importance=pd.concat(shares, ignore_index=True) if shares else None,
        boosters={key: text for model in by_lead for key, text in model.boosters.items()},
    )
