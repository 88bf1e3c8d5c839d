import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from fogmap.model.classifiers.ordinal import LogisticAT, LogisticIT


@parametrize_with_checks([LogisticAT(), LogisticIT()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", [LogisticAT, LogisticIT])
def test_agreement_with_mord(ours):
    mord, random = pytest.importorskip("mord"), np.random.default_rng(0)
    x, weight = random.normal(size=(600, 4)), random.uniform(0.5, 3, 600)
    y = np.digitize(x @ [1, -2, 0.5, 0] + random.logistic(size=600), [-3, -1, 2])
    theirs = getattr(mord, ours.__name__)(alpha=2.0).fit(x, y, sample_weight=weight)
    fitted = ours(alpha=2.0, median=True).fit(x, y, sample_weight=weight)
    np.testing.assert_allclose(fitted.coef_, theirs.coef_, atol=1e-3)
    np.testing.assert_allclose(fitted.predict_proba(x), theirs.predict_proba(x), atol=1e-3)
    assert (fitted.predict(x) == theirs.predict(x)).mean() > 0.995
