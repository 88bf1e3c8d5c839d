"""Turn a fitted estimator into the fastest form that gives its answers."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit

from fogmap.errors import ModelError
from fogmap.model.classifiers.libraries import READERS, kind_of
from fogmap.model.classifiers.linear import Linear
from fogmap.model.classifiers.native import Native, takes_missing
from fogmap.model.classifiers.trees import Forest, Trees

Classifier = Trees | Linear | Native
PROBE_ROWS = 256


def convert(estimator: Any, n_features: int, names: tuple[str, ...] | None = None) -> Classifier:
    """Trees or coefficients if they reproduce the estimator on trial rows; else the estimator.

    The trial is what makes unusual settings safe: another objective or link simply fails it.
    """
    estimator = getattr(estimator, "best_estimator_", estimator)
    native = Native(estimator, names)
    random = np.random.default_rng(0)
    candidate: Trees | Linear | None = Linear.of(estimator)
    if isinstance(candidate, Linear):
        noise = random.normal(size=(n_features, PROBE_ROWS))
        probe = (candidate.mean[:, None] + candidate.scale[:, None] * noise).astype(np.float32)
    elif candidate := _trees(estimator, n_features):
        choices = [
            np.concatenate([forest.thresholds(i) for forest in candidate.forests])
            for i in range(n_features)
        ]
        probe = np.array([random.choice(c if len(c) else [0], PROBE_ROWS) for c in choices], "f4")
        probe[np.abs(probe) < 1e-30] = 0  # LightGBM's splits at zero; it reads no such value.
        if takes_missing(estimator):
            probe[random.random(probe.shape) < 0.02] = np.nan
    else:
        return native

    expected = native.probability(probe)
    if isinstance(candidate, Trees) and candidate.log_odds:
        candidate = _with_intercepts(candidate, probe, expected)
    agrees = np.allclose(candidate.probability(probe), expected, rtol=1e-3, atol=1e-5)
    return candidate if agrees else native


def _trees(estimator: Any, n_features: int) -> Trees | None:
    reader = READERS.get(kind_of(estimator))
    reading = reader(estimator) if reader else None
    if reading is None:
        return None
    try:
        return Trees(tuple(map(Forest.of, reading.outputs)), reading.log_odds, n_features)
    except ModelError:  # Pruned trees keep stray nodes.
        return None


def _with_intercepts(trees: Trees, probe: np.ndarray, expected: np.ndarray) -> Trees:
    """Libraries keep their starting score in many ways, but it always shows in their answers."""
    wanted = np.clip(expected.astype(float), 1e-30, 1 - 1e-7)
    gaps = (logit(wanted) if len(wanted) == 1 else np.log(wanted / wanted[0])) - trees.scores(probe)
    if len(wanted) > 1:
        gaps -= gaps[0]
    # Probabilities near 1 are the ones that float32 blurs.
    sharpest = np.argsort(wanted.max(axis=0))[: PROBE_ROWS // 4]
    intercepts = np.median(gaps[:, sharpest], axis=1)
    forests = (
        replace(f, intercept=float(i)) for f, i in zip(trees.forests, intercepts, strict=True)
    )
    return replace(trees, forests=tuple(forests))
