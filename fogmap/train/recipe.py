"""Every choice that goes into training. `fogmap.fit` describes each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import xarray as xr
from sklearn.base import BaseEstimator

from fogmap.collocate.collocation import WhenLacking, collocate
from fogmap.collocate.inputs import NOT_DOWNSCALED, StationInputs
from fogmap.collocate.selection import Selection
from fogmap.collocate.station_hours import StationHours
from fogmap.correct.correction import CorrectionMethod
from fogmap.derive.feature_set import FeatureSet
from fogmap.downscaling.settings import NEIGHBOURS, Downscaling
from fogmap.errors import InputError
from fogmap.geo.points import as_places
from fogmap.model.targets import Target, TargetName
from fogmap.options import check_choice, listed, refuse_unused
from fogmap.read.weather import is_cube
from fogmap.surface.dataset import Terrain
from fogmap.train.classifiers import ClassifierName
from fogmap.train.default_features import check_features, default_features
from fogmap.train.estimators import Classifiers, by_name, unfitted
from fogmap.train.resampling import Resampling, Sampler

Preset = Literal["paper"]

MAX_ROWS = 200_000
LONGEST_LEAD = 240
PAPER_CLASSIFIERS: dict[TargetName, ClassifierName] = {
    "fog": "ensemble",
    "visibility": "lat",
    "weather": "tuned_forest",
}
PAPER_TEST_SHARES = {"visibility": 0.25, "weather": 0.3}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    # What to predict.
    target: TargetName = "fog"
    lead: int | Iterable[int] = 0
    bounds: Sequence[float] | None = None
    # From what.
    selection: Selection = field(default_factory=Selection)
    features: str | Iterable[str] | None = None
    neighbours: int = NEIGHBOURS
    # How.
    preset: Preset | None = None
    classifier: Classifiers | None = None
    resample: Resampling | Sampler | None = None
    caution: float | None = None
    max_rows: int | None = MAX_ROWS
    seed: int = 0

    def __post_init__(self) -> None:
        Target.named(self.target, self.bounds)
        if self.preset not in (None, "paper"):
            raise InputError(f"preset must be 'paper' or None, not {self.preset!r}.")
        if not listed(self.lead) or not set(listed(self.lead)) <= set(range(LONGEST_LEAD + 1)):
            raise InputError(f"lead is whole hours from 0 to {LONGEST_LEAD}, not {self.lead!r}.")
        if 0 in self.leads and len(self.leads) > 1:
            raise InputError(
                "Lead 0 uses other features than a forecast does: train it separately."
            )
        if isinstance(self.resample, str):
            check_choice("resample", self.resample, Resampling)
        if self.caution is not None and (self.target == "fog" or not 0 <= self.caution <= 2):
            raise InputError("caution is from 0 to 2, for the targets 'visibility' and 'weather'.")

    @property
    def predictand(self) -> Target:
        return Target.named(self.target, self.bounds)

    @property
    def leads(self) -> list[int]:
        return sorted(map(int, set(listed(self.lead))))

    @property
    def follows_paper(self) -> bool:
        return self.preset == "paper"

    @property
    def follows_mapping_paper(self) -> bool:
        return self.follows_paper and self.target == "fog"

    @property
    def correction(self) -> CorrectionMethod:
        return "threshold" if self.follows_mapping_paper else "expected"

    @property
    def resampling(self) -> Resampling | Sampler:
        if self.resample is not None:
            return self.resample
        return "smote" if self.follows_mapping_paper else "none"

    @property
    def learns_from_mist(self) -> bool:
        """Whether near misses count as partly fog. Only fogmap's own recipe does that."""
        is_own = self.classifier is None or by_name(self.classifier) == {"lightgbm": "lightgbm"}
        as_it_comes = not self.follows_paper and self.resampling == "none"
        return is_own and as_it_comes and self.target == "fog"

    @property
    def tells_places(self) -> bool:
        """Whether it has a place model, if the weather is a cube."""
        return self.target == "fog" and not self.follows_paper and self.leads == [0]

    @property
    def test_share(self) -> float | None:
        """The last part of the record, where a paper holds that out."""
        return PAPER_TEST_SHARES.get(self.target) if self.follows_paper else None

    @property
    def in_words(self) -> str:
        """How the classifiers are trained, for a model's methods."""
        sentences = []
        if self.learns_from_mist:
            sentences.append("In training, mist counted as partly fog.")
        if self.resampling == "smote":
            sentences.append("Rare classes were oversampled with SMOTE (Chawla et al. 2002).")
        elif self.resampling != "none":
            sentences.append(f"Training was balanced by {_name_of(self.resampling)}.")
        if self.max_rows:
            sentences.append(f"At most about {self.max_rows:,} of the hours were used to train.")
        sentences.append("Corrections were fitted to the scores of hours that were held out.")
        return " ".join(sentences)

    def inputs(
        self,
        ds: xr.Dataset,
        obs: xr.Dataset | None,
        dem: Terrain | None,
        counts: xr.Dataset | None = None,
    ) -> StationInputs:
        inputs = StationInputs.checked(
            ds,
            obs,
            dem,
            self.selection,
            Downscaling(self.neighbours),
            counts=counts,
            tells_places=self.tells_places,
        )
        if not is_cube(inputs.weather) and self.neighbours != NEIGHBOURS:
            refuse_unused(NOT_DOWNSCALED, neighbours=self.neighbours)
        return inputs

    def feature_set(self, inputs: StationInputs) -> FeatureSet:
        variables = inputs.weather.data_vars
        on_cube = is_cube(inputs.weather)
        lead = self.leads[0]
        if self.features is None:
            feature_set = default_features(
                self.target,
                lead,
                variables,
                paper=self.follows_paper,
                has_positions=on_cube or bool(as_places(inputs.obs).has_position.all()),
            )
        else:
            feature_set = FeatureSet.named(dict.fromkeys(listed(self.features)), variables)
            check_features(feature_set, self.target, lead)
        return feature_set.for_a_model(on_cube=on_cube, forecasts=lead > 0)

    def station_hours(
        self,
        ds: xr.Dataset,
        obs: xr.Dataset | None,
        dem: Terrain | None,
        counts: xr.Dataset | None = None,
    ) -> Iterator[StationHours]:
        """What to learn from, for each lead time."""
        inputs = self.inputs(ds, obs, dem, counts)
        when_lacking: WhenLacking = "drop" if self.features is None else "refuse"
        feature_set = self.feature_set(inputs)
        return collocate(inputs, self.predictand, feature_set, self.leads, when_lacking)

    def estimators(self, cases: int) -> dict[str, BaseEstimator]:
        """Unfitted, for data with so many `cases` outside the commonest class."""
        default = PAPER_CLASSIFIERS[self.target] if self.follows_paper else "lightgbm"
        return {
            name: unfitted(each, cases, paper=self.follows_mapping_paper, seed=self.seed)
            for name, each in by_name(
                default if self.classifier is None else self.classifier
            ).items()
        }


def _name_of(resampling: Resampling | Sampler) -> str:
    return f"'{resampling}'" if isinstance(resampling, str) else type(resampling).__name__
