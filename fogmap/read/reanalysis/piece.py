"""One variable in one file: what is known without its values, and how to read them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.provenance import credits_in
from fogmap.read.files import naming
from fogmap.read.reanalysis.axes import AXES, tidy
from fogmap.read.reanalysis.containers import File
from fogmap.read.reanalysis.grib import open_grib
from fogmap.read.reanalysis.netcdf import open_netcdf
from fogmap.read.reanalysis.regrid import grid_of_file
from fogmap.read.reanalysis.variables import (
    ingredients,
    is_preliminary,
    is_standard,
    standard_values,
)


@dataclass(frozen=True, eq=False)
class Piece:
    file: File
    name: str
    variables: dict[str, xr.Variable]  # not loaded: this one, and what else its values need
    grid: Grid
    times: np.ndarray | None  # None for what does not change, such as terrain
    source: str | None
    credits: tuple[str, ...]
    preliminary_share: float  # 0 for final ERA5, 1 for ERA5T, and between where both lie together

    @property
    def attrs(self) -> dict[Hashable, str]:
        return self.variables[self.name].attrs

    def read(self, hours: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Values in the standard unit, at these positions in the file."""
        block = dict(zip(AXES, map(_as_slice, (hours, rows, columns)), strict=True))
        with naming(self.file):
            self.file.check_unchanged()
            loaded = {
                name: variable.isel(block, missing_dims="ignore").compute(scheduler="sync")
                for name, variable in self.variables.items()
            }
            values = standard_values(loaded, self.name).values
        return values.astype("float32", copy=False).reshape(-1, len(rows), len(columns))


def scan(file: File, names: Mapping[str, str]) -> list[Piece]:
    with naming(file):
        versions = [version for ds in _open(file) for version in _by_version(tidy(ds, names))]
        pieces = [piece for ds in versions for piece in _pieces(file, ds)]
        if not pieces:
            raise InputError("It has no single-level variable on a latitude-longitude grid.")
        return pieces


def _open(file: File) -> list[xr.Dataset]:
    if file.kind == "zarr":
        # Listing is cheap on a local disk, where xarray's warning about it would be noise.
        consolidated = None if file.remote else False
        return [xr.open_zarr(file.url, chunks=None, consolidated=consolidated)]
    return open_grib(file) if file.kind == "grib" else [open_netcdf(file)]


def _by_version(ds: xr.Dataset) -> list[xr.Dataset]:
    """A file's final hours apart from its preliminary ones, which other files may have as final."""
    if "expver" not in ds or ds["expver"].dims != ("time",):
        return [ds]
    preliminary = is_preliminary(ds["expver"].values)
    if preliminary.all() or not preliminary.any():
        return [ds]
    return [ds.isel(time=~preliminary), ds.isel(time=preliminary)]


def _pieces(file: File, ds: xr.Dataset) -> list[Piece]:
    if "time" in ds.coords and "time" not in ds.dims:
        ds = tidy(ds.expand_dims("time"))
    grid = grid_of_file(ds)
    times = ds.variables["time"].values if "time" in ds.dims else None
    source = str(ds.attrs["source"]) if "source" in ds.attrs else None
    credits = credits_in(ds.attrs)
    preliminary = float(is_preliminary(ds["expver"].values).mean()) if "expver" in ds else 0.0
    pieces, left_out = [], []
    for name in map(str, ds.data_vars):
        dims = tuple(dim for dim in ds.variables[name].dims if dim != "expver")
        if dims in (AXES, AXES[1:]):
            is_standard(name, ds.variables[name])  # refuses an unknown unit now, not mid-job
            own_times = times if "time" in dims else None
            variables = ingredients(ds, name)
            piece = Piece(file, name, variables, grid, own_times, source, credits, preliminary)
            pieces.append(piece)
        elif set(AXES[1:]) < set(dims):
            left_out.append(name)
    if left_out:
        warn(f"{file}: left out, as they have levels or members: {', '.join(left_out)}.")
    return pieces


def _as_slice(positions: np.ndarray) -> slice | np.ndarray:
    """Files are far quicker to read by slices."""
    steps = np.diff(positions)
    step = int(steps[0]) if len(steps) else 1
    if step == 0 or (steps != step).any():
        return positions
    stop = int(positions[-1]) + step
    return slice(int(positions[0]), stop if stop >= 0 else None, step)
