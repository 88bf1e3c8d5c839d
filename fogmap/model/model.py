"""A trained model, with all that is needed to apply it and to judge it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.downscale.grid import Grid
from fogmap.downscale.method import Downscaling
from fogmap.downscale.sites import is_cube
from fogmap.model import storage
from fogmap.model.applicability import Applicability
from fogmap.model.blending import Blending
from fogmap.model.classifiers.linear import Linear
from fogmap.model.intervals import Intervals
from fogmap.model.predictor import Predictor
from fogmap.model.skill import Skill
from fogmap.model.targets import FogDefinition, Target


@dataclass(frozen=True)
class Source:
    """The weather that a model was fitted to. Its biases are part of what the model learned."""

    name: str
    spacing: float | None  # Degrees, or None for weather measured at stations.

    @classmethod
    def of(cls, weather: xr.Dataset) -> Self:
        if not is_cube(weather):
            return cls("weather measured at the stations", None)
        return cls(str(weather.attrs.get("source", "a cube")), max(Grid.of(weather).steps))

    def is_like(self, other: "Source") -> bool:
        if self.spacing and other.spacing:
            return bool(np.isclose(self.spacing, other.spacing, rtol=0.05))
        return self.spacing == other.spacing

    def __str__(self) -> str:
        return f"{self.name} ({self.spacing:g}° grid)" if self.spacing else self.name


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What `fit` and `calibrate` return. Print it to see how good it is."""

    features: tuple[str, ...]
    predictors: tuple[Predictor, ...]  # One for each lead time.
    source: Source | None = None  # None until a classifier from elsewhere is calibrated.
    downscaling: Downscaling | None = None
    has_lead_dimension: bool = False
    day_offset: float | None = None
    correction: str = "expected"
    definition: FogDefinition = field(default_factory=FogDefinition)
    seasons: tuple[str, ...] | None = None  # If it was trained on these alone.
    intervals: Mapping[str, Intervals] = field(
        default_factory=dict
    )  # "season", "season blended"...
    blending: Blending = field(default_factory=Blending)
    applicability: Applicability | None = None
    skill: Skill | None = None
    importance: pd.DataFrame | None = None  # Shares of the gain: lead, member, feature, importance.
    boosters: Mapping[str, str] = field(default_factory=dict)  # LightGBM's own text, for SHAP.
    stations: pd.DataFrame | None = None  # Those that it was fitted to, and how much of each.
    period: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()  # What was left out, and why.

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
    def threshold(self) -> float | dict[str, float]:
        """The probability from which an hour is fog; by member, for an ensemble."""
        found = {m.name: m.calibration.threshold for m in self.predictors[0].members}
        return found if len(found) > 1 else found.popitem()[1]

    @property
    def description(self) -> str:
        text = f"{' + '.join(self.members)} model of {self.target.name}"
        if any(self.leads):
            text += f", {', '.join(map(str, self.leads))} h ahead"
        if self.stations is None or self.period is None:
            return f"{text}, not calibrated"
        count = len(self.stations)
        stations = f"{count} station{'s' * (count != 1)}"
        return f"{text}, fitted to {stations} from {' to '.join(self.period)} on {self.source}"

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's weights for standardised features, with a column for each output."""
        linear = self.predictors[0].members[0].classifier
        if not isinstance(linear, Linear):
            return None
        classes = [self.target.categories[k] for k in self.predictors[0].members[0].classes]
        columns = classes if len(linear.coefficients) > 1 else ["coefficient"]
        return pd.DataFrame(linear.coefficients.T, self.features, columns)

    def save(self, path: str | PathLike) -> None:
        """Write one versioned file, which `load_model` reads without running any code from it."""
        storage.save(self, path)

    def __repr__(self) -> str:
        return "\n".join([*self._facts(), *([f"\n{self.skill}"] if self.skill else [])])

    def _repr_html_(self) -> str:
        facts = "".join(f"<p>{escape(fact)}</p>" for fact in self._facts())
        return f"<div>{facts}{self.skill._repr_html_() if self.skill else ''}</div>"

    def _facts(self) -> list[str]:
        return [f"fogmap: {self.description}", f"Features: {', '.join(self.features)}", *self.notes]


def load_model(path: str | PathLike) -> Model:
    """Read a file that `Model.save` wrote."""
    return storage.load(path, Model)
