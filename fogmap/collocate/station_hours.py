"""Features and observations at the stations, hour by hour in whole local days."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.calendar.days import by_day, daily_highest, each_hour
from fogmap.calendar.periods import By, Periods
from fogmap.collocate.daily_counts import DailyCounts
from fogmap.collocate.daily_scores import DailyScores, Request, WeatherAnywhere
from fogmap.count.sparse_reports import fog_days_of
from fogmap.derive.feature_array import FeatureArray
from fogmap.derive.feature_set import FeatureSet
from fogmap.downscaling.settings import Downscaling
from fogmap.geo.places import Places
from fogmap.model.prediction import Prediction
from fogmap.model.predictor import Predictor
from fogmap.model.source import Source
from fogmap.model.targets import Target
from fogmap.place.place_model import PlaceModel
from fogmap.threads import limited

FEW_CASES = 50


class Observed(NamedTuple):
    """Each is (hour, station), with NaN for what is not known."""

    label: np.ndarray  # The class of the target.
    fog: np.ndarray
    visibility: np.ndarray  # In metres, and infinite where something else than fog explains it.
    label_at_issue: np.ndarray  # The class as many hours earlier as the lead.

    def where(self, kept: np.ndarray) -> "Observed":
        return Observed(*(np.where(kept, values, np.nan) for values in self))

    def at(self, stations: np.ndarray) -> "Observed":
        return Observed(*(values[:, stations] for values in self))


class Scores(NamedTuple):
    """The classifiers' own, with NaN where they were not asked for."""

    hourly: np.ndarray  # At the stations with reports, as (member, class, hour, station).
    counted: DailyScores | None = None  # At those that only count.

    @property
    def daily_highest(self) -> np.ndarray:
        """For fog, as (member, day, station) at all the stations of `StationHours.counts`."""
        highest = np.array([daily_highest(of_fog) for (of_fog,) in self.hourly])
        return np.dstack([highest, self.counted.highest]) if self.counted else highest

    def of_member(self, k: int) -> "Scores":
        counted = self.counted and self.counted._replace(highest=self.counted.highest[[k]])
        return Scores(self.hourly[[k]], counted)


@dataclass(frozen=True)
class StationHours:
    """All that training and scoring see, for one lead time."""

    target: Target
    lead: int
    feature_set: FeatureSet
    features: FeatureArray
    observed: Observed
    counts: DailyCounts
    anywhere: WeatherAnywhere
    traits: tuple[str, ...]  # Those that the stations have from a surface.
    tells_places: bool  # Whether a place model is to be fitted or scored.
    days: np.ndarray
    day_offset: float
    points: xr.Dataset
    source: Source
    downscaling: Downscaling | None
    notes: tuple[str, ...]  # What was left out, and why.

    @property
    def on_cube(self) -> bool:
        return self.source.is_cube

    @property
    def ids(self) -> np.ndarray:
        return self.points.station.values.astype(str)

    @property
    def labelled(self) -> np.ndarray:
        """(hour, station)"""
        return np.isfinite(self.observed.label)

    @cached_property
    def labelled_days(self) -> np.ndarray:
        """(day, station)"""
        return np.array(by_day(self.labelled).any(axis=1))

    @property
    def days_with_labels(self) -> np.ndarray:
        return np.array(self.labelled_days.any(axis=1))

    @property
    def stations_with_labels(self) -> np.ndarray:
        return np.array(self.labelled_days.any(axis=0))

    @cached_property
    def fog_day(self) -> np.ndarray:
        """(day, station), as hourly reports saw it."""
        return daily_highest(self.observed.fog)

    @cached_property
    def fog_day_to_calibrate_on(self) -> np.ndarray:
        """The same or, if those saw no fog, what sparse reports tell of it."""
        return (
            self.fog_day if (self.fog_day == 1).any() else fog_days_of(self.observed.fog, self.days)
        )

    @property
    def middays(self) -> np.ndarray:
        return self.features.time[12::24]

    @property
    def count_stations(self) -> Places:
        return self.counts.places[self.counts.counted]

    @property
    def to_score(self) -> np.ndarray:
        """(hour, station). A place's fog days need every hour, reported or not."""
        on_days_with_labels = self.features.complete & each_hour(self.days_with_labels)[:, None]
        return self.labelled | (on_days_with_labels & self.on_cube)

    @property
    def site(self) -> np.ndarray:
        """For each station, a number that it shares with any other of the same site."""
        return self.counts.site[: self.counts.with_reports]

    def where(self, kept: np.ndarray) -> Self:
        """With every observation forgotten but the `kept` (day, station of `counts`)."""
        of_reports = each_hour(kept[:, : self.counts.with_reports])
        return replace(
            self, observed=self.observed.where(of_reports), counts=self.counts.where(kept)
        )

    def described_by(self, place_model: PlaceModel | None) -> Self:
        """With the traits that a place model's correction goes by."""
        if place_model is None:
            return self
        with limited():
            places = self.counts.places.with_traits(place_model(self.counts.places))
        features = replace(self.features, places=places[: self.counts.with_reports])
        return replace(self, features=features, counts=replace(self.counts, places=places))

    def all_scores(self, predictor: Predictor, days: np.ndarray) -> Scores:
        """One predictor's for these days, at every station."""
        hourly = self.scores(predictor, self.to_score & each_hour(days)[:, None])
        everywhere = np.ones(len(self.count_stations), bool)
        return Scores(hourly, self.counted_scores([Request(predictor, days, everywhere)]))

    def counted_scores(self, requests: Iterable[Request]) -> DailyScores | None:
        if not len(self.count_stations):
            return None
        return self.anywhere.daily_scores(
            self.count_stations, requests, "Fog at the count stations"
        )

    def fog_days(self, predictor: Predictor, scores: Scores) -> np.ndarray:
        """What each day counts for, as (day, station) at all the stations of `counts`."""
        by_member = self.corrected(predictor, scores.hourly).fog_days
        if scores.counted:
            adjusted = predictor.adjusted_days(
                scores.counted.highest, self.middays, self.count_stations
            )
            pairs = zip(predictor.corrections, adjusted, strict=True)
            by_member = np.dstack([by_member, [each.fog_day(highest) for each, highest in pairs]])
        return by_member.mean(axis=0)

    def scores(self, predictor: Predictor, wanted: np.ndarray) -> np.ndarray:
        """The classifiers' own scores (member, class, hour, station), NaN where not `wanted`."""
        return predictor.scores(self.features.values, predictor.answerable(self.features) & wanted)

    def corrected(self, predictor: Predictor, scores: np.ndarray) -> Prediction:
        """What the predictor's correction makes of scores for these hours."""
        return predictor.corrected(scores, self.features.time, self.features.places)

    def totals(self, daily: np.ndarray, by: By = "season") -> np.ndarray:
        """Counts (period, station) from what each day (day, station) counts for."""
        return self.periods(by).totals(daily, self.days)

    def periods(self, by: By = "season") -> Periods:
        return Periods.touching(self.days, by)

    def scarce_classes(self, rows: np.ndarray) -> tuple[str, ...]:
        """A note, if a class is too rare among these rows for its scores to mean much."""
        names = self.target.categories
        cases = np.bincount(self.observed.label[rows].astype(int), minlength=len(names))
        few = [f"{name} ({n})" for name, n in zip(names, cases, strict=True) if n < FEW_CASES]
        return (f"Too few hours to learn or score well: {', '.join(few)}.",) if few else ()

    def station_table(self) -> pd.DataFrame:
        """The stations, and how much each of them gave."""
        stations = self.points.to_dataframe().reset_index()
        fog_hours = (self.observed.fog == 1).sum(axis=0)
        return stations.assign(hours=self.labelled.sum(axis=0), fog_hours=fog_hours)
