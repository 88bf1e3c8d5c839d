"""A trained model, with all that is needed to apply it and to judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape
from os import PathLike
from typing import Self

import pandas as pd

from fogmap.calendar.periods import Season
from fogmap.correct.adjustments import PlaceShift
from fogmap.correct.blending import Blending
from fogmap.correct.correction import CorrectionMethod
from fogmap.correct.interval_scales import IntervalScales
from fogmap.correct.intervals import Intervals
from fogmap.correct.ladder import Ladder
from fogmap.downscaling.settings import Downscaling
from fogmap.model.applicability import Applicability
from fogmap.model.classifiers.linear import Linear
from fogmap.model.definition import FogDefinition
from fogmap.model.member import Member
from fogmap.model.methods import methods, references_for
from fogmap.model.predictor import Predictor
from fogmap.model.skill import Skill
from fogmap.model.source import Source
from fogmap.model.targets import Target
from fogmap.place.place_model import PlaceModel
from fogmap.provenance import Provenance


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What `fit` and `calibrate` return. Print it to see how good it is."""

    # What predicts.
    features: tuple[str, ...]
    predictors: tuple[Predictor, ...]  # One for each lead time.
    has_lead_dimension: bool = False
    downscaling: Downscaling | None = None
    place_model: PlaceModel | None = None  # It gives the places the shifts that its members add.

    # What it counts, and how its counts are finished.
    definition: FogDefinition = field(default_factory=FogDefinition)
    day_offset: float | None = None
    seasons: tuple[Season, ...] | None = None  # If it was trained on these alone.
    blending: Blending = field(default_factory=Blending)  # If there is no place model.
    intervals: Mapping[str, Intervals] = field(default_factory=dict)  # By `interval_key`.
    ladder: Ladder | None = None  # To other limits of visibility.
    interval_scales: IntervalScales | None = None  # For those, and for fog hours.
    applicability: Applicability | None = None

    # What it was fitted to.
    source: Source | None = None  # None until a classifier from elsewhere is calibrated.
    stations: pd.DataFrame | None = None  # With the hours that each one gave.
    count_stations: int = 0
    period: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()  # What was left out, and why.
    training: str = ""  # What `methods` says of how the classifiers were trained.
    provenance: Provenance = field(default_factory=Provenance)

    # How good it is, and what it goes by.
    skill: Skill | None = None
    importance: pd.DataFrame | None = None  # Shares of the gain: lead, member, feature, importance.
    # LightGBM's own text of its trees, which SHAP values need, by lead and member.
    boosters: Mapping[tuple[int, str], str] = field(default_factory=dict)

    @property
    def target(self) -> Target:
        return self.predictors[0].target

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.predictors[0].members)

    @property
    def leads(self) -> tuple[int, ...]:
        return tuple(predictor.lead for predictor in self.predictors)

    @property
    def correction(self) -> CorrectionMethod:
        """How it counts fog days, unless `correction=` says otherwise."""
        return self._first_member.correction.method

    @property
    def has_hourly_calibration(self) -> bool:
        return self._first_member.correction.hourly is not None

    @property
    def has_daily_calibration(self) -> bool:
        return self._first_member.correction.daily is not None

    @property
    def threshold(self) -> float | dict[str, float]:
        """The probability from which an hour is fog; by member, for an ensemble."""
        members = self.predictors[0].members
        if len(members) == 1:
            return members[0].correction.threshold_probability
        return {member.name: member.correction.threshold_probability for member in members}

    @property
    def description(self) -> str:
        text = f"{' + '.join(self.members)} model of {self.target.name}"
        if any(self.leads):
            text += f", {', '.join(map(str, self.leads))} h ahead"
        if self.stations is None or self.period is None:
            return f"{text}, not calibrated"
        stations = "1 station" if len(self.stations) == 1 else f"{len(self.stations)} stations"
        if self.count_stations:
            stations += f" and the counts of {self.count_stations:,}"
        return f"{text}, fitted to {stations} from {' to '.join(self.period)} on {self.source}"

    @property
    def methods(self) -> str:
        """A paragraph for a paper or a report, which says what was really done."""
        return f"{methods(self)} {self.skill.verdict}" if self.skill else methods(self)

    @property
    def references(self) -> list[str]:
        """The works that `methods` cites."""
        return references_for(self.methods)

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's weights for standardised features, with a column for each output."""
        linear = self._first_member.classifier
        if not isinstance(linear, Linear):
            return None
        classes = [self.target.categories[k] for k in self._first_member.classes]
        columns = classes if len(linear.coefficients) > 1 else ["coefficient"]
        return pd.DataFrame(linear.coefficients.T, self.features, columns)

    @property
    def trait_effects(self) -> pd.DataFrame | None:
        """How many fog days a year each trait adds, from its lowest to its highest at the sites."""
        return self.place_model.effects if self.place_model else None

    @property
    def describer(self) -> PlaceModel | None:
        """The place model without what a task has no use for."""
        return self.place_model and replace(self.place_model, terrain=None, effects=None)

    def on_unseen_days(self) -> Self:
        """For weather of which none is what the classifiers were trained on."""
        return replace(self, predictors=tuple(each.on_unseen_days() for each in self.predictors))

    def without_place_model(self) -> Self:
        """The weather model alone. The place model's intervals go with it."""
        if self.place_model is None:
            return self
        predictors = tuple(each.without(PlaceShift) for each in self.predictors)
        return replace(self, predictors=predictors, place_model=None, intervals={})

    def save(self, path: str | PathLike) -> None:
        """Write one versioned file, which `load_model` reads without running any code from it."""
        from fogmap.model.file.archive import save_model  # It imports this module.

        save_model(self, path)

    def __repr__(self) -> str:
        facts = "\n".join(self._facts())
        return f"{facts}\n\n{self.skill}" if self.skill else facts

    def _repr_html_(self) -> str:
        facts = "".join(f"<p>{escape(fact)}</p>" for fact in self._facts())
        return f"<div>{facts}{self.skill._repr_html_() if self.skill else ''}</div>"

    def _facts(self) -> list[str]:
        return [f"fogmap: {self.description}", f"Features: {', '.join(self.features)}", *self.notes]

    @property
    def _first_member(self) -> Member:
        return self.predictors[0].members[0]
