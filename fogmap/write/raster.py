"""Where a map's cells lie."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr
from pyproj import CRS

from fogmap.errors import InputError

# Of a cell. Coordinates that were once float32 wobble by less.
WOBBLE = 0.02


def grid_dims(ds: xr.Dataset) -> tuple[str, str] | None:
    """The names of the rows and columns, or None for results at points."""
    for dims in (("y", "x"), ("latitude", "longitude")):
        if set(dims) <= set(ds.dims):
            return dims
    return None


def crs_of(ds: xr.Dataset) -> CRS | None:
    import rioxarray  # noqa: F401  (It registers `.rio`.)

    if ds.rio.crs:
        return CRS.from_user_input(ds.rio.crs)
    return CRS(4326) if grid_dims(ds) == ("latitude", "longitude") else None


def is_even(axis: np.ndarray, tolerance: float = WOBBLE) -> bool:
    even, step = np.linspace(float(axis[0]), float(axis[-1]), max(len(axis), 2), retstep=True)
    return bool(step and np.abs(axis - even).max() <= tolerance * abs(step))


@dataclass(frozen=True)
class Raster:
    dims: tuple[str, str]
    shape: tuple[int, int]
    crs: CRS
    transform: Any  # From (column, row) to (x, y), with whole numbers at the corners of cells.

    @classmethod
    def of(cls, ds: xr.Dataset) -> Self:
        from affine import Affine

        if (dims := grid_dims(ds)) is None:
            raise InputError("This needs a map on a grid. Results at points go in a table.")
        if (crs := crs_of(ds)) is None:
            raise InputError("The map has no CRS. Give it one with maps.rio.write_crs(...).")
        y, x = (ds[dim].values.astype(float) for dim in dims)
        if not (len(y) and len(x) and is_even(y) and is_even(x)):
            raise InputError("A map needs evenly spaced cells, two or more each way.")
        dy, dx = ((axis[-1] - axis[0]) / (len(axis) - 1) for axis in (y, x))
        transform = Affine(dx, 0, x[0] - dx / 2, 0, dy, y[0] - dy / 2)
        return cls(dims, (len(y), len(x)), crs, transform)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north, in the map's CRS."""
        x, y = self.coordinates(*np.array([(0, 0), self.shape[::-1]]).T)
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def coordinates(self, column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        to = self.transform
        return to.c + to.a * column, to.f + to.e * row

    def cells(self, xy: np.ndarray) -> np.ndarray:
        """Fractional (column, row) for each (x, y)."""
        to = self.transform
        return np.column_stack([(self.wrapped(xy[:, 0]) - to.c) / to.a, (xy[:, 1] - to.f) / to.e])

    def wrapped(self, x: np.ndarray) -> np.ndarray:
        """Longitudes as this map counts them, which may be past 180."""
        if not self.crs.is_geographic:
            return x
        middle = self.transform.c + self.transform.a * self.shape[1] / 2
        return x - 360 * np.round((x - middle) / 360)
