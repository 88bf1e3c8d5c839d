"""The stations whose observed counts are blended into a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.apply.run import ModelRun
from fogmap.calendar.days import in_whole_days, local_days
from fogmap.calendar.periods import year_of
from fogmap.checks.counts import check_same_fog, usable_counts
from fogmap.correct.blending import Blending
from fogmap.count.counter import COUNT, FogCounter
from fogmap.count.observed import TOO_FEW_REPORTS
from fogmap.count.schedule import Schedule
from fogmap.count.sparse_reports import fog_days_of, is_mostly_sparse
from fogmap.engine.graph import run_job
from fogmap.engine.job import Span
from fogmap.engine.layout import Layout, lay_out
from fogmap.errors import InputError, TooLittleData, warn
from fogmap.geo.grid import Grid
from fogmap.geo.places import Places
from fogmap.geo.points import as_places, as_points, points_of, station_list
from fogmap.place.homogenise import Adjusted, homogenised, in_line
from fogmap.place.networks import factors_in_words, network_factors
from fogmap.place.place_model import SiteCounts
from fogmap.place.tally import HOURLY, SPARSE, Tally
from fogmap.read.weather import is_cube
from fogmap.threads import limited

CHANGED = 0.2  # A known network is brought into line anew if it is off by this share.


@dataclass(frozen=True)
class StationCounts:
    layout: Layout  # It brings the weather to the sites.
    sites: Places
    observed: np.ndarray  # (period, site)
    # With a place model, only each period's anomalies are left to blend in.
    method: SiteCounts | Blending
    notes: tuple[str, ...]  # How the counts were adjusted, in whole sentences.

    @classmethod
    def of(
        cls, run: ModelRun, counts: xr.Dataset | None, schedule: Schedule, min_coverage: float
    ) -> Self:
        """From the run's stations, and `counts`. At least one of the two must be there."""
        if not is_cube(run.weather):
            raise InputError("stations= and counts= are blended into a map, and need a cube.")
        tallies = [] if run.obs is None else [_of_reports(run, run.obs, schedule.day_offset)]
        tallies += [] if counts is None else [_of_counts(run, counts)]
        stations, of_networks = _in_line(Tally.joined(tallies), run)
        if not stations.has_counts.any():
            raise TooLittleData("None of the stations can be blended in: map without stations=.")
        sites = stations[stations.has_counts].by_site()
        tally, of_jumps = homogenised(sites, _years_learnt(run, schedule), schedule.periods)

        observed = tally.totals(schedule.periods, min_coverage)
        observed[~schedule.countable] = np.nan
        if np.isnan(observed).all():
            warn("The stations have no complete period in common with the map, so none is blended.")
        else:
            has_counts = np.isfinite(observed).any(axis=0)
            tally, observed = tally[has_counts], observed[:, has_counts]
        place_model = run.model.place_model
        layout = lay_out(
            run.weather,
            run.feature_set.variables,
            surface=run.surface,
            points=points_of(tally.places),
            downscaling=run.model.downscaling,
            describer=run.model.describer,
            traits=run.traits,
        )
        (lead,) = run.model.leads
        method: SiteCounts | Blending = run.model.blending
        if place_model:
            method = place_model.site_counts(tally.places, schedule.periods, observed)
        return cls(layout.delayed(lead), tally.places, observed, method, (*of_networks, *of_jumps))

    @property
    def periods_blended(self) -> np.ndarray:
        return np.isfinite(self.observed).any(axis=1)

    def blends(self, counter: FogCounter, spans: Sequence[Span]) -> da.Array:
        """A `Blend` for each period, from the model's own fog days at the sites. Lazy."""
        predicted = run_job(counter.of_days_alone(), self.layout, spans, "stations")[COUNT]
        return da.map_blocks(
            partial(_solved, self.method, self.sites, self.observed),
            da.arange(len(spans), chunks=1)[:, None],
            predicted.rechunk({1: -1}),
            drop_axis=1,
            meta=np.empty(0, object),
        )


def _of_reports(run: ModelRun, obs: xr.Dataset, day_offset: float) -> Tally:
    """The stations that cannot be blended in are named."""
    days = local_days(obs.time.values, day_offset)
    fog = in_whole_days(run.model.definition(obs), days, day_offset)
    daily = fog_days_of(fog, days)
    points = as_points(obs, run.surface)
    inside = Grid.of_cube(run.weather).covers(points.longitude.values, points.latitude.values)
    rare = np.isnan(daily).all(axis=0)
    set_aside = np.isnan(fog).all(axis=0)  # The checks have named these.
    for left_out, reason in (
        (~inside, "Outside the cube or with no position, and so not blended"),
        (inside & rare & ~set_aside, TOO_FEW_REPORTS),
    ):
        if left_out.any():
            warn(f"{reason}: {station_list(points, left_out)}.")
    network = np.where(is_mostly_sparse(fog, daily), SPARSE, HOURLY).astype(object)
    places = as_places(points, run.traits)
    return Tally.of_days(points.station.values, places, network, days, daily)[inside]


def _of_counts(run: ModelRun, counts: xr.Dataset) -> Tally:
    counts, _ = usable_counts(counts, run.surface, run.weather)
    check_same_fog(counts, run.model.definition.visibility)
    return Tally.of_counts(counts, as_places(as_points(counts, run.surface), run.traits))


def _in_line(stations: Tally, run: ModelRun) -> Adjusted:
    """A network that the model knows keeps its factor. Any other is held against those."""
    known = run.model.place_model.network_factors if run.model.place_model else {}
    as_learnt = stations.scaled(known)
    new = network_factors(as_learnt, in_line=known)
    if HOURLY in stations.network:
        # Counts may have been revised since training, or be another network's under the same name.
        again = network_factors(as_learnt.scaled(new))
        new |= {
            name: again[name] for name in again.keys() & known if abs(again[name] - 1) > CHANGED
        }
    for note in factors_in_words(new):
        warn(note)
    factors = {name: known.get(name, 1.0) * new.get(name, 1.0) for name in (*known, *new)}
    return in_line(stations, factors)


def _years_learnt(run: ModelRun, schedule: Schedule) -> range:
    """Those in which the model learnt its stations' levels, from which departures are taken."""
    ends = run.model.period or (schedule.days[0], schedule.days[-1])
    first, last = year_of(np.array(ends, "M8[D]"))
    return range(first, last + 1)


def _solved(
    method: SiteCounts | Blending,
    sites: Places,
    observed: np.ndarray,
    period: np.ndarray,
    predicted: np.ndarray,
) -> np.ndarray:
    """From chunks (1, 1) and (1, site) to a chunk of one object."""
    number = period.item()
    if isinstance(method, Blending):
        return np.array([method.solve(sites, observed[number], predicted[0])], object)
    with limited():
        return np.array([method.solve(slice(number, number + 1), predicted)], object)
