"""Fit the classifiers of a recipe to some station hours. Nothing is corrected yet."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from fogmap.collocate.station_hours import StationHours
from fogmap.correct.correction import Correction
from fogmap.errors import InputError, TooLittleData
from fogmap.model.classifiers.convert import convert
from fogmap.model.classifiers.inspection import best_of_search, takes_missing
from fogmap.model.member import Member
from fogmap.model.predictor import Predictor
from fogmap.model.targets import Target
from fogmap.read.humidity import relative_humidity
from fogmap.train import missing, resampling, thinning
from fogmap.train.class_choice import class_choice, fit_sharpness, is_balanced
from fogmap.train.recipe import Recipe
from fogmap.train.thinning import Draw


class Learned(NamedTuple):
    predictor: Predictor
    estimators: dict[str, BaseEstimator]  # Each member as its own library has it.


def learn(hours: StationHours, recipe: Recipe) -> Learned:
    rows = _TrainingRows.of(hours, recipe)
    members, estimators = [], {}
    for name, estimator in recipe.estimators(rows.cases.sum() - rows.cases.max()).items():
        member, estimators[name] = _fit_member(name, estimator, rows, recipe)
        members.append(member)
    predictor = Predictor(
        target=hours.target,
        members=tuple(members),
        needs=missing.needs_of(hours.feature_set, rows.optional, on_cube=hours.on_cube),
        lead=hours.lead,
        class_choice=class_choice(hours.target, rows.cases, estimators.values(), recipe),
    )
    return Learned(predictor, estimators)


@dataclass(frozen=True)
class _TrainingRows:
    """The station hours that can be learnt from, as rows."""

    hours: StationHours
    values: np.ndarray  # (feature, station hour), for all station hours. It is not copied.
    index: np.ndarray  # Those that are rows.
    label: np.ndarray
    cases: np.ndarray  # The number of rows in each of the target's classes.
    optional: list[int]  # The features that may be missing.

    @classmethod
    def of(cls, hours: StationHours, recipe: Recipe) -> Self:
        index = np.flatnonzero(hours.labelled & ~_too_dry_for_fog(hours, recipe))
        values = hours.features.values.reshape(len(hours.feature_set), -1)
        label = hours.observed.label.ravel()[index].astype(int)
        cases = np.bincount(label, minlength=len(hours.target.categories))
        _check_two_classes(cases, hours.target)
        optional = missing.optional_features(hours.feature_set, values, index)
        return cls(hours, values, index, label, cases, optional)

    @property
    def classes(self) -> np.ndarray:
        """Those of the target that have any rows."""
        return np.flatnonzero(self.cases)

    def thinned(self, recipe: Recipe, random: np.random.Generator, *, weighted: bool) -> Draw:
        """Its labels are positions in `classes`."""
        names = self.hours.feature_set.names
        by_class = weighted or recipe.resampling in resampling.EVEN_OUT_THE_ROWS
        chances = thinning.chances_to_be_kept(self.label, recipe.max_rows, by_class=by_class)
        if weighted and self.hours.target.is_fog and "dewpoint_depression" in names:
            depression = self.values[names.index("dewpoint_depression"), self.index]
            chances = thinning.favouring_humid(chances, depression)
        drawn = thinning.draw(self.classes.searchsorted(self.label), chances, random)
        if recipe.learns_from_mist:
            visibility = self.hours.observed.visibility.ravel()[self.index]
            return thinning.with_near_misses(drawn, recipe.selection.definition.mist(visibility))
        return drawn


def _fit_member(
    name: str, estimator: BaseEstimator, rows: _TrainingRows, recipe: Recipe
) -> tuple[Member, BaseEstimator]:
    feature_set = rows.hours.feature_set
    random = np.random.default_rng(recipe.seed)
    keeps_its_rows = recipe.resampling in resampling.LEAVE_THE_ROWS
    weighted = keeps_its_rows and has_fit_parameter(estimator, "sample_weight")
    drawn = rows.thinned(recipe, random, weighted=weighted)

    sample = rows.values[:, rows.index[drawn.rows]]
    fill_values: tuple[tuple[int, float], ...] = ()
    if keeps_its_rows and takes_missing(estimator):
        missing.blank_some_context(sample, feature_set, random, forecasts=rows.hours.lead > 0)
    else:
        fill_values = missing.fill_with_medians(sample, rows.optional)

    table = pd.DataFrame(sample.T, columns=feature_set.names)
    fitted = _fitted(estimator, table, drawn.label, drawn.weight if weighted else None, recipe)
    classifier = convert(fitted, len(feature_set), feature_set.names, sample)
    sharpness = 1.0
    if not rows.hours.target.is_fog and not is_balanced([fitted], recipe):
        sharpness = fit_sharpness(classifier, sample, drawn.label, drawn.weight)
    member = Member(
        name=name,
        classifier=classifier,
        classes=tuple(rows.classes.tolist()),
        correction=Correction(recipe.correction),
        fill_values=fill_values,
        sharpness=sharpness,
    )
    return member, fitted


def _fitted(
    estimator: BaseEstimator,
    table: pd.DataFrame,
    label: np.ndarray,
    weight: np.ndarray | None,
    recipe: Recipe,
) -> BaseEstimator:
    if recipe.resampling == "class_weight":
        if weight is None:
            raise InputError(
                f"{type(estimator).__name__} takes no weights: choose another resample."
            )
        weight = resampling.balanced_weights(label, weight)
    elif recipe.resampling != "none":
        table, label = resampling.resampled(table, label, recipe.resampling, recipe.seed)
    if weight is None or (weight == 1).all():
        return best_of_search(estimator.fit(table, label))
    return best_of_search(estimator.fit(table, label, sample_weight=weight))


def _too_dry_for_fog(hours: StationHours, recipe: Recipe) -> np.ndarray:
    """The mapping paper does not train on fog that the reanalysis has too dry."""
    features = dict(zip(hours.feature_set.names, hours.features.values, strict=True))
    knows_humidity = {"temperature", "dewpoint_depression"} <= features.keys()
    if not (recipe.follows_mapping_paper and hours.on_cube and knows_humidity):
        return np.zeros(hours.observed.label.shape, bool)
    temperature = features["temperature"]
    humidity = relative_humidity(temperature, temperature - features["dewpoint_depression"])
    return (hours.observed.label == 1) & (humidity < recipe.selection.definition.min_humidity)


def _check_two_classes(cases: np.ndarray, target: Target) -> None:
    if (cases >= thinning.LEAST_CASES).sum() >= 2:
        return
    found = ", ".join(f"{n} of {name}" for n, name in zip(cases, target.categories, strict=True))
    raise TooLittleData(
        f"Training needs at least {thinning.LEAST_CASES} hours of each of two classes in every "
        f"part of the cross-validation, but one part has {found}. Add stations or years."
    )
