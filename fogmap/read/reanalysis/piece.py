"""One variable in one file: what is known without its values, and how to read them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import xarray as xr

from fogmap.errors import InputError, warn
from fogmap.read.files import naming
from fogmap.read.reanalysis.containers import OPEN_FILES, File, open_dataset
from fogmap.read.reanalysis.grib import open_grib
from fogmap.read.reanalysis.grid import Grid
from fogmap.read.reanalysis.layout import AXES, tidy
from fogmap.read.reanalysis.variables import is_standard, standard_values, witnesses

Names = tuple[tuple[str, str], ...]

_opening = Lock()


@dataclass(frozen=True, eq=False)
class Piece:
    file: File
    name: str
    attrs: dict[Hashable, Any]
    grid: Grid
    times: np.ndarray | None  # None for what does not change, such as terrain
    source: str | None
    preliminary: bool
    names: Names
    scanned: xr.Dataset | None  # GRIB only: opening it again would mean another scan

    def read(self, hours: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Values in the standard unit, at these positions in the file."""
        with naming(self.file):
            ds = self._dataset()
            block = dict(zip(AXES, map(_as_slice, (hours, rows, columns)), strict=True))
            variable = ds.variables[self.name]
            if is_standard(self.name, variable):
                variable = variable.isel(block, missing_dims="ignore")
            else:
                ds = ds[[self.name, *witnesses(ds, self.name)]].isel(block, missing_dims="ignore")
                variable = standard_values(ds.load(), self.name)
            return variable.values.astype("float32", copy=False).reshape(-1, *variable.shape[-2:])

    def _dataset(self) -> xr.Dataset:
        if (file := self.file.current()) != self.file and self.scanned is not None:
            raise InputError("The file has changed since it was opened.")
        if self.scanned is not None:
            return self.scanned
        with _opening:
            ds = _open_tidy(file, self.names)
        if self.times is not None and not np.array_equal(ds.variables["time"].values, self.times):
            raise InputError("The file has changed since it was opened.")
        return ds


def scan(files: list[File], names: Names) -> list[Piece]:
    _open_tidy.cache_clear()  # a Zarr store can change without showing it
    pieces = []
    for file in files:
        with naming(file):
            pieces += _pieces(file, names)
    return pieces


def _pieces(file: File, names: Names) -> list[Piece]:
    grib = file.kind == "grib"
    datasets = [tidy(ds, dict(names)) for ds in open_grib(file)] if grib else []
    pieces, left_out = [], []
    for ds in datasets if grib else [_open_tidy(file, names)]:
        grid = Grid.of(ds)
        times = ds.variables["time"].values if "time" in ds.dims else None
        source = str(ds.attrs["source"]) if "source" in ds.attrs else None
        preliminary = "expver" in ds and bool((ds["expver"].values.astype(int) != 1).any())
        for name in map(str, ds.data_vars):
            variable = ds.variables[name]
            dims = tuple(dim for dim in variable.dims if dim != "expver")
            if dims in (AXES, AXES[1:]):
                is_standard(name, variable)  # refuses an unknown unit now, not hours into a job
                own_times = times if "time" in dims else None
                about = (variable.attrs, grid, own_times, source, preliminary, names)
                pieces.append(Piece(file, name, *about, ds if grib else None))
            elif set(AXES[1:]) < set(dims):
                left_out.append(name)
    if not pieces:
        raise InputError("It has no single-level variable on a grid of latitude and longitude.")
    if left_out:
        warn(f"{file}: left out, as they have levels or members: {', '.join(left_out)}.")
    return pieces


@lru_cache(OPEN_FILES)
def _open_tidy(file: File, names: Names) -> xr.Dataset:
    return tidy(open_dataset(file), dict(names))


def _as_slice(positions: np.ndarray) -> slice | np.ndarray:
    """Files are far quicker to read by slices."""
    steps = np.diff(positions)
    step = int(steps[0]) if len(steps) else 1
    if step == 0 or (steps != step).any():
        return positions
    stop = int(positions[-1]) + step
    return slice(int(positions[0]), stop if stop >= 0 else None, step)
