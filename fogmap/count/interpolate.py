"""Maps of fog days from counts and the surface alone."""

from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version

import dask.array as da
import numpy as np
import xarray as xr
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef
from dask.typing import Key

from fogmap.apply.home import HOME_KM, km_to_nearest
from fogmap.calendar.periods import MIN_COVERAGE, By, Periods
from fogmap.checks.counts import counted_visibility, traits_lacking, usable_counts
from fogmap.checks.inputs import with_sound_heights
from fogmap.correct.intervals import interval_key
from fogmap.count.counter import APPLICABLE, COUNT, LOWER, UNCERTAINTY, UPPER
from fogmap.count.ground import with_ground
from fogmap.count.labels import count_variables, with_what_means_need
from fogmap.count.limits import Limits
from fogmap.count.observed import observed_fog_days
from fogmap.engine.graph import MOST_VALUES_IN_A_CHUNK
from fogmap.engine.job import Layers
from fogmap.engine.labels import Frame
from fogmap.errors import InputError, TooLittleData, warn
from fogmap.geo.places import Places
from fogmap.geo.points import as_places, as_points
from fogmap.geo.surface import Surface
from fogmap.model.methods import interpolation_methods, references_for
from fogmap.model.skill import NOT_KNOWN
from fogmap.options import check_choice
from fogmap.overrule import is_on
from fogmap.place.anomalies import PeriodAnomalies
from fogmap.place.homogenise import Adjusted, homogenised, in_line
from fogmap.place.interpolation import Interpolation, verdict_on
from fogmap.place.networks import factors_in_words, network_factors
from fogmap.place.tally import Tally
from fogmap.provenance import Provenance, stations_in_words, step
from fogmap.read.counts import is_counts
from fogmap.read.points import PointsOrFile, read_points
from fogmap.surface.dataset import Terrain, as_surface, with_traits
from fogmap.threads import limited

LEAST_SITES = 3
SAMPLE_CELLS = 10_000
MOST_CELLS_A_SIDE = 256
# The attributes in which counts from reports say what they are counts of.
MEANING = ("fog_", "clock", "day_offset")


def interpolate(
    counts: xr.Dataset, dem: Terrain, at: PointsOrFile | None = None, by: By = "season"
) -> xr.Dataset:
    """Each period's fog days from counts and the surface alone, with no reanalysis. Lazy.

    The maps are laid out like those of `fog_days`, with their intervals and `applicable`. A period
    that no station counted is NaN. A record that jumps against its neighbours' is first brought to
    its latest level, and the attributes `methods` and `history` say so.

    Parameters
    ----------
    counts
        As `read_counts` gives them, or stations from `read_stations`.
    dem
        A surface from `open_surface`, or plain terrain. It should reach all the stations.
    at
        Points, in place of the surface's grid.
    by
        "season", "month" or "year".
    """
    check_choice("by", by, By)
    if dem is None:
        raise InputError("Interpolation needs terrain, from open_surface or open_dem.")
    given = counts
    if not is_counts(counts):
        counts = _of_reports(counts)
    surface = with_traits(as_surface(dem))
    counts, _ = usable_counts(counts, surface)
    _check_are_near(counts, surface)
    sites, adjustments = _sites(counts, surface)
    provenance = reduce(Provenance.then, adjustments, Provenance())
    provenance = provenance.then(step("interpolate", by=by), counts=given, terrain=dem)

    observed_months = sites.months[sites.days.any(axis=1)]
    days = np.arange(observed_months[0], observed_months[-1] + 1, dtype="M8[D]")
    periods = Periods.counted_in(days, by, MIN_COVERAGE)
    observed = sites.totals(periods)
    is_counted = np.array(np.isfinite(observed).any(axis=1))
    if not is_counted.any():
        raise TooLittleData(f"No station has counted a whole {by}. Try a shorter period for by.")
    with limited():
        interpolation = Interpolation.fit(
            sites, surface.trait_names, by=dict.fromkeys([by, "year"])
        )
        anomalies = interpolation.anomalies(sites.places, periods, observed)
        verdict = verdict_on(sites, interpolation)

    counter = _Counter(interpolation, anomalies, periods, is_counted)
    if at is None:
        frame, stacked = Frame.of_grid(surface.grid), counter.on_surface(surface)
        places = _some_cells(surface)
    else:
        points = read_points(at)
        if is_on("station_heights"):
            points, notes = with_sound_heights(points, surface, None)
            for note in notes:
                warn(note)
        places = as_places(points, surface)
        frame = Frame.of_points(as_points(points, surface))
        stacked = da.from_array(counter.at_places(places, surface.describes(places)), chunks=-1)
    if (km := km_to_nearest(sites.places, places)) > HOME_KM:
        verdict = f"The skill here {NOT_KNOWN}: the stations are some {km:,.0f} km away."

    visibility = counted_visibility(counts)
    source = counts.attrs.get("source", "counted fog days")
    methods = interpolation_methods(interpolation.model)
    layers = Layers(counter.layers, stacked)
    maps = frame.dataset(
        count_variables("fog_days", Limits((visibility,)), periods, layers), periods.axes
    )
    maps = with_ground(maps, surface)
    maps.attrs |= {
        "title": f"Fog days under {visibility:g} m by {by}",
        "source": f"fogmap {version('fogmap')}, from {source}",
        "model": f"place model of the counts of {len(sites):,} sites, with no weather",
        "skill": verdict,
        "period": f"{days[0]} to {days[-1]}",
        "by": by,
        "correction": "expected",
        "fog_definition": f"Fog as the stations counted it, taken to be under {visibility:g} m.",
        "fog_visibility": visibility,
        "clock": "Days are those of the stations' counts.",
        **provenance.attrs,
        "stations": stations_in_words(as_points(counts).to_dataframe().reset_index()),
        "methods": " ".join([*adjustments, methods, verdict]),
        "references": "\n".join(references_for(methods)),
    }
    maps.attrs |= {key: value for key, value in counts.attrs.items() if key.startswith(MEANING)}
    return with_what_means_need(maps, periods, is_counted, is_counted, interpolation.intervals)


def _of_reports(obs: xr.Dataset) -> xr.Dataset:
    if "station" not in obs.coords:
        raise InputError("Expected counts from read_counts, or stations from read_stations.")
    counts = observed_fog_days(obs, "month")
    source = {"source": obs.attrs["source"]} if "source" in obs.attrs else {}
    # The reports have had their own checks, and their zeros are real.
    return counts.assign_attrs(source, set_aside="")


def _check_are_near(counts: xr.Dataset, surface: Surface) -> None:
    stations, cells = as_places(counts), _some_cells(surface)
    if not surface.describes(stations).any() and (km := km_to_nearest(stations, cells)) > HOME_KM:
        raise InputError(
            f"No station lies on the terrain: they are some {km:,.0f} km away. Their longitudes "
            "and latitudes may be swapped."
        )


def _some_cells(surface: Surface) -> Places:
    cells = surface.thinned(surface.stride_for(SAMPLE_CELLS)).places()
    return cells[np.isfinite(cells.elevation)]


def _sites(counts: xr.Dataset, surface: Surface) -> Adjusted:
    stations = Tally.of_counts(counts, as_places(counts, surface))
    traits_lacking(stations.ids, stations.places, surface)
    stations, of_jumps = homogenised(stations)
    factors = network_factors(stations)
    for note in factors_in_words(factors):
        warn(note)
    stations, of_networks = in_line(stations, factors)
    sites = stations[stations.has_counts].by_site()
    if len(sites) < LEAST_SITES:
        raise TooLittleData(
            f"Interpolation needs counts at {LEAST_SITES} sites or more, but has {len(sites)}."
        )
    return Adjusted(sites, (*of_jumps, *of_networks))


@dataclass(frozen=True)
class _Counter:
    interpolation: Interpolation
    anomalies: PeriodAnomalies
    periods: Periods
    is_counted: np.ndarray  # For each period.

    @property
    def layers(self) -> tuple[str, ...]:
        has_intervals = self.periods.by in self.interpolation.intervals
        return (COUNT, APPLICABLE, *((LOWER, UPPER, UNCERTAINTY) if has_intervals else ()))

    def on_surface(self, surface: Surface) -> da.Array:
        """(layer, period, row, column)"""
        assert surface.traits is not None
        sizes = len(self.layers), len(self.is_counted)
        side = min(int(np.sqrt(MOST_VALUES_IN_A_CHUNK / np.prod(sizes))), MOST_CELLS_A_SIDE)
        traits = surface.traits.stacked.rechunk((-1, side, side))
        name = f"interpolate-{tokenize(self, surface.grid, surface.elevation, traits)}"
        graph: dict[Key, DataNode | Task] = {f"counter-{name}": DataNode(f"counter-{name}", self)}
        for row, column in np.ndindex(*traits.numblocks[1:]):
            cells = surface[row * side : (row + 1) * side, column * side : (column + 1) * side]
            chunk = TaskRef((traits.name, 0, row, column))
            key = (name, 0, 0, row, column)
            arguments = TaskRef(f"counter-{name}"), cells, surface.traits.names, chunk
            graph[key] = Task(key, _Counter.at_cells, *arguments)
        whole = HighLevelGraph.from_collections(name, graph, [traits])  # type: ignore[arg-type]
        chunks = (*((size,) for size in sizes), *traits.chunks[1:])
        return da.Array(whole, name, chunks, meta=np.empty((0,) * 4, np.float32))

    def at_cells(self, cells: Surface, names: tuple[str, ...], traits: np.ndarray) -> np.ndarray:
        by_name = dict(zip(names, traits.reshape(len(names), -1), strict=True))
        places = cells.places().with_traits(by_name)
        layers = self.at_places(places, np.isfinite(places.elevation))
        return layers.reshape(*layers.shape[:2], *cells.grid.shape)

    def at_places(self, places: Places, wanted: np.ndarray) -> np.ndarray:
        """(layer, period, place), and NaN where not `wanted`."""
        layers = np.full((len(self.layers), len(self.is_counted), len(places)), np.nan, np.float32)
        if wanted.any():
            with limited():
                found = self._layers_at(places[wanted])
            for layer, name in zip(layers, self.layers, strict=True):
                layer[:, wanted] = found[name]
        layers[:, ~self.is_counted] = np.nan
        return layers

    def _layers_at(self, places: Places) -> dict[str, np.ndarray]:
        model, intervals = self.interpolation.model, self.interpolation.intervals
        days = self.periods.lengths[:, None]
        count = self.anomalies(self.interpolation.usual(places, self.periods), places, days)
        layers = {COUNT: count.astype(np.float32), APPLICABLE: model.is_familiar(places)}
        if LOWER in self.layers:
            blended = intervals[interval_key(self.periods.by, blended=True)]
            uncertainty = layers[UNCERTAINTY] = model.uncertainty(places).astype(np.float32)
            layers[LOWER], layers[UPPER] = blended.bounds(layers[COUNT], 1, days, uncertainty)
        return layers
