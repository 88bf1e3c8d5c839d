"""Why an hour got its score: each feature's share of it."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from fogmap.apply.classifier import ModelLike
from fogmap.apply.run import ModelRun
from fogmap.correct.correction import Correction
from fogmap.correct.curve import LogisticCurve
from fogmap.derive.feature_array import FeatureArray
from fogmap.derive.job import COMPLETE, FeatureJob
from fogmap.engine.job import Layers
from fogmap.errors import InputError, ModelError
from fogmap.model.classifiers.linear import Linear
from fogmap.model.member import Member
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.read.points import PointsOrFile
from fogmap.surface.dataset import Terrain
from fogmap.threads import inner_threads

# The line from the classifier's log-odds to those of `fog_probability`.
SLOPE = "slope of the correction"
INTERCEPT = "intercept of the correction"

# What xarray's `sel` takes along time.
Times = str | datetime | np.datetime64 | slice | ArrayLike


def explain(
    ds: xr.Dataset,
    model: ModelLike,
    dem: Terrain | None = None,
    at: PointsOrFile | None = None,
    time: Times | None = None,
    *,
    lead: int | None = None,
) -> xr.Dataset:
    """Each feature's `contribution` to the score, beside its `value`, for the hours `time`. Lazy.

    `base` plus the contributions is the log-odds of a LightGBM model, whose contributions are SHAP
    values, or the projection of a linear one; an ordinal model's thresholds on that projection are
    in the attribute `thresholds`. A model with a score for each class adds a dimension `category`.
    An ensemble is explained by its LightGBM member. `time` is anything that `.sel` takes.
    """
    run = ModelRun.prepare(ds, model, dem=dem, at=at)
    explainer = _Explainer.of(run.model, lead)
    layout = run.layout.delayed(explainer.predictor.lead)
    stamps = _stamps(layout.weather, time)
    layers = _FeaturesAndCorrection(run.feature_set, explainer.member.correction).run(
        layout, stamps
    )

    categories = explainer.categories
    names = run.feature_set.names
    shares = layers.stacked.map_blocks(
        partial(explainer.shares, layers.names),
        new_axis=0,
        chunks=((len(categories),), (len(names) + 1,), *layers.stacked.chunks[1:]),
        meta=np.empty((0,) * (layers.stacked.ndim + 1), np.float32),
    )
    contributions = shares[:, :-1]
    base = shares[:, -1]

    result = layout.frame.dataset(
        {"contribution": (contributions, {})},
        {"category": categories, "feature": list(names), "time": stamps},
    )
    result["base"] = (("category", "time", *layout.frame.dims), base)
    result["value"] = (("feature", "time", *layout.frame.dims), layers.several(names))
    if explainer.thresholds is not None:
        result.attrs["thresholds"] = explainer.thresholds.tolist()
    return result if len(categories) > 1 else result.isel(category=0, drop=True)


def _stamps(weather: xr.Dataset, time: Times | None) -> np.ndarray:
    try:
        stamps = np.unique(weather.time.sel(time=slice(None) if time is None else time))
    except KeyError:
        stamps = np.array([])
    if not len(stamps):
        raise InputError(f"The data hold no hour at {time!s}.")
    return stamps


@dataclass(frozen=True)
class _FeaturesAndCorrection(FeatureJob):
    correction: Correction

    @property
    def layers(self) -> tuple[str, ...]:
        return (*super().layers, SLOPE, INTERCEPT)

    def layers_of(self, features: FeatureArray) -> dict[str, np.ndarray]:
        adjustment = self.correction.adjustment(features.time, features.places)
        curves = adjustment.then(self.correction.hourly or LogisticCurve())
        return super().layers_of(features) | {SLOPE: curves.slope, INTERCEPT: curves.intercept}


@dataclass(frozen=True)
class _Explainer:
    features: tuple[str, ...]
    predictor: Predictor
    member: Member
    booster: str | None  # None for a linear member.

    @classmethod
    def of(cls, model: Model, lead: int | None) -> Self:
        """For the first member that can explain itself."""
        if lead is not None and lead not in model.leads:
            raise InputError(f"The model's leads are {model.leads}, not {lead}.")
        predictor = model.predictors[model.leads.index(lead) if lead else 0]
        for member in predictor.members:
            booster = model.boosters.get((predictor.lead, member.name))
            if booster or isinstance(member.classifier, Linear):
                return cls(model.features, predictor, member, booster)
        raise ModelError("Only LightGBM and linear models explain an hour. Try ds.fog.importance.")

    @property
    def thresholds(self) -> np.ndarray | None:
        classifier = self.member.classifier
        return classifier.thresholds if isinstance(classifier, Linear) else None

    @property
    def categories(self) -> list[str]:
        """One for each of the classifier's scores."""
        names = [self.predictor.target.categories[k] for k in self.member.classes]
        has_one_score = len(names) == 2 or self.thresholds is not None
        return names[:1] if has_one_score else names

    def shares(self, names: tuple[str, ...], chunk: np.ndarray) -> np.ndarray:
        """(score, each feature and then the base, ...) for a chunk of layers with these names."""
        layers = Layers(names, chunk)
        values = layers.several(self.features)
        answerable = self.predictor.needs.met_by(values, layers[COMPLETE] == 1)
        rows = self.member.filled(values[:, answerable])
        classifier = self.member.classifier
        found = _terms(classifier, rows) if isinstance(classifier, Linear) else self._shap(rows)
        if self.member.classes == (1, 0):  # The classifier scores the absence of fog.
            found = -found

        shares = np.full((*found.shape[:2], *answerable.shape), np.nan, np.float32)
        shares[:, :, answerable] = found
        if self.predictor.target.is_fog:
            shares *= layers[SLOPE]
            shares[:, -1] += layers[INTERCEPT]
        return shares

    def _shap(self, rows: np.ndarray) -> np.ndarray:
        from lightgbm import Booster

        trees = Booster(model_str=self.booster)
        shares = np.empty((trees.num_model_per_iteration(), len(rows) + 1, rows.shape[1]))
        if rows.size:
            values = trees.predict(rows.T, pred_contrib=True, num_threads=inner_threads())
            shares[:] = self.member.rescaling.slope * np.transpose(values).reshape(shares.shape)
            shares[:, -1] += self.member.rescaling.intercept
        return shares


def _terms(linear: Linear, rows: np.ndarray) -> np.ndarray:
    standardised = ((rows.T - linear.mean) / linear.scale).T
    terms = linear.coefficients[..., None] * standardised
    base = np.broadcast_to(linear.intercepts[:, None, None], (len(terms), 1, rows.shape[1]))
    return np.concatenate([terms, base], axis=1)
