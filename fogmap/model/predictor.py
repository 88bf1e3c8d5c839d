"""From features to probabilities and classes: the classifiers of one lead time."""

from dataclasses import dataclass, field, replace

import numpy as np

from fogmap.downscale.tiles import TILE
from fogmap.model.calibration import Calibration, Curve, by_day, daily_highest
from fogmap.model.classifiers.convert import Classifier
from fogmap.model.classifiers.trees import Trees
from fogmap.model.targets import Target


@dataclass(frozen=True)
class Member:
    name: str
    classifier: Classifier
    classes: tuple[int, ...]  # The target's classes that it saw in training.
    fill: tuple[tuple[int, float], ...] = ()  # For a classifier that takes no NaN: feature, value.
    calibration: Calibration = field(default_factory=Calibration)
    scaling: Curve = field(default_factory=Curve)  # From the library's log-odds to these.

    def rescaled(self, curve: Curve) -> "Member":
        """The same trees, giving `curve` of what they gave."""
        assert isinstance(self.classifier, Trees) and self.classifier.log_odds
        (forest,) = self.classifier.forests
        intercept = curve.slope * forest.intercept + curve.intercept
        forest = replace(forest, step=curve.slope * forest.step, intercept=intercept)
        return replace(self, classifier=replace(self.classifier, forests=(forest,)), scaling=curve)

    def filled(self, x: np.ndarray) -> np.ndarray:
        gaps = [(feature, value) for feature, value in self.fill if np.isnan(x[feature]).any()]
        x = x.copy() if gaps else x
        for feature, value in gaps:
            x[feature][np.isnan(x[feature])] = value
        return x


@dataclass(frozen=True)
class Predictor:
    target: Target
    members: tuple[Member, ...]
    # An hour is answered if it has all the `required` features and any of the `current` ones, or,
    # with `needs_every_variable`, if no variable is missing in it.
    required: tuple[int, ...]
    current: tuple[int, ...]
    needs_every_variable: bool = False
    lead: int = 0
    class_weights: tuple[float, ...] = ()  # They multiply the probabilities to choose a class.
    picks_median: bool = False

    def answerable(self, x: np.ndarray, complete: np.ndarray) -> np.ndarray:
        answerable = complete.copy()
        if not self.needs_every_variable and not complete.all():
            answerable = np.logical_or.reduce([np.isfinite(x[i]) for i in self.current])
        for feature in self.required:
            answerable &= np.isfinite(x[feature])
        return answerable

    def probabilities(self, x: np.ndarray, answerable: np.ndarray) -> np.ndarray:
        """(member, class, ...) for features (feature, ...). For fog, only the class of fog."""
        count = 1 if self.target.is_fog else len(self.target.categories)
        rows, wanted = x.reshape(len(x), -1), answerable.ravel()
        if not wanted.all():
            rows = rows.compress(wanted, axis=1)
        result = np.zeros((len(self.members), count, rows.shape[1]), np.float32)
        for member, out in zip(self.members, result, strict=True):
            if not rows.size:
                break
            probability = member.classifier.probability(member.filled(rows))
            if self.target.is_fog:
                out[:] = probability if member.classes == (0, 1) else 1 - probability
            else:
                out[list(member.classes)] = with_both_classes(probability)
        if not wanted.all():
            answers, result = result, np.full((*result.shape[:2], len(wanted)), np.nan, np.float32)
            result[..., wanted] = answers
        return result.reshape(*result.shape[:2], *answerable.shape)

    def fog_scores(self, probabilities: np.ndarray) -> np.ndarray:
        """Each member's score for fog, as (member, ...)."""
        if self.target.is_fog:
            return probabilities[:, 0]
        return probabilities[:, list(self.target.foggy)].sum(axis=1)

    def classify(self, probabilities: np.ndarray) -> np.ndarray:
        """The class of each row, or NaN. For fog, the members vote, each by its own threshold."""
        if self.target.is_fog:
            pairs = zip(self.members, probabilities[:, 0], strict=True)
            votes = sum(score >= member.calibration.threshold for member, score in pairs)
            chosen = votes > (len(self.members) - 1) // 2
        else:
            weighted = probabilities.mean(axis=0)
            if self.class_weights:
                weighted = (weighted.T * self.class_weights).T
            at_most = weighted.cumsum(axis=0)
            median = (at_most < at_most[-1] / 2).sum(axis=0)
            chosen = median if self.picks_median else weighted.argmax(axis=0)
        return np.asarray(chosen, np.float32) + 0 * probabilities[0, 0]

    def fog_days(self, scores: np.ndarray, correction: str) -> np.ndarray:
        """What each day counts for (member, day, place), from scores (member, hour, place)."""
        pairs = zip(self.members, scores, strict=True)
        return np.stack([m.calibration.fog_day(daily_highest(s), correction) for m, s in pairs])

    def fog_days_from(self, x: np.ndarray, answerable: np.ndarray, correction: str) -> np.ndarray:
        """The same from features, skipping the hours that cannot be their day's foggiest."""
        reached = answerable.any(axis=0)
        whole = np.array(by_day(answerable | ~reached).all(axis=(1, 2)))
        all_trees = all(
            isinstance(m.classifier, Trees) and m.classes == (0, 1) for m in self.members
        )
        if not (self.target.is_fog and all_trees and x.shape[2] == TILE and reached.any()):
            whole[:] = False
        days = np.empty((len(self.members), len(whole), x.shape[2]), np.float32)
        if not whole.all():
            hours = np.repeat(~whole, 24)
            scores = self.fog_scores(self.probabilities(x[:, hours], answerable[hours]))
            days[:, ~whole] = self.fog_days(scores, correction)
            x = x[:, ~hours]
        if whole.any():
            # Cells with no weather borrow a neighbour's, since NaN would leave every split open.
            x[:, :, ~reached] = x[:, :, [reached.argmax()]]
            for member, out in zip(self.members, days, strict=True):
                assert isinstance(member.classifier, Trees)
                cut = member.calibration.cut(correction)
                highest = member.classifier.daily_highest(member.filled(x), cut)
                out[whole] = member.calibration.fog_day(highest, correction)
            days[:, :, ~reached] = np.nan
        return days


def with_both_classes(probability: np.ndarray) -> np.ndarray:
    """A classifier of two classes gives only the second's probability: add the first's."""
    return np.concatenate([1 - probability, probability]) if len(probability) == 1 else probability
