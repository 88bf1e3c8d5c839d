"""Maps that survive being interrupted, and that later years can be added to.

Each task saves its piece of the map beside the output, under a name made from all that went into
it. A piece that exists is therefore done and right. When all exist, they become the store.
"""

import json
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np
import xarray as xr

from fogmap import progress
from fogmap.apply.classifier import ModelLike
from fogmap.calendar.clock import Zone
from fogmap.calendar.periods import MIN_COVERAGE, By
from fogmap.correct.correction import CorrectionMethod
from fogmap.count.hours import Hours
from fogmap.count.labels import labelled
from fogmap.count.limits import Visibility
from fogmap.count.plan import MapPlan, plan_map
from fogmap.errors import InputError
from fogmap.surface.dataset import Terrain
from fogmap.write.destination import RECORD, Destination
from fogmap.write.fingerprints import Fingerprints, MapRecord
from fogmap.write.geotiff import geotiff_outputs, is_geotiff, recorded_in, to_geotiff, write_geotiff
from fogmap.write.guard import Output, check_outputs
from fogmap.write.netcdf import is_netcdf, netcdf_outputs, to_netcdf
from fogmap.write.pieces import Pieces
from fogmap.write.zarr import open_maps, store_outputs, to_zarr, write_layer_file, write_store


@dataclass(frozen=True)
class Outcome:
    computed: int  # Pieces, each a block of cells for one period.
    reused: int
    maps: xr.Dataset


def map_to(
    ds: xr.Dataset,
    path: str | PathLike,
    model: ModelLike,
    dem: Terrain,
    *,
    overwrite: bool = False,
    by: By = "season",
    correction: CorrectionMethod | None = None,
    stations: xr.Dataset | None = None,
    counts: xr.Dataset | None = None,
    members: bool = False,
    hours: Hours | None = None,
    visibility: Visibility | None = None,
    timezone: Zone | None = None,
    day_offset: float | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> Outcome:
    """Write `fog_days` with these options, or with `hours`, write `fog_hours`. It can resume.

    `path` is a Zarr store, or else ends in .tif or .nc. The same call continues an interrupted
    map, and with more years it extends a finished store. Any other change is refused, unless
    `overwrite` is set.
    """
    if dem is None:
        raise InputError("A batch map needs dem=.")
    if isinstance(hours, str) and is_geotiff(path):
        raise InputError("A GeoTIFF has no room for each hour. Write a .zarr or .nc file.")
    check_outputs(map_outputs(path), overwrite=overwrite)
    plan = plan_map(
        ds,
        model,
        dem=dem,
        by=by,
        correction=correction,
        stations=stations,
        counts=counts,
        members=members,
        hours=hours,
        visibility=visibility,
        timezone=timezone,
        day_offset=day_offset,
        min_coverage=min_coverage,
    )
    with Destination(path).held():
        return _Batch(plan, path, overwrite).run()


def map_outputs(path: str | PathLike) -> list[Output]:
    """Every path that `map_to` writes. It alone can tell whether its earlier work is resumable."""
    if is_netcdf(path):
        return [
            *netcdf_outputs(path),
            Output(Destination(path).work, is_folder=True, needs_overwrite=False),
        ]
    if not is_geotiff(path):
        return store_outputs(path)
    outputs = geotiff_outputs(path)
    if recorded_in(path):
        outputs = [replace(output, needs_overwrite=False) for output in outputs]
    return [*outputs, Output(Destination(path).work, is_folder=True, needs_overwrite=False)]


def write_maps(maps: xr.Dataset, path: str | PathLike, *, overwrite: bool) -> xr.Dataset:
    """Write any maps in one go, as `map_to` would name them. What it returns is quick to read."""
    if is_netcdf(path) or is_geotiff(path):
        (maps,) = progress.compute(maps, label="Mapping")
        to_file = to_netcdf if is_netcdf(path) else to_geotiff
        to_file(maps, path, overwrite=overwrite)
        return maps
    to_zarr(maps, path, overwrite=overwrite)
    return open_maps(path)


def finished_outputs(path: str | PathLike) -> list[Output]:
    """Every path that `write_maps` writes."""
    if is_netcdf(path):
        return netcdf_outputs(path)
    if is_geotiff(path):
        return geotiff_outputs(path)
    store, *beside = store_outputs(path)
    return [replace(store, needs_overwrite=Destination(path).finished() is not None), *beside]


class _Batch:
    def __init__(self, plan: MapPlan, path: str | PathLike, overwrite: bool) -> None:
        self.plan = plan
        self.path = path
        self.overwrite = overwrite
        self.destination = Destination(path)
        self.fingerprints = Fingerprints(plan)
        self.record = self.fingerprints.record
        self.token = json.dumps(self.record)

    def run(self) -> Outcome:
        blocks = sum(bool(block.window) for block in self.plan.layout.blocks.each)
        total = blocks * len(self.record["periods"])
        finished = self._finished_record()
        if finished == self.record and not (self.overwrite and is_geotiff(self.path)):
            return Outcome(0, total, self._already_done())

        reusable = self._reusable_periods(finished)
        self._claim()
        starts = self.plan.schedule.periods.starts.astype(str).tolist()
        names = {
            starts.index(start): self.fingerprints.name_of_period(start)
            for start in self.record["periods"]
            if start not in reusable
        }
        pieces = Pieces(self.destination, self.plan, names)
        computed = pieces.compute_missing()
        maps = labelled(self.plan, pieces.layers())
        if reusable:
            maps = self._with_old_periods(maps, np.isin(starts, reusable))
        return Outcome(computed, total - computed, self._written(maps))

    def _finished_record(self) -> MapRecord | None:
        """What went into the map here: None if there is none, and empty if it has no record."""
        if is_netcdf(self.path):
            return None  # One that exists has been refused, or may be replaced.
        if is_geotiff(self.path):
            record = recorded_in(self.path)
            return json.loads(record) if record else None
        attrs = self.destination.finished()
        return None if attrs is None else json.loads(attrs.get(RECORD, "{}"))

    def _already_done(self) -> xr.Dataset:
        """Tidy up after a run that may have died at its very end, and return its maps."""
        if self.destination.claimed() == self.token:  # Otherwise the pieces belong to another job.
            self.destination.clear_work()
        if is_geotiff(self.path):
            # A GeoTIFF does not hold every layer, so these are computed again if asked for.
            return labelled(self.plan)
        write_layer_file(self.destination, self.overwrite)
        return open_maps(self.path)

    def _reusable_periods(self, finished: MapRecord | None) -> list[str]:
        """Those of a finished map that stay as they are. Refuses if it must not be replaced."""
        if finished is None:
            return []
        change = self.fingerprints.change_since(finished)
        if is_geotiff(self.path):
            change = change or "a GeoTIFF cannot be extended"
        if change:
            self.destination.check_replaceable(self.overwrite, f"exists, and {change}")
            return []
        self.destination.check_replaceable(overwrite=True)
        periods = self.record["periods"]
        return [start for start, was in finished["periods"].items() if was == periods[start]]

    def _claim(self) -> None:
        """Hours of unfinished work must not be lost to a mistyped option."""
        destination = self.destination
        claim = destination.claim(self.token)
        if claim == self.token:
            return
        is_of_a_batch = claim.startswith("{") and claim.endswith("}")
        change = self.fingerprints.change_since(json.loads(claim if is_of_a_batch else "{}"))
        if change and destination.saved_pieces():
            destination.check_replaceable(self.overwrite, f"is partly done, and {change}")
        if not destination.is_local:  # There, nothing shows whether the other run is still alive.
            destination.check_replaceable(self.overwrite, "has been begun by another run")
        destination.put(f"{destination.work}/claim", self.token.encode())

    def _with_old_periods(self, maps: xr.Dataset, reused: np.ndarray) -> xr.Dataset:
        periods = self.plan.schedule.periods
        is_new = xr.DataArray(periods.unstack(~reused), periods.axes, list(periods.axes))
        old = open_maps(self.path).reindex(year=maps.year)
        lazy = [name for name in maps.data_vars if maps[name].chunks]
        return maps.assign({name: maps[name].where(is_new, old[name].variable) for name in lazy})

    def _written(self, maps: xr.Dataset) -> xr.Dataset:
        if not (is_geotiff(self.path) or is_netcdf(self.path)):
            write_store(maps, self.destination, self.token, self.overwrite, record=self.token)
            return open_maps(self.path)
        maps = maps.compute()  # The pieces are about to go.
        if is_netcdf(self.path):
            to_netcdf(maps, self.path, overwrite=self.overwrite)
        else:
            write_geotiff(maps, self.path, self.overwrite, record=self.token)
        self.destination.clear_work()
        return maps
