"""What each day counts for at a tile: under each limit of visibility, in each window of hours."""

from dataclasses import dataclass

import numpy as np

from fogmap.correct.ladder import Ladder
from fogmap.count.hours import ClockHours, daily_fog_hours, has_enough_hours
from fogmap.count.shortcut import fog_days_quickly
from fogmap.derive.feature_array import FeatureArray
from fogmap.model.predictor import Predictor


@dataclass(frozen=True)
class DailyFog:
    predictor: Predictor
    clock_hours: ClockHours | None = None  # Count the fog in these hours, and not fog days.
    # Limits to count as well as the model's own, which comes first.
    other_limits: tuple[float, ...] = ()
    ladder: Ladder | None = None

    def __call__(self, features: FeatureArray) -> np.ndarray:
        """(limit, member, day, window, place). Fog days have one window, of the whole day."""
        answerable = self.predictor.answerable(features)
        if self.clock_hours is None:
            windows = np.ones((len(features.time), 1), bool)
            daily = self._fog_days(features, answerable)
        else:
            windows = self.clock_hours.windows_of(features.time)
            daily = self._fog_hours(features, windows, answerable)
        if features.bridged.any():
            # Bridged hours count for fog, but not toward the hours that a day needs.
            real = answerable & ~features.bridged[:, None]
            daily[:, :, ~has_enough_hours(windows, real)] = np.nan
        return daily

    def _fog_days(self, features: FeatureArray, answerable: np.ndarray) -> np.ndarray:
        own = fog_days_quickly(self.predictor, features, answerable)
        others = self.ladder.of_days(own, self.other_limits) if self.ladder else []
        return np.stack([own, *others])[:, :, :, None]

    def _fog_hours(
        self, features: FeatureArray, windows: np.ndarray, answerable: np.ndarray
    ) -> np.ndarray:
        """Only the hours that lie in a window are scored."""
        wanted = np.array(windows.any(axis=1))
        own = self.predictor.predict(features.at_hours(wanted)).fog_hours
        time, longitude = features.time[wanted], features.places.longitude
        others = (
            self.ladder.of_hours(own, time, longitude, self.other_limits) if self.ladder else []
        )
        fog = np.zeros((1 + len(others), len(own), *answerable.shape), np.float32)
        fog[:, :, wanted] = [own, *others]
        return daily_fog_hours(fog, windows, answerable)
