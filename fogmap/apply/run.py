"""A model run: a model set to work on some weather at some places, with every input checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import xarray as xr

from fogmap.apply import home
from fogmap.apply.classifier import ModelLike, as_model
from fogmap.apply.traits import surface_of_traits
from fogmap.checks.inputs import cross_check
from fogmap.correct.correction import CorrectionMethod
from fogmap.derive.feature_set import FeatureSet
from fogmap.engine.layout import Layout, lay_out
from fogmap.errors import InputError, ModelError
from fogmap.geo.places import Places
from fogmap.geo.surface import Surface
from fogmap.model.methods import methods, references_for
from fogmap.model.model import Model
from fogmap.model.skill import NOT_KNOWN
from fogmap.overrule import how_to_skip, is_on
from fogmap.provenance import stations_in_words
from fogmap.read.points import PointsOrFile
from fogmap.read.weather import as_weather, is_cube
from fogmap.surface.dataset import Terrain

# Blending uses only the stations' counts, so a year's worth of months is check enough.
MONTHS_CHECKED = 12
MOST_METRES_IGNORED = 100


@dataclass(frozen=True)
class ModelRun:
    model: Model  # With the day and the seasons of these places.
    feature_set: FeatureSet
    weather: xr.Dataset
    surface: Surface | None
    traits: Surface | None  # What the model's traits come from.
    obs: xr.Dataset | None  # To be blended in.
    layout: Layout
    places: Places  # A sample of those in the layout.
    other_source: str | None  # How the weather differs from that of the model's calibration.
    inputs: Mapping[str, xr.Dataset | xr.DataArray | None]  # As they were given, by their roles.

    @classmethod
    def prepare(
        cls,
        ds: xr.Dataset,
        model: ModelLike,
        *,
        dem: Terrain | None = None,
        at: PointsOrFile | None = None,
        obs: xr.Dataset | None = None,
        large_blocks: bool = False,
    ) -> Self:
        weather = as_weather(ds)
        model, feature_set = as_model(model, weather)
        _check_enough_hours(weather, feature_set)
        if not is_cube(weather):
            weather = home.with_positions(model, feature_set, weather)
        checked = cross_check(
            weather,
            dem,
            at=at,
            obs=None if obs is None else as_weather(obs),
            downscaling=model.downscaling,
            for_a_model=True,
            most_months=MONTHS_CHECKED,
        )
        if checked.surface is not None and at is None:
            _check_heights_count(model, checked.surface)
        if not is_cube(weather):
            model = model.without_place_model()
        traits = surface_of_traits(model, checked.surface, checked.points)
        layout = lay_out(
            weather,
            feature_set.variables,
            surface=checked.surface,
            points=checked.points,
            downscaling=model.downscaling,
            describer=model.describer,
            traits=traits,
            large_blocks=large_blocks,
        )
        places = layout.sample()
        home.check_clock_features(model, feature_set, places)
        return cls(
            model=home.moved_to(model, places, weather),
            feature_set=feature_set,
            weather=weather,
            surface=checked.surface,
            traits=traits,
            obs=checked.obs,
            layout=layout,
            places=places,
            other_source=model.source.mismatch(weather) if model.source else None,
            inputs={"weather": ds, "terrain": dem, "reports": obs},
        )

    @property
    def why_uncalibrated(self) -> str | None:
        """Why the model's probabilities do not hold here, if they do not."""
        if self.model.source is None:
            return "The classifier has no threshold or calibration yet."
        return self.other_source

    def record(
        self, step: str, verdict: str, more_methods: str = "", counts: xr.Dataset | None = None
    ) -> dict[str, str]:
        """The attributes that say how a result was made, and how far to trust it."""
        text = " ".join(filter(None, [methods(self.model), more_methods, verdict]))
        stations = self.model.stations
        attrs = {
            "skill": verdict,
            **self.model.provenance.then(step, **self.inputs, counts=counts).attrs,
            "stations": "" if stations is None else stations_in_words(stations),
            "methods": text,
            "references": "\n".join(references_for(text)),
        }
        return {name: text for name, text in attrs.items() if text}

    def verdict(self, correction: CorrectionMethod | None = None) -> str:
        """How far to trust a result. Skill is claimed only for what it was measured on."""
        if self.why_uncalibrated or correction == "none":
            reason = self.why_uncalibrated or "No bias correction was applied."
            return f"This result is uncalibrated, and its skill {NOT_KNOWN}. {reason}"
        if self.model.skill is None:
            return f"The model's skill {NOT_KNOWN}."
        if correction not in (None, self.model.correction):
            return (
                f"The skill of the correction '{correction}' {NOT_KNOWN}: that of the model was "
                f"measured with '{self.model.correction}'."
            )
        if (km := home.km_from_home(self.model, self.places)) > home.HOME_KM:
            return (
                f"The skill here {NOT_KNOWN}: the model's stations are some {km:,.0f} km away. "
                "Run ds.fog.evaluate with stations from here."
            )
        return self.model.skill.verdict


def _check_enough_hours(weather: xr.Dataset, feature_set: FeatureSet) -> None:
    context = feature_set.context
    if context and not context.supports_stamps(weather.time.values).any():
        raise InputError(
            f"The model looks {feature_set.hours_before} hours back and "
            f"{feature_set.hours_after} ahead, so it needs {context.shortest_record} hours of "
            "weather in a row. Give it more, and select hours from the result."
        )


def _check_heights_count(model: Model, surface: Surface) -> None:
    if not (model.downscaling and model.downscaling.ignores_height and is_on("terrain_heights")):
        return
    if surface.relief > MOST_METRES_IGNORED:
        raise ModelError(
            "The model was fitted with no terrain, so it ignores heights and would map hills like "
            f"valleys. Fit it again with dem=. {how_to_skip('terrain_heights')}"
        )
