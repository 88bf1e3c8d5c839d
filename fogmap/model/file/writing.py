"""From a model to its records, and the files that they name."""

import io
from collections.abc import Mapping

import msgspec
import numpy as np
import pandas as pd

from fogmap.correct.adjustments import Adjustment, PlaceShift, TrainingDays
from fogmap.correct.correction import Correction
from fogmap.correct.curve import LogisticCurve
from fogmap.downscaling.orography import Orography
from fogmap.downscaling.settings import Downscaling
from fogmap.errors import ModelError
from fogmap.model.applicability import Applicability
from fogmap.model.classifiers.convert import Classifier
from fogmap.model.classifiers.linear import Linear
from fogmap.model.classifiers.native import Native
from fogmap.model.classifiers.trees import Trees
from fogmap.model.file import estimators, limits, schema
from fogmap.model.file.places import place_record
from fogmap.model.member import Member
from fogmap.model.model import Model
from fogmap.model.predictor import Predictor
from fogmap.model.skill import Skill
from fogmap.model.source import Source


class Writer:
    """Gathers the arrays and estimators in `files`, as it makes the records that name them."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def document(self, model: Model) -> dict[str, object]:
        """The model as plain data for JSON."""
        plain = msgspec.to_builtins(self._model(model), enc_hook=lambda number: number.item())
        # What could not be loaded is refused now, and equal numbers come out as the same text.
        return msgspec.to_builtins(msgspec.convert(plain, schema.ModelRecord))

    def estimator(self, native: Native) -> schema.EstimatorRecord:
        content, versions = estimators.dump(native.estimator)
        return schema.EstimatorRecord(
            file=self.add_file(content, "skops"),
            versions=versions,
            columns=None if native.names is None else list(native.names),
        )

    def add_file(self, content: bytes, suffix: str) -> str:
        name = f"{len(self.files)}.{suffix}"
        self.files[name] = content
        return name

    def _array(self, values: np.ndarray) -> str:
        buffer = io.BytesIO()
        np.save(buffer, values, allow_pickle=False)
        return self.add_file(buffer.getvalue(), "npy")

    def _model(self, model: Model) -> schema.ModelRecord:
        return schema.ModelRecord(
            features=list(model.features),
            target=schema.TargetRecord(
                name=model.target.name,
                categories=list(model.target.categories),
                foggy=list(model.target.foggy),
                bounds=list(model.target.bounds),
            ),
            predictors=[self._predictor(each, model.boosters) for each in model.predictors],
            has_lead_dimension=model.has_lead_dimension,
            downscaling=self._downscaling(model.downscaling) if model.downscaling else None,
            place_model=place_record(model.place_model, self._array) if model.place_model else None,
            definition=schema.DefinitionRecord(
                visibility=model.definition.visibility,
                min_humidity=model.definition.min_humidity,
                max_rain=model.definition.max_rain,
                screen_snow=bool(model.definition.screen_snow),
            ),
            day_offset=model.day_offset,
            seasons=None if model.seasons is None else list(model.seasons),
            blending=schema.BlendingRecord(
                regional=model.blending.regional,
                local=model.blending.local,
                range_km=model.blending.range_km,
                contrast=model.blending.contrast,
            ),
            intervals={key: list(map(list, each.rows)) for key, each in model.intervals.items()},
            swings={
                key: schema.SwingRecord(share=swing.share, error=swing.error, scatter=swing.scatter)
                for key, each in model.intervals.items()
                if (swing := each.swing)
            },
            ladder=limits.ladder_record(model.ladder) if model.ladder else None,
            interval_scales=limits.scales_record(model.interval_scales)
            if model.interval_scales
            else None,
            applicability=self._applicability(model.applicability) if model.applicability else None,
            source=self._source(model.source) if model.source else None,
            stations=None if model.stations is None else _table(model.stations),
            count_stations=model.count_stations,
            period=model.period,
            notes=list(model.notes),
            training=model.training,
            provenance=schema.ProvenanceRecord(
                history=list(model.provenance.history),
                inputs=list(model.provenance.inputs),
                credits=list(model.provenance.credits),
            ),
            skill=_skill(model.skill) if model.skill else None,
            importance=None if model.importance is None else _table(model.importance),
        )

    def _predictor(
        self, predictor: Predictor, boosters: Mapping[tuple[int, str], str]
    ) -> schema.PredictorRecord:
        return schema.PredictorRecord(
            lead=predictor.lead,
            members=[
                self._member(member, boosters.get((predictor.lead, member.name)))
                for member in predictor.members
            ],
            needs_all_of=list(predictor.needs.all_of),
            needs_any_of=list(predictor.needs.any_of),
            needs_every_variable=predictor.needs.every_variable,
            class_weights=list(predictor.class_choice.weights),
            chooses_median=predictor.class_choice.median,
        )

    def _member(self, member: Member, booster: str | None) -> schema.MemberRecord:
        return schema.MemberRecord(
            name=str(member.name),
            classifier=self._classifier(member.classifier),
            classes=list(member.classes),
            correction=self._correction(member.correction),
            fill_values=list(member.fill_values),
            sharpness=member.sharpness,
            rescaling=_curve(member.rescaling),
            lightgbm_text=booster,
        )

    def _classifier(
        self, classifier: Classifier
    ) -> schema.TreesRecord | schema.LinearRecord | schema.EstimatorRecord:
        if isinstance(classifier, Trees):
            return self._trees(classifier)
        if isinstance(classifier, Linear):
            return self._linear(classifier)
        return self.estimator(classifier)

    def _trees(self, trees: Trees) -> schema.TreesRecord:
        forests = [
            schema.ForestRecord(
                nodes=self._array(forest.nodes),
                roots=self._array(forest.roots),
                step=forest.step,
                intercept=forest.intercept,
            )
            for forest in trees.forests
        ]
        return schema.TreesRecord(
            forests=forests, log_odds=trees.log_odds, feature_count=trees.n_features
        )

    def _linear(self, linear: Linear) -> schema.LinearRecord:
        return schema.LinearRecord(
            mean=self._array(linear.mean),
            scale=self._array(linear.scale),
            coefficients=self._array(linear.coefficients),
            intercepts=self._array(linear.intercepts),
            thresholds=None if linear.thresholds is None else self._array(linear.thresholds),
        )

    def _correction(self, correction: Correction) -> schema.CorrectionRecord:
        return schema.CorrectionRecord(
            method=correction.method,
            adjustments=[self._adjustment(each) for each in correction.adjustments],
            threshold=correction.threshold,
            hourly=_curve(correction.hourly) if correction.hourly else None,
            daily=_curve(correction.daily) if correction.daily else None,
        )

    def _adjustment(
        self, adjustment: Adjustment
    ) -> schema.TrainingDaysRecord | schema.PlaceShiftRecord:
        if isinstance(adjustment, PlaceShift):
            return schema.PlaceShiftRecord(day_offset=adjustment.day_offset, scale=adjustment.scale)
        if isinstance(adjustment, TrainingDays):
            edges = self._array(adjustment.edges)
            return schema.TrainingDaysRecord(edges=edges, curve=_curve(adjustment.curve))
        raise ModelError(f"The model file has no record for a {type(adjustment).__name__}.")

    def _downscaling(self, downscaling: Downscaling) -> schema.DownscalingRecord:
        variograms = {
            name: schema.VariogramRecord(
                model=each.model, range_km=each.range_km, sill=each.sill, nugget=each.nugget
            )
            for name, each in downscaling.variograms.items()
        }
        return schema.DownscalingRecord(
            neighbours=downscaling.neighbours,
            variograms=variograms,
            orography=self._orography(downscaling.orography) if downscaling.orography else None,
            ignores_height=downscaling.ignores_height,
        )

    def _orography(self, orography: Orography) -> schema.OrographyRecord:
        return schema.OrographyRecord(
            crs=orography.grid.crs_text,
            x=self._array(orography.grid.x),
            y=self._array(orography.grid.y),
            steps=orography.grid.steps,
            height=self._array(orography.height),
            surveyed=self._array(orography.surveyed),
        )

    def _applicability(self, applicability: Applicability) -> schema.ApplicabilityRecord:
        return schema.ApplicabilityRecord(
            traits=list(applicability.traits),
            features=list(applicability.columns),
            scale=self._array(applicability.scale),
            station_months=self._array(applicability.station_months),
            limit=applicability.limit,
        )

    def _source(self, source: Source) -> schema.SourceRecord:
        sample = None
        if source.sample:
            sample = schema.SampleRecord(
                variables=list(source.sample.variables),
                hours=self._array(source.sample.hours),
                longitude=self._array(source.sample.longitude),
                latitude=self._array(source.sample.latitude),
                values=self._array(source.sample.values),
            )
        return schema.SourceRecord(name=source.name, spacing=source.spacing, sample=sample)


def _curve(curve: LogisticCurve) -> schema.CurveRecord:
    return schema.CurveRecord(slope=curve.slope, intercept=curve.intercept)


def _table(frame: pd.DataFrame) -> schema.Table:
    return frame.to_dict("list")


def _skill(skill: Skill) -> schema.SkillRecord:
    return schema.SkillRecord(
        target=skill.target,
        held_out=skill.held_out,
        hindcast=skill.hindcast,
        overall=_table(skill.overall),
        by_station=_table(skill.by_station),
        by_season=_table(skill.by_season),
        counts=_table(skill.counts),
        reliability=_table(skill.reliability),
        confusion=_table(skill.confusion),
    )
