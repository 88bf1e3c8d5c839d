"""Plan a map: check the model, lay out the periods, and label the result."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any, Self

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.count import observed
from fogmap.count.periods import (
    MIN_COVERAGE,
    SEASONS,
    Periods,
    day_offset_of,
    hours_of,
    local_days,
    season_of,
)
from fogmap.count.tally import Tally
from fogmap.downscale.graph import Span, map_tiles
from fogmap.downscale.grid import Grid
from fogmap.downscale.ground import position
from fogmap.downscale.points import as_points
from fogmap.downscale.sites import Sites, is_cube, plan_sites
from fogmap.downscale.source import as_weather
from fogmap.errors import InputError, ModelError, TooLittleData, warn
from fogmap.features.dataset import delayed_by
from fogmap.model.adopt import adopt
from fogmap.model.blending import Blending
from fogmap.model.calibration import check_correction, daily_highest
from fogmap.model.model import Model, Source
from fogmap.options import listed


@dataclass(frozen=True)
class Count:
    """Everything about a map but its values."""

    model: Model
    sites: Sites
    periods: Periods
    spans: list[Span]  # With no hours where a period cannot be counted.
    tally: Tally
    attrs: dict[str, Any]
    station_sites: Sites | None = None
    station_counts: np.ndarray | None = None  # (period, station)

    @classmethod
    def plan(
        cls,
        ds: xr.Dataset,
        model: Any,
        dem: xr.DataArray | None = None,
        at: Any = None,
        by: str = "season",
        correction: str | None = None,
        stations: xr.Dataset | None = None,
        members: bool = False,
        min_coverage: float = MIN_COVERAGE,
        hours: Iterable[int] | None = None,
    ) -> Self:
        weather = as_weather(ds)
        model, chosen = adopt(model, weather)
        correction = check_correction(
            correction or (model.correction if hours is None else "expected")
        )
        hours = None if hours is None else _local_hours(hours)
        if hours and stations is not None:
            raise InputError("Stations can be blended into fog days, but not into fog hours.")
        _check_suited(model, weather, correction, counts_days=hours is None)
        (predictor,) = model.predictors
        offset = day_offset_of(weather, model.day_offset)
        sites = plan_sites(weather, chosen.variables, dem, at, model.downscaling, large_blocks=True)
        sites = delayed_by(sites, predictor.lead)

        days = local_days(sites.weather.time.values, offset)
        periods = Periods.counted_in(days, by, min_coverage)
        present = daily_highest(
            np.where(np.isin(hours_of(days, offset), sites.weather.time), 1.0, np.nan)
        )
        if model.seasons:
            present[~np.isin(np.array(SEASONS)[season_of(days)], model.seasons)] = np.nan
        countable = np.isfinite(periods.totals(present, days, min_coverage))
        if not countable.any():
            warn(
                f"No {by} has {min_coverage:.0%} of its days in the data and in the model's "
                "seasons, so every count is missing. Try by='month', or a lower min_coverage."
            )
        starts = hours_of(periods.edges[:1], offset)[0] + 24 * np.cumsum([0, *periods.lengths[:-1]])
        spans = [
            Span(chosen.padded(start, 24 * length)[: None if wanted else 0], np.zeros(1, int))
            for start, length, wanted in zip(starts, periods.lengths, countable, strict=True)
        ]

        # Errors were measured for the model's own correction, and hold for no other.
        errors = model.intervals if hours is None and correction == model.correction else {}
        tally = Tally(
            predictor, chosen, correction, min_coverage, offset, hours, model.applicability,
            errors.get(by), errors.get(f"{by} blended", errors.get(by)), members=members,
        )  # fmt: skip
        attrs = {
            "source": f"fogmap {version('fogmap')}, from {Source.of(weather)}",
            "model": model.description,
            "skill": model.skill.verdict if model.skill else "The model's skill is not known.",
            "period": f"{days[0]} to {days[-1]}",
            "by": by,
            "day_offset": offset,
            "correction": correction,
        }
        count = cls(model, sites, periods, spans, tally, attrs)
        return count if stations is None else count._blending(weather, stations, dem)

    def _blending(
        self, weather: xr.Dataset, stations: xr.Dataset, dem: xr.DataArray | None
    ) -> Self:
        if not is_cube(weather):
            raise InputError("stations= blends counts into a map, and needs a cube.")
        obs, offset = as_weather(stations), self.attrs["day_offset"]
        days = local_days(obs.time.values, offset)
        hourly = observed.in_whole_days(self.model.definition(obs), days, offset)
        points = as_points(obs, None)
        inside = Grid.of(weather).covers(points.longitude.values, points.latitude.values)
        rare = observed.reports_rarely(hourly)
        for left_out, reason in (
            (~inside, "Outside the cube or with no position, and so not blended"),
            (rare, observed.NOT_HOURLY),
        ):
            if left_out.any():
                warn(f"{reason}: {', '.join(map(str, obs.station.values[left_out]))}.")
        used = inside & ~rare
        if not used.any():
            raise TooLittleData("None of the stations can be blended in: map without stations=.")
        counts = self.periods.totals(daily_highest(hourly[:, used]), days, self.tally.min_coverage)
        counts[[not len(span.time) for span in self.spans]] = np.nan
        if np.isnan(counts).all():
            warn("The stations have no complete period in common with the map, so none is blended.")
        points = points.isel(station=used)
        sites = plan_sites(
            weather, self.tally.chosen.variables, dem, points, self.model.downscaling
        )
        positions = position(points.longitude.values, points.latitude.values)
        return replace(
            self,
            tally=replace(self.tally, blending=self.model.blending, station_positions=positions),
            station_sites=delayed_by(sites, self.tally.predictor.lead),
            station_counts=counts,
        )

    def values(self) -> da.Array:
        """(layer, period, *places), in the layers of `Tally`."""
        weights = None
        if self.station_sites and self.station_counts is not None:
            plain = replace(self.tally, applicability=None, members=False)
            predicted = map_tiles(self.station_sites, plain, self.spans, plain.layers, "stations")
            weights = da.map_blocks(
                partial(_solve, self.model.blending, self.tally.station_positions),
                da.from_array(self.station_counts, chunks=(1, -1)),
                predicted[0].rechunk({1: -1}),
                chunks=(1, 1 + self.station_counts.shape[1]),
                meta=np.empty((0, 0)),
            )
        return map_tiles(self.sites, self.tally, self.spans, self.tally.layers, "count", weights)

    def labelled(self, values: da.Array) -> xr.Dataset:
        tally, axes = self.tally, self.periods.axes
        name = "fog_days" if tally.hours is None else "fog_hours"
        # Not "days" or "hours": xarray and others would read those back as time spans.
        count = {"units": "1", "long_name": f"{name.replace('_', ' ')} in the {self.periods.by}"}
        layers: dict[str, tuple[int, dict]] = {name: (0, count)}
        if tally.intervals:
            for layer, side in enumerate(("lower", "upper"), 1):
                bound = {"units": "1", "long_name": f"{side} end of the 80% interval of fog days"}
                layers[f"{name}_{side}"] = (layer, bound)
        if tally.applicability:
            layers["applicable"] = (3, APPLICABLE)
        unstacked = {
            k: (self.periods.unstack(values[i]), attrs) for k, (i, attrs) in layers.items()
        }
        maps = self.sites.dataset(unstacked, **axes)
        if tally.members:
            each = da.stack([self.periods.unstack(layer) for layer in values[4:]])
            by_member = self.sites.dataset(
                {name: (each, count)}, member=list(self.model.members), **axes
            )
            maps[f"{name}_members"] = by_member[name]

        attrs = {
            "title": f"{name.replace('_', ' ').capitalize()} by {self.periods.by}",
            **self.attrs,
        }
        if tally.hours is not None:
            return maps.assign_attrs(attrs, local_hours=list(tally.hours))
        blended = np.zeros(len(self.spans), bool)
        if self.station_counts is not None:
            blended = np.isfinite(self.station_counts).any(axis=1)
        described = {"long_name": "whether observed counts were blended in"}
        # A coordinate, so that masking or clipping a map leaves it be.
        maps.coords["blended"] = (tuple(axes), self.periods.unstack(blended), described)
        if tally.intervals:
            # Means over years and annual sums need errors of their own, and see only the maps.
            kept = {
                k: v.offsets
                for k, v in self.model.intervals.items()
                if k.startswith((self.periods.by, "year"))
            }
            attrs["interval_offsets"] = json.dumps(kept)
        return maps.assign_attrs(attrs)


APPLICABLE = {
    "long_name": "whether weather and terrain resemble what the stations saw",
    "flag_values": np.array([0, 1], np.float32),
    "flag_meanings": "outside inside",
}


def _solve(blend: Blending, positions: Any, seen: np.ndarray, said: np.ndarray) -> np.ndarray:
    return blend.solve(positions, seen[0], said[0])[None]


def _local_hours(hours: Iterable[int]) -> tuple[int, ...]:
    chosen = set(listed(hours))
    if not chosen or not chosen <= set(range(24)):
        raise InputError(f"hours must be whole local hours from 0 to 23, not {hours!r}.")
    return tuple(sorted(map(int, chosen)))


def _check_suited(model: Model, weather: xr.Dataset, correction: str, counts_days: bool) -> None:
    if len(model.predictors) > 1:
        raise ModelError("Counting needs a model of one lead time, but this one has several.")
    if not model.target.foggy:
        raise ModelError(f"None of the model's classes is fog: {model.target.categories}.")
    if correction == "none":
        return
    source, remedy = Source.of(weather), "Run ds.fog.calibrate(model, obs) first."
    calibration = model.predictors[0].members[0].calibration
    if model.source is None:
        raise ModelError(f"The classifier has no threshold or calibration yet. {remedy}")
    if not source.is_like(model.source):
        raise ModelError(
            f"The model was fitted on {model.source}, so its counts on {source} would be "
            f"believable and biased. {remedy}"
        )
    if calibration.hourly is None:
        raise ModelError(f"The model's stations showed no fog to calibrate it with. {remedy}")
    if counts_days and calibration.daily is None:
        raise TooLittleData(observed.NO_HOURLY_STATION)
    if source.name != model.source.name:
        warn(
            f"The model was fitted on {model.source}, but this is {source}. If that is another "
            "source, the counts are biased until ds.fog.calibrate has been run."
        )
