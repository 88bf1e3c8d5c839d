"""Digests of all that a map depends on, so that a changed input is never mixed into an old map."""

import hashlib
from dataclasses import astuple, replace
from functools import cached_property
from importlib.metadata import version
from typing import TypedDict

import dask.array as da
import joblib
import numpy as np

from fogmap import progress
from fogmap.count.plan import MapPlan
from fogmap.geo.grid import Grid
from fogmap.geo.surface import TraitStack
from fogmap.model.classifiers.native import Native
from fogmap.model.file import schema
from fogmap.model.file.writing import Writer
from fogmap.model.model import Model
from fogmap.provenance import Provenance

# Raise this with every change that alters a map's values for the same input, or these digests.
# Work from before the number was recorded is of method 1.
METHOD = 5


class PeriodRecord(TypedDict):
    """What a period reads: its own hours and those either side, and the stations' counts."""

    first_hour: str
    last_hour: str
    opens_the_weather: bool
    weather: str
    stations: str


class MapRecord(TypedDict):
    fogmap: str
    method: int  # It may change while the package's version does not.
    settings: str
    periods: dict[str, PeriodRecord]  # By their first day.


def digest(*parts: object) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return total.hexdigest()[:24]


class Fingerprints:
    """They go by the weather's values, hour by hour, and not by its files' names or dates."""

    def __init__(self, plan: MapPlan) -> None:
        self._plan = plan
        weather = plan.layout.weather
        self._time = weather.time.values.astype("M8[h]")
        shape = Grid.of_cube(weather).shape
        odd_weights = np.random.default_rng(0).integers(2**63, size=shape, dtype=np.uint64) | 1
        lazy = [_hourly_checksums(weather[name].data, odd_weights) for name in weather]
        self._checksums = np.stack(progress.compute(*lazy, label="Checking the input"), axis=1)

    @cached_property
    def record(self) -> MapRecord:
        schedule = self._plan.schedule
        periods = {
            str(schedule.periods.starts[period]): self._of_period(period)
            for period in np.flatnonzero(schedule.countable).tolist()
        }
        return MapRecord(
            fogmap=version("fogmap"), method=METHOD, settings=self._of_settings(), periods=periods
        )

    def name_of_period(self, start: str) -> str:
        """A name for its pieces, made from all that goes into them."""
        shared = self.record | {"periods": None}
        return digest(shared, start, self.record["periods"][start])

    def change_since(self, old: MapRecord) -> str | None:
        """Why work done for `old` must not become part of this map. More hours are no reason."""
        new = self.record
        if not old:
            return "there is no record of what went into it"
        if _maker(old) != _maker(new):
            return (
                f"it was made by another version of fogmap ({_maker(old)}), whose results must not "
                f"be mixed with this one's ({_maker(new)})"
            )
        if old["settings"] != new["settings"]:
            return "the model, terrain, grid or options have changed"
        for start, was in old["periods"].items():
            if start not in new["periods"]:
                return f"this input lacks its period from {start}"
            weather = self._of_weather(
                was["first_hour"], was["last_hour"], was["opens_the_weather"]
            )
            if weather != was["weather"]:
                return f"the weather has changed for the period from {start}"
            if was["stations"] not in ("", new["periods"][start]["stations"]):
                return f"the stations have changed for the period from {start}"
        return None

    def _of_settings(self) -> str:
        """The model, the options, the surface and the grids: what all periods share."""
        plan, counter = self._plan, self._plan.counter
        cube_grid = Grid.of_cube(plan.layout.weather)
        surface = plan.run.surface
        assert surface is not None
        return digest(
            _of_model(replace(plan.run.model, downscaling=plan.layout.downscaling)),
            [(feature.name, feature.inputs) for feature in counter.feature_set],
            plan.schedule.periods.by,
            plan.correction,
            plan.stations is not None,
            (counter.day_offset, float(counter.min_coverage), bool(counter.gives_members)),
            counter.clock_hours and astuple(counter.clock_hours),
            astuple(plan.limits),
            cube_grid.x,
            cube_grid.y,
            # The same CRS has many texts.
            surface.grid.crs.to_epsg() or surface.grid.crs_text,
            surface.grid.x,
            surface.grid.y,
            # NaN has many patterns of bits.
            digest(np.nan_to_num(surface.elevation, nan=-1e9)),
            _of_traits(plan.layout.traits),
        )

    def _of_period(self, period: int) -> PeriodRecord:
        rows = self._rows(*self._plan.schedule.spans[period].time[[0, -1]])
        first = str(self._time[rows.start])
        last = str(self._time[rows.stop - 1])
        opens_the_weather = bool(rows.start == 0)
        return PeriodRecord(
            first_hour=first,
            last_hour=last,
            opens_the_weather=opens_the_weather,
            weather=self._of_weather(first, last, opens_the_weather),
            stations=self._of_stations(period),
        )

    def _of_weather(self, first: str, last: str, opens_the_weather: bool) -> str:
        # A running total has no amount in the first hour of a record, and gains one when earlier
        # files are added. That is more data, not other data, so such an hour is left out.
        start = np.datetime64(first) + (1 if opens_the_weather else 0)
        rows = self._rows(start, np.datetime64(last))
        return digest(self._time[rows].astype(int), self._checksums[rows])

    def _of_stations(self, period: int) -> str:
        stations = self._plan.stations
        if stations is None or not stations.periods_blended[period]:
            return ""
        used = np.isfinite(stations.observed[period])
        return digest(stations.observed[period][used], stations.sites[used].positions_and_heights)

    def _rows(self, first: np.datetime64, last: np.datetime64) -> slice:
        return slice(self._time.searchsorted(first), self._time.searchsorted(last, "right"))


def _maker(record: MapRecord) -> str:
    # Method 1 recorded neither, and had only the one version.
    return f"{record.get('fogmap', '0.1.0')}, method {record.get('method', 1)}"


class _ModelDigester(Writer):
    """An estimator's saved bytes differ from one saving to the next, and some cannot be saved."""

    def estimator(self, native: Native) -> schema.EstimatorRecord:
        file = self.add_file(joblib.hash(native.estimator).encode(), "skops")
        return schema.EstimatorRecord(file=file, versions={}, columns=None)


def _of_model(model: Model) -> str:
    """By way of the model file's records, which outlast changes to the code."""
    what_predicts = replace(
        model,
        stations=None,
        notes=(),
        training="",
        provenance=Provenance(),
        skill=None,
        importance=None,
        boosters={},
    )
    writer = _ModelDigester()
    return digest(writer.document(what_predicts), writer.files)


def _of_traits(traits: TraitStack | None) -> str:
    """By each block's rounded sums, since a trait's last digits may differ between machines."""
    if traits is None:
        return ""

    def of_chunk(chunk: np.ndarray) -> np.ndarray:
        weights = np.random.default_rng(0).random(chunk.shape[1:])
        return np.tensordot(np.nan_to_num(chunk, nan=-1), weights)[:, None, None]

    lazy = traits.stacked.map_blocks(of_chunk, chunks=(len(traits.names), 1, 1), dtype=float)
    (sums,) = progress.compute(lazy, label="Checking the surface")
    return digest(traits.names, [f"{round(each, 2) + 0:.6g}" for each in sums.ravel()])


def _hourly_checksums(values: da.Array, weights: np.ndarray) -> da.Array:
    """A number for each hour. Sums of integers are the same for any chunks."""

    def of_chunk(chunk: np.ndarray, weights: np.ndarray) -> np.ndarray:
        with_one_nan = np.where(np.isnan(chunk), np.float32(np.inf), chunk).astype(np.float32)
        return np.einsum("tyx,yx->t", with_one_nan.view(np.uint32), weights)[:, None, None]

    parts = da.blockwise(
        of_chunk, "tyx", values, "tyx", da.from_array(weights, values.chunks[1:]), "yx",
        adjust_chunks={"y": 1, "x": 1}, dtype=np.uint64,
    )  # fmt: skip
    return parts.sum(axis=(1, 2), split_every=64)
