"""Format 5 of `model.json`. These records are the format: to change one is to make a new format.

They share no name with the classes that a loaded model is made of, so those can change freely.
A new format needs a step in migrations.py, and a file of its own in tests/formats.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 5

# The name of another file in the archive.
Array = Annotated[str, Meta(pattern=r"^\d+\.npy$")]
SkopsFile = Annotated[str, Meta(pattern=r"^\d+\.skops$")]
# A position in `ModelRecord.features`, or in `TargetRecord.categories`.
Position = Annotated[int, Meta(ge=0)]
# Columns by name.
Table = dict[str, list[str | bool | int | float | None]]


class Record(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class CurveRecord(Record):
    """A straight line in log-odds."""

    slope: float
    intercept: float


class ForestRecord(Record):
    """Its score is `intercept + step * (the sum of its trees' leaves)`."""

    nodes: Array  # Of test (int32), threshold (float32), yes and no (int32), as kernel.py says.
    roots: Array
    step: float
    intercept: float


class TreesRecord(Record, tag="trees"):
    forests: Annotated[list[ForestRecord], Meta(min_length=1)]
    log_odds: bool
    feature_count: int


class LinearRecord(Record, tag="linear"):
    mean: Array
    scale: Array
    coefficients: Array
    intercepts: Array
    thresholds: Array | None  # Those of an ordinal model.


class EstimatorRecord(Record, tag="estimator"):
    file: SkopsFile
    versions: dict[str, str]  # Of the libraries that wrote it.
    columns: list[str] | None


class TrainingDaysRecord(Record, tag="training days"):
    edges: Array
    curve: CurveRecord


class PlaceShiftRecord(Record, tag="place shift"):
    day_offset: float
    scale: float


class CorrectionRecord(Record):
    method: Literal["expected", "threshold", "none"]
    adjustments: list[TrainingDaysRecord | PlaceShiftRecord]
    threshold: float
    hourly: CurveRecord | None
    daily: CurveRecord | None


class MemberRecord(Record):
    name: str
    classifier: TreesRecord | LinearRecord | EstimatorRecord
    classes: list[Position]
    correction: CorrectionRecord
    fill_values: list[tuple[Position, float]]
    sharpness: float
    rescaling: CurveRecord
    lightgbm_text: str | None


class PredictorRecord(Record):
    lead: int
    members: Annotated[list[MemberRecord], Meta(min_length=1)]
    needs_all_of: list[Position]
    needs_any_of: list[Position]
    needs_every_variable: bool
    class_weights: list[float]
    chooses_median: bool


class TargetRecord(Record):
    name: str
    categories: list[str]
    foggy: list[Position]
    bounds: list[float]


class DefinitionRecord(Record):
    visibility: float
    min_humidity: float
    max_rain: float
    screen_snow: bool


class VariogramRecord(Record):
    model: Literal["exponential", "spherical", "gaussian"]
    range_km: float
    sill: float
    nugget: float


class OrographyRecord(Record):
    crs: str
    x: Array
    y: Array
    steps: tuple[float, float]
    height: Array
    surveyed: Array


class DownscalingRecord(Record):
    neighbours: int
    variograms: dict[str, VariogramRecord]
    orography: OrographyRecord | None
    ignores_height: bool


class BlendingRecord(Record):
    regional: float
    local: float
    range_km: float
    contrast: float


class SwingRecord(Record):
    share: float
    error: float
    scatter: float


class SharesRecord(Record):
    # For the log-odds of fog and, in hours, for the cosine and the sine of the solar time.
    slopes_below: list[float]
    slopes_above: list[float]
    intercepts: list[float]


class LadderRecord(Record):
    """From the model's own fog to other limits of visibility. Lists have an entry for each rung."""

    own_limit: float
    rungs: list[float]
    hours_seen: list[int]
    hourly: SharesRecord
    daily: SharesRecord | None


class IntervalScalesRecord(Record):
    limits: list[float]
    of_days: list[float]
    of_hours: list[tuple[float, float, float]]  # For windows of 1, 4 and 24 hours.


class ProvenanceRecord(Record):
    history: list[str]
    inputs: list[str]
    credits: list[str]


class TermRecord(Record):
    trait: str
    shape: Literal["straight", "tamed", "levelling", "squared"]
    unit: float
    origin: float
    freedom: float
    prior: float


class KernelRecord(Record):
    linear: float
    smooth: float
    smooth_length: float
    spatial: float
    range_km: float
    own: float


class ProcessRecord(Record):
    """A Gaussian process. Each array has a row for each of its sites."""

    kernel: KernelRecord
    fixed: Array
    linear: Array
    smooth: Array
    positions: Array
    weights: Array
    noise: Array


class TerrainRecord(Record):
    crs: str
    x: Array
    y: Array
    steps: tuple[float, float]
    height: Array


class PlaceModelRecord(Record):
    terms: list[TermRecord]
    centre: Array
    level: float
    prior_share: float
    weather_share: float
    own_level: float
    annual: ProcessRecord
    season_weights: Array
    seasonality: Array
    own_seasonality: Array
    seasonal_weather_share: float
    seasonal: ProcessRecord
    scatter: float
    unknown_variance: float
    furthest_familiar: float
    longitude: Array
    latitude: Array
    traits: dict[str, Array]
    quirks: Array
    network_factors: dict[str, float]
    anomalies: KernelRecord
    response: Array
    own_trend: Array
    own_levels: ProcessRecord
    terrain: TerrainRecord | None
    effects: Table | None


class ApplicabilityRecord(Record):
    traits: list[str]
    features: list[Position]
    scale: Array
    station_months: Array
    limit: float


class SampleRecord(Record):
    variables: list[str]
    hours: Array
    longitude: Array
    latitude: Array
    values: Array


class SourceRecord(Record):
    name: str
    spacing: float | None
    sample: SampleRecord | None


class SkillRecord(Record):
    target: str
    held_out: str
    hindcast: bool
    overall: Table
    by_station: Table
    by_season: Table
    counts: Table
    reliability: Table
    confusion: Table


class ModelRecord(Record):
    features: list[str]
    target: TargetRecord
    predictors: Annotated[list[PredictorRecord], Meta(min_length=1)]
    has_lead_dimension: bool
    downscaling: DownscalingRecord | None
    place_model: PlaceModelRecord | None
    definition: DefinitionRecord
    day_offset: float | None
    seasons: list[Literal["DJF", "MAM", "JJA", "SON"]] | None
    blending: BlendingRecord
    # For each kind of count, the lower and upper offsets for means over 1, 2, ... years.
    # With a place model, a third number is the place's share of the variance.
    intervals: dict[str, list[Annotated[list[float], Meta(min_length=2, max_length=3)]]]
    swings: dict[str, SwingRecord]
    ladder: LadderRecord | None
    interval_scales: IntervalScalesRecord | None
    applicability: ApplicabilityRecord | None
    source: SourceRecord | None
    stations: Table | None
    count_stations: int
    period: tuple[str, str] | None
    notes: list[str]
    training: str
    provenance: ProvenanceRecord
    skill: SkillRecord | None
    importance: Table | None
