"""Any other classifier, asked through its own methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fogmap.model.classifiers.libraries import kind_of
from fogmap.threads import inner_threads, limited


@dataclass(frozen=True)
class Native:
    estimator: Any
    names: tuple[str, ...] | None  # The columns that it was fitted with, if they had names.

    def probability(self, x: np.ndarray) -> np.ndarray:
        with limited():
            probability = (
                self._ask(x.T, inner_threads()).reshape(x.shape[1], -1).T.astype(np.float32)
            )
        return probability[1:] if len(probability) == 2 else probability

    def _ask(self, rows: Any, threads: int) -> np.ndarray:
        if not takes_missing(self.estimator):
            rows = np.nan_to_num(rows)  # The caller discards these rows' answers.
        if self.names:
            rows = pd.DataFrame(rows, columns=list(self.names))
        kind = kind_of(self.estimator)
        if kind == "lightgbm.Booster":
            return self.estimator.predict(rows, num_threads=threads)
        if hasattr(self.estimator, "predict_proba"):
            options = {"num_threads": threads} if kind.startswith("lightgbm") else {}
            return self.estimator.predict_proba(rows, **options)
        scores = self.estimator.decision_function(rows)
        return expit(scores) if scores.ndim == 1 else softmax(scores, axis=1)


def takes_missing(estimator: Any) -> bool:
    if kind_of(estimator).startswith(("lightgbm", "xgboost", "catboost")):
        return True
    first = estimator.steps[0][1] if hasattr(estimator, "steps") else estimator
    if "Scaler" in type(first).__name__:  # A scaler lets NaN through to whatever follows.
        return takes_missing(estimator[1:])
    return hasattr(first, "__sklearn_tags__") and first.__sklearn_tags__().input_tags.allow_nan
