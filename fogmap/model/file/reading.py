"""From the records of a model file to the model."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

from fogmap.correct.adjustments import Adjustment, PlaceShift, TrainingDays
from fogmap.correct.blending import Blending
from fogmap.correct.correction import Correction
from fogmap.correct.curve import LogisticCurve
from fogmap.correct.intervals import Intervals
from fogmap.correct.swing import Swing
from fogmap.downscaling.orography import Orography
from fogmap.downscaling.settings import Downscaling
from fogmap.downscaling.variogram import Variogram
from fogmap.errors import ModelError
from fogmap.geo.grid import Grid
from fogmap.model.applicability import Applicability
from fogmap.model.classifiers.convert import Classifier
from fogmap.model.classifiers.linear import Linear
from fogmap.model.classifiers.native import Native
from fogmap.model.classifiers.trees import Forest, Trees
from fogmap.model.cube_sample import CubeSample
from fogmap.model.definition import FogDefinition
from fogmap.model.file import estimators, limits, schema
from fogmap.model.file.places import place_model
from fogmap.model.member import Member
from fogmap.model.model import Model
from fogmap.model.prediction import ClassChoice
from fogmap.model.predictor import Needs, Predictor
from fogmap.model.skill import Skill
from fogmap.model.source import Source
from fogmap.model.targets import Target
from fogmap.provenance import Provenance


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def model(self, record: schema.ModelRecord) -> Model:
        target = Target(
            name=record.target.name,
            categories=tuple(record.target.categories),
            foggy=tuple(record.target.foggy),
            bounds=tuple(record.target.bounds),
        )
        model = Model(
            features=tuple(record.features),
            predictors=tuple(self._predictor(each, target) for each in record.predictors),
            has_lead_dimension=record.has_lead_dimension,
            downscaling=self._downscaling(record.downscaling) if record.downscaling else None,
            place_model=place_model(record.place_model, self._array)
            if record.place_model
            else None,
            definition=FogDefinition(
                visibility=record.definition.visibility,
                min_humidity=record.definition.min_humidity,
                max_rain=record.definition.max_rain,
                screen_snow=record.definition.screen_snow,
            ),
            day_offset=record.day_offset,
            seasons=None if record.seasons is None else tuple(record.seasons),
            blending=Blending(
                regional=record.blending.regional,
                local=record.blending.local,
                range_km=record.blending.range_km,
                contrast=record.blending.contrast,
            ),
            intervals={
                key: Intervals.of_rows(rows, _swing(record.swings.get(key)))
                for key, rows in record.intervals.items()
            },
            ladder=limits.ladder(record.ladder) if record.ladder else None,
            interval_scales=limits.scales(record.interval_scales)
            if record.interval_scales
            else None,
            applicability=self._applicability(record.applicability),
            source=self._source(record.source) if record.source else None,
            stations=None if record.stations is None else pd.DataFrame(record.stations),
            count_stations=record.count_stations,
            period=record.period,
            notes=tuple(record.notes),
            training=record.training,
            provenance=Provenance(
                history=tuple(record.provenance.history),
                inputs=tuple(record.provenance.inputs),
                credits=tuple(record.provenance.credits),
            ),
            skill=_skill(record.skill) if record.skill else None,
            importance=None if record.importance is None else pd.DataFrame(record.importance),
            boosters={
                (predictor.lead, member.name): member.lightgbm_text
                for predictor in record.predictors
                for member in predictor.members
                if member.lightgbm_text
            },
        )
        if not all(_agreements_on_features(model)):
            raise ModelError("It is damaged: its features are not those of its classifiers.")
        return model

    def _array(self, name: str) -> np.ndarray:
        return np.load(io.BytesIO(self._archive.read(name)), allow_pickle=False)

    def _predictor(self, record: schema.PredictorRecord, target: Target) -> Predictor:
        return Predictor(
            target=target,
            members=tuple(map(self._member, record.members)),
            needs=Needs(
                all_of=tuple(record.needs_all_of),
                any_of=tuple(record.needs_any_of),
                every_variable=record.needs_every_variable,
            ),
            lead=record.lead,
            class_choice=ClassChoice(tuple(record.class_weights), median=record.chooses_median),
        )

    def _member(self, record: schema.MemberRecord) -> Member:
        return Member(
            name=record.name,
            classifier=self._classifier(record.classifier),
            classes=tuple(record.classes),
            correction=self._correction(record.correction),
            fill_values=tuple(record.fill_values),
            sharpness=record.sharpness,
            rescaling=_curve(record.rescaling),
        )

    def _classifier(
        self, record: schema.TreesRecord | schema.LinearRecord | schema.EstimatorRecord
    ) -> Classifier:
        if isinstance(record, schema.TreesRecord):
            forests = (
                Forest(self._array(each.nodes), self._array(each.roots), each.step, each.intercept)
                for each in record.forests
            )
            return Trees(tuple(forests), record.log_odds, record.feature_count)
        if isinstance(record, schema.LinearRecord):
            return Linear(
                mean=self._array(record.mean),
                scale=self._array(record.scale),
                coefficients=self._array(record.coefficients),
                intercepts=self._array(record.intercepts),
                thresholds=self._array(record.thresholds) if record.thresholds else None,
            )
        estimator = estimators.load(self._archive.read(record.file), record.versions)
        return Native(estimator, None if record.columns is None else tuple(record.columns))

    def _correction(self, record: schema.CorrectionRecord) -> Correction:
        return Correction(
            method=record.method,
            adjustments=tuple(map(self._adjustment, record.adjustments)),
            threshold=record.threshold,
            hourly=_curve(record.hourly) if record.hourly else None,
            daily=_curve(record.daily) if record.daily else None,
        )

    def _adjustment(
        self, record: schema.TrainingDaysRecord | schema.PlaceShiftRecord
    ) -> Adjustment:
        if isinstance(record, schema.PlaceShiftRecord):
            return PlaceShift(record.day_offset, record.scale)
        return TrainingDays(self._array(record.edges), _curve(record.curve))

    def _downscaling(self, record: schema.DownscalingRecord) -> Downscaling:
        variograms = {
            name: Variogram(each.range_km, sill=each.sill, nugget=each.nugget, model=each.model)
            for name, each in record.variograms.items()
        }
        return Downscaling(
            neighbours=record.neighbours,
            variograms=variograms,
            orography=self._orography(record.orography) if record.orography else None,
            ignores_height=record.ignores_height,
        )

    def _orography(self, record: schema.OrographyRecord) -> Orography:
        grid = Grid(self._array(record.x), self._array(record.y), record.steps, record.crs)
        return Orography(grid, self._array(record.height), self._array(record.surveyed))

    def _applicability(self, record: schema.ApplicabilityRecord | None) -> Applicability | None:
        if record is None:
            return None
        return Applicability(
            traits=tuple(record.traits),
            columns=tuple(record.features),
            scale=self._array(record.scale),
            station_months=self._array(record.station_months),
            limit=record.limit,
        )

    def _source(self, record: schema.SourceRecord) -> Source:
        sample = None
        if record.sample:
            sample = CubeSample(
                variables=tuple(record.sample.variables),
                hours=self._array(record.sample.hours),
                longitude=self._array(record.sample.longitude),
                latitude=self._array(record.sample.latitude),
                values=self._array(record.sample.values),
            )
        return Source(record.name, record.spacing, sample)


def _curve(record: schema.CurveRecord) -> LogisticCurve:
    return LogisticCurve(record.slope, record.intercept)


def _swing(record: schema.SwingRecord | None) -> Swing | None:
    return Swing(record.share, record.error, record.scatter) if record else None


def _skill(record: schema.SkillRecord) -> Skill:
    return Skill(
        target=record.target,
        held_out=record.held_out,
        hindcast=record.hindcast,
        overall=pd.DataFrame(record.overall),
        by_station=pd.DataFrame(record.by_station),
        by_season=pd.DataFrame(record.by_season),
        counts=pd.DataFrame(record.counts),
        reliability=pd.DataFrame(record.reliability),
        confusion=pd.DataFrame(record.confusion),
    )


def _agreements_on_features(model: Model) -> Iterator[bool]:
    """A model names or counts its features in several places. For each, whether it agrees."""
    names = list(model.features)
    # LightGBM writes a space in a name as an underscore.
    as_lightgbm_lists_them = " ".join(name.replace(" ", "_") for name in names)
    for text in model.boosters.values():
        yield f"\nfeature_names={as_lightgbm_lists_them}\n" in text
    if model.importance is not None:
        for _, of_a_member in model.importance.groupby(["lead", "member"]).feature:
            yield of_a_member.tolist() == names
    for predictor in model.predictors:
        yield all(i < len(names) for i in predictor.needs.all_of + predictor.needs.any_of)
        for classifier in (member.classifier for member in predictor.members):
            if isinstance(classifier, Trees):
                yield classifier.n_features == len(names)
            elif isinstance(classifier, Linear):
                yield classifier.coefficients.shape[1] == len(names)
            else:
                yield classifier.names in (None, model.features)
