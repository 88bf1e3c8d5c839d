"""Linear classifiers as plain coefficients."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from fogmap.model.classifiers.libraries import kind_of

KINDS = {
    "sklearn.LogisticRegression",
    "sklearn.LogisticRegressionCV",
    "sklearn.RidgeClassifier",
    "sklearn.RidgeClassifierCV",
    "sklearn.SGDClassifier",
    "sklearn.LinearSVC",
    "sklearn.LinearDiscriminantAnalysis",
    "fogmap.LogisticAT",
    "fogmap.LogisticIT",
}


@dataclass(frozen=True)
class Linear:
    mean: np.ndarray
    scale: np.ndarray
    coefficients: np.ndarray  # (output, feature), for standardised features.
    intercepts: np.ndarray
    cuts: np.ndarray | None  # An ordinal model's thresholds along its one projection.

    @classmethod
    def of(cls, estimator: Any) -> Self | None:
        """From a linear estimator, alone or behind a StandardScaler."""
        *before, final = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
        if kind_of(final) not in KINDS or [*map(kind_of, before)] not in (
            [],
            ["sklearn.StandardScaler"],
        ):
            return None
        coefficients = np.atleast_2d(final.coef_).astype(float)
        mean, scale = np.zeros(coefficients.shape[1]), np.ones(coefficients.shape[1])
        for scaler in before:
            mean = scaler.mean_ if scaler.with_mean else mean
            scale = scaler.scale_ if scaler.with_std else scale
        intercepts = np.zeros(len(coefficients)) + getattr(final, "intercept_", 0)
        return cls(mean, scale, coefficients, intercepts, getattr(final, "thresholds_", None))

    def scores(self, x: np.ndarray) -> np.ndarray:
        scores = np.repeat(self.intercepts[:, None], x.shape[1], axis=1)
        # Feature by feature: a matrix product would round differently from chunk to chunk.
        for row, mean, weights in zip(
            x, self.mean, (self.coefficients / self.scale).T, strict=True
        ):
            scores += weights[:, None] * (row - mean)
        return scores

    def probability(self, x: np.ndarray) -> np.ndarray:
        scores = self.scores(x)
        if self.cuts is not None:
            shares = np.diff(expit(self.cuts[:, None] - scores), axis=0, prepend=0, append=1)
            return shares[len(shares) == 2 :].astype(np.float32)
        return (expit(scores) if len(scores) == 1 else softmax(scores, axis=0)).astype(np.float32)
