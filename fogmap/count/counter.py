"""One period's count at one tile: the job inside each task of a map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fogmap.arrays import missing_like
from fogmap.calendar.days import local_days
from fogmap.calendar.periods import whole_period_total
from fogmap.correct.blending import PeriodBlend
from fogmap.correct.intervals import Intervals
from fogmap.count.daily import DailyFog
from fogmap.count.hours import ClockHours
from fogmap.derive.derivation import derive
from fogmap.derive.feature_set import FeatureSet
from fogmap.engine.job import Span
from fogmap.engine.tiles import Tile
from fogmap.geo.places import Places
from fogmap.model.applicability import Applicability, daily_means
from fogmap.place import place_model
from fogmap.place.anomalies import PeriodAnomalies

COUNT = "count"
LOWER = "lower"
UPPER = "upper"
UNCERTAINTY = "uncertainty"
APPLICABLE = "applicable"
# Hours of fog follow the fog days, but not from next to none.
FOG_DAYS_OF_DOUBT = 0.5

Blend = PeriodBlend | PeriodAnomalies


@dataclass(frozen=True)
class FogCounter:
    """A span is one period. Its `shared` is a `Blend`, if stations are blended in."""

    daily: DailyFog
    feature_set: FeatureSet
    day_offset: float
    min_coverage: float
    given_limits: tuple[int, ...] = (0,)  # Those of `daily`, by position, that get layers.
    intervals: Intervals | None = None
    blended_intervals: Intervals | None = None
    interval_scales: tuple[float, ...] = (1.0,)  # For each given limit.
    applicability: Applicability | None = None
    gives_members: bool = False

    @property
    def clock_hours(self) -> ClockHours | None:
        return self.daily.clock_hours

    @property
    def layers(self) -> tuple[str, ...]:
        kinds = (COUNT, LOWER, UPPER) if self.intervals else (COUNT,)
        counts = [name for kind in kinds for name in self.layers_of(kind)]
        uncertainty = (UNCERTAINTY,) if self.intervals and self.intervals.place_shares else ()
        applicable = (APPLICABLE,) if self.applicability else ()
        return (*counts, *uncertainty, *applicable, *self.member_layers)

    def layers_of(self, kind: str) -> list[str]:
        """One for each given limit and window of hours. The first has the name of the kind."""
        windows = 24 if self.clock_hours and self.clock_hours.each else 1
        return [kind, *(f"{kind} {k}" for k in range(1, len(self.given_limits) * windows))]

    @property
    def member_layers(self) -> list[str]:
        members = self.daily.predictor.members if self.gives_members else ()
        return [f"count of {member.name}" for member in members]

    def of_days_alone(self) -> "FogCounter":
        """With no layer but the count of the model's own fog days."""
        daily = DailyFog(self.daily.predictor)
        return FogCounter(daily, self.feature_set, self.day_offset, self.min_coverage)

    def __call__(self, tile: Tile, span: Span) -> Mapping[str, np.ndarray]:
        blend = span.shared if isinstance(span.shared, Blend) and span.shared.has_stations else None
        days = local_days(self.feature_set.unpadded(span), self.day_offset)
        # Stations count fog days, so to blend them into hours takes the model's days too.
        fog, fog_days, weather = self._sums(tile, span, with_days=bool(blend and self.clock_hours))
        by_member = fog.totals(len(days), self.min_coverage)
        counts = by_member.mean(axis=1)  # (limit, window, place)
        most = len(days) * (self.clock_hours.hours_in_a_window if self.clock_hours else 1)
        if blend:
            own = self._blended(counts[0], fog_days, blend, tile.places, len(days))
            counts = np.minimum(_moved_with_own_limit(counts, own), most)

        counts = counts[list(self.given_limits)].astype(np.float32)
        layers = self._named(COUNT, counts)
        if intervals := self.blended_intervals if blend else self.intervals:
            layers |= self._bounds(counts, intervals, most, tile.places)
        if self.applicability:
            holds = self.applicability.holds(tile.places, np.concatenate(weather, axis=1), days)
            familiar = tile.places.traits.get(place_model.FAMILIAR, 1)
            layers[APPLICABLE] = missing_like(holds * familiar, layers[COUNT])
        if self.gives_members:
            layers |= zip(self.member_layers, by_member[self.given_limits[0], :, 0], strict=True)
        return layers

    def _sums(
        self, tile: Tile, span: Span, *, with_days: bool
    ) -> tuple["_Sums", "_Sums", list[np.ndarray]]:
        """Of what is counted, and perhaps of the model's own fog days. Then each day's weather."""
        own_days = self.of_days_alone().daily
        fog, fog_days, daily_weather = _Sums(), _Sums(), []
        for features in derive(self.feature_set, tile, span, fill_gaps=True):
            if self.applicability:
                daily_weather.append(daily_means(features.values, self.applicability.columns))
            fog = fog.plus(self.daily(features))
            if with_days:
                fog_days = fog_days.plus(own_days(features))
        return fog, fog_days, daily_weather

    def _blended(
        self, own: np.ndarray, fog_days: "_Sums", blend: Blend, places: Places, days: int
    ) -> np.ndarray:
        """The counts (window, place) under the model's own limit. Hours follow the fog days."""
        if self.clock_hours is None:
            return blend(own[0], places, days)
        before = fog_days.totals(days, self.min_coverage).mean(axis=(0, 1, 2))
        return (
            own * (blend(before, places, days) + FOG_DAYS_OF_DOUBT) / (before + FOG_DAYS_OF_DOUBT)
        )

    def _bounds(
        self, counts: np.ndarray, intervals: Intervals, most: int, places: Places
    ) -> dict[str, np.ndarray]:
        uncertainty = places.traits.get(place_model.UNCERTAINTY, np.ones(len(places)))
        scale = np.array(self.interval_scales)[:, None, None]
        lower, upper = intervals.bounds(counts, 1, most, uncertainty, scale)
        layers = self._named(LOWER, lower) | self._named(UPPER, upper)
        return layers | {UNCERTAINTY: missing_like(uncertainty, counts[0, 0])}

    def _named(self, kind: str, values: np.ndarray) -> dict[str, np.ndarray]:
        """From (limit, window, place)."""
        return dict(zip(self.layers_of(kind), values.reshape(-1, values.shape[-1]), strict=True))


@dataclass(frozen=True)
class _Sums:
    """Over the days so far."""

    fog: np.ndarray | float = 0.0  # (limit, member, window, place)
    days_known: np.ndarray | int = 0  # (window, place). All limits and members have the same.

    def plus(self, daily: np.ndarray) -> Self:
        fog = self.fog + np.nansum(daily, axis=2, dtype=float)
        return replace(self, fog=fog, days_known=self.days_known + np.isfinite(daily[0, 0]).sum(0))

    def totals(self, days: int, min_coverage: float) -> np.ndarray:
        coverage = np.asarray(self.days_known) / days
        return whole_period_total(np.asarray(self.fog), coverage, min_coverage)


def _moved_with_own_limit(counts: np.ndarray, own: np.ndarray) -> np.ndarray:
    """The counts of all limits, once the first of them, the model's own, has become `own`.

    A lower limit keeps its share of that, and a higher one its excess over it. So none crosses.
    """
    before = counts[0]
    in_proportion = counts * own / np.where(before > 0, before, 1)
    return np.where(counts < before, in_proportion, own + (counts - before))
