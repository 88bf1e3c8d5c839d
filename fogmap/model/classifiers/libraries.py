"""Read the trees of LightGBM, XGBoost, CatBoost and scikit-learn.

Each reader gives the trees of every output, up to a constant, or None if it cannot express them.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fogmap.model.classifiers.trees import Tree


class Reading(NamedTuple):
    outputs: list[list[Tree]]
    log_odds: bool = True


def _lightgbm_trees(estimator: Any, *keys: str) -> Iterator[list[np.ndarray]]:
    text = getattr(estimator, "booster_", estimator).model_to_string()
    for section in text.split("end of trees")[0].split("\nTree=")[1:]:
        lines = dict(line.split("=", 1) for line in section.splitlines() if "=" in line)
        yield [np.array(lines.get(key, "").split(), float) for key in keys]


def read_as_zero(estimator: Any) -> tuple[int, ...]:
    """The features that LightGBM never saw missing. It would take their NaN for zero."""
    trees = _lightgbm_trees(estimator, "split_feature", "decision_type")
    return tuple(sorted({int(i) for feature, kind in trees for i in feature[kind < 4]}))


def _lightgbm(estimator: Any) -> Reading | None:
    keys = "split_feature threshold decision_type left_child right_child leaf_value is_linear"
    trees = []
    for *columns, value, linear in _lightgbm_trees(estimator, *keys.split()):
        feature, threshold, kind, left, right = columns
        # Bits of the kind: categorical, missing goes left, and two for what counts as missing.
        flags = kind.astype(int)
        if (flags & 1).any() or (flags >> 2 == 1).any() or linear.any():
            return None
        missing_left = np.where(flags >> 2 == 2, flags & 2, threshold >= 0)
        left, right = (np.where(c < 0, len(feature) - 1 - c, c) for c in (left, right))
        columns = [feature, threshold, missing_left, left, right]
        splits = (np.append(column, np.full(len(value), -1)) for column in columns)
        trees.append(Tree(*splits, np.append(np.zeros(len(feature)), value)))  # type: ignore[call-arg]
    count = getattr(estimator, "booster_", estimator).num_model_per_iteration()
    return Reading([trees[output::count] for output in range(count)])


def _xgboost(estimator: Any) -> Reading | None:
    if estimator.missing is not None and not np.isnan(estimator.missing):
        return None  # A number stands for missing, and takes each split's default way.
    booster = estimator.get_booster()
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"].get("model", {})
    if "trees" not in model or not all(map(_is_plain_xgboost_tree, model["trees"])):
        return None
    count = len(model["trees"])
    if (best := booster.attr("best_iteration")) is not None:
        count = model["iteration_indptr"][int(best) + 1]
    outputs: list[list[Tree]] = [[] for _ in range(max(model["tree_info"]) + 1)]
    for output, tree in zip(model["tree_info"][:count], model["trees"][:count], strict=True):
        left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
        number = np.array(tree["split_conditions"], np.float32)  # A leaf's value is kept here too.
        feature = np.where(left < 0, -1, tree["split_indices"])
        at_most = np.nextafter(number, -np.inf)  # XGBoost asks "less than".
        outputs[output].append(
            Tree(feature, at_most, np.array(tree["default_left"]), left, right, number)
        )
    return Reading(outputs)


def _is_plain_xgboost_tree(tree: dict[str, Any]) -> bool:
    """Whether it splits on numbers only, and has one value in each leaf."""
    return not any(tree["split_type"]) and int(tree["tree_param"]["size_leaf_vector"]) <= 1


def _catboost(estimator: Any) -> Reading | None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json")
        model = json.loads(path.read_text("utf-8"))
    if "oblivious_trees" not in model or estimator.get_cat_feature_indices():
        return None
    features = model["features_info"]["float_features"]
    missing_left = np.array([feature["nan_value_treatment"] != "AsTrue" for feature in features])
    outputs = []
    for tree in model["oblivious_trees"]:
        # Every node of a level asks the same question; the last split is the root's.
        splits = (tree["splits"] or [])[::-1]
        widths, leaves = 2 ** np.arange(len(splits)), 2 ** len(splits)
        feature = np.repeat([split["float_feature_index"] for split in splits], widths).astype(int)
        border = np.repeat([split["border"] for split in splits], widths).astype(np.float32)
        left = 2 * np.arange(leaves - 1) + 1
        columns = (feature, border, missing_left[feature], left, left + 1)
        shape = [np.append(column, np.full(leaves, -1)) for column in columns]
        values = np.reshape(tree["leaf_values"], (leaves, -1)).T * model["scale_and_bias"][0]
        outputs.append([Tree(*shape, np.append(np.zeros(leaves - 1), v)) for v in values])  # type: ignore[call-arg]
    return Reading([list(trees) for trees in zip(*outputs, strict=True)])


def _scikit_tree(estimator: Any, value: np.ndarray) -> Tree:
    tree = estimator.tree_
    children = tree.children_left, tree.children_right
    return Tree(tree.feature, tree.threshold, tree.missing_go_to_left, *children, value)


def _scored_classes(estimator: Any) -> range:
    return range(1, 2) if len(estimator.classes_) == 2 else range(len(estimator.classes_))


def _forest(estimator: Any) -> Reading:
    trees = getattr(estimator, "estimators_", [estimator])
    outputs = [
        [_scikit_tree(tree, tree.tree_.value[:, 0, k] / len(trees)) for tree in trees]
        for k in _scored_classes(estimator)
    ]
    return Reading(outputs, log_odds=False)


def _adaboost(estimator: Any) -> Reading | None:
    if not hasattr(estimator.estimators_[0], "tree_"):
        return None
    # Each tree votes for one class and against the rest; the softmax is of votes / (classes - 1).
    classes = len(estimator.classes_)
    scale = classes / (classes - 1) ** 2 * (2 if classes == 2 else 1)
    weights = scale * estimator.estimator_weights_ / estimator.estimator_weights_.sum()
    return Reading(
        [
            [
                _scikit_tree(tree, weight * (tree.tree_.value[:, 0].argmax(axis=1) == k))
                for tree, weight in zip(estimator.estimators_, weights, strict=False)
            ]
            for k in _scored_classes(estimator)
        ]
    )


def _gradient_boosting(estimator: Any) -> Reading:
    rate = estimator.learning_rate
    return Reading(
        [
            [_scikit_tree(tree, rate * tree.tree_.value[:, 0, 0]) for tree in trees]
            for trees in estimator.estimators_.T
        ]
    )


def _histogram_boosting(estimator: Any) -> Reading | None:
    if estimator.is_categorical_ is not None:
        return None

    def tree(nodes: np.ndarray) -> Tree:
        feature = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
        names = ("num_threshold", "missing_go_to_left", "left", "right", "value")
        return Tree(feature, *(nodes[name] for name in names))

    outputs = zip(*estimator._predictors, strict=True)
    return Reading([[tree(predictor.nodes) for predictor in output] for output in outputs])


# By the name of the class, so that no library is imported just to find that it is not the one.
READERS: dict[str, Callable[[Any], Reading | None]] = {
    "lightgbm.LGBMClassifier": _lightgbm,
    "lightgbm.Booster": _lightgbm,
    "xgboost.XGBClassifier": _xgboost,
    "catboost.CatBoostClassifier": _catboost,
    "sklearn.DecisionTreeClassifier": _forest,
    "sklearn.ExtraTreeClassifier": _forest,
    "sklearn.RandomForestClassifier": _forest,
    "sklearn.ExtraTreesClassifier": _forest,
    "sklearn.AdaBoostClassifier": _adaboost,
    "sklearn.GradientBoostingClassifier": _gradient_boosting,
    "sklearn.HistGradientBoostingClassifier": _histogram_boosting,
}


def kind_of(estimator: Any) -> str:
    return f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"
