"""Any other classifier, asked through its own methods."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import dask
import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from threadpoolctl import ThreadpoolController

from fogmap.model.classifiers.libraries import kind_of


@dataclass(frozen=True)
class Native:
    estimator: Any
    names: tuple[str, ...] | None  # The columns that it was fitted with, if they had names.

    def probability(self, x: np.ndarray) -> np.ndarray:
        threads = int(dask.config.get("fogmap.threads", 1))
        with _limited_to(threads):
            probability = self._ask(x.T, threads).reshape(x.shape[1], -1).T.astype(np.float32)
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


_pools = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def _limited_to(threads: int) -> Iterator[None]:
    """Leave the threads to dask.

    OpenMP's limit is per thread, but that of BLAS is shared, so only the last chunk to finish may
    lift it, and must go back to what the first one found.
    """
    import joblib

    with _lock:
        _limits.append(None if _limits else _pools().select(user_api="blas").limit(limits=threads))
    try:
        with (
            _pools().select(user_api="openmp").limit(limits=threads),
            joblib.parallel_config("sequential" if threads == 1 else "threading", n_jobs=threads),
        ):
            yield
    finally:
        with _lock:
            if first := _limits.pop():
                first.restore_original_limits()
