"""The height at which the coarse weather is valid."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr
from pyproj import Transformer
from scipy import ndimage

from fogmap.downscale.grid import Grid
from fogmap.errors import InputError
from fogmap.read.reanalysis.variables import GRAVITY

# A reanalysis's terrain is smoother than the means of its cells.
SMOOTHING_CELLS = 0.5
MOST_SAMPLES = 2_000_000


@dataclass(frozen=True)
class CoarseTerrain:
    grid: Grid
    height: (
        np.ndarray
    )  # Metres (row, column). Cells that are not surveyed copy the nearest that is.
    surveyed: np.ndarray

    @classmethod
    def of(cls, cube: xr.Dataset, dem: xr.DataArray | None, known: Self | None) -> Self | None:
        """The cube's own `z`; failing that, terrain `known` from training, and the smoothed DEM."""
        grid = Grid.of(cube)
        if "z" in cube:
            z = cube.z.isel(time=0, missing_dims="ignore").transpose("latitude", "longitude")
            height = z.values / GRAVITY
            if dem is not None:
                _check_geopotential(height, _smoothed(dem, grid, 10_000))
        else:
            height = known._on(grid) if known else np.full(grid.shape, np.nan)
            if dem is not None:
                height = np.where(np.isnan(height), _smoothed(dem, grid, MOST_SAMPLES), height)
        surveyed = np.isfinite(height)
        if not surveyed.any():
            return None
        nearest = ndimage.distance_transform_edt(~surveyed, None, False, True)
        return cls(grid, height[tuple(nearest)].astype(np.float32), surveyed)

    def __getitem__(self, window: tuple[slice, ...]) -> "CoarseTerrain":
        return CoarseTerrain(self.grid[window], self.height[window], self.surveyed[window])

    def at(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        index = self.grid.fractional_index(longitude, latitude)
        return ndimage.map_coordinates(self.height, index, order=1, mode="nearest")

    def _on(self, grid: Grid) -> np.ndarray:
        """The surveyed heights of the cells that `grid` shares with this one."""
        index = self.grid.fractional_index(*grid.cells)
        height = np.where(self.surveyed, self.height, np.nan)[tuple(np.rint(index).astype(int))]
        shared = self.grid.covers(*grid.cells) & (np.abs(index - np.rint(index)) < 0.01).all(axis=0)
        return np.where(shared & (grid.steps == self.grid.steps), height, np.nan).reshape(
            grid.shape
        )


def _check_geopotential(height: np.ndarray, from_dem: np.ndarray) -> None:
    """A `z` that is really in metres would put the cube ten times too low, and cool every hill."""
    both = np.isfinite(height + from_dem)
    ours, theirs = height[both].sum(), from_dem[both].sum()
    if both.sum() >= 9 and theirs > 50 * both.sum() and 0.08 < ours / theirs < 0.125:
        raise InputError(
            "The cube's z, read as geopotential, is a tenth as high as the DEM. If it is in "
            "metres, set its 'units' attribute to 'm'."
        )


def _smoothed(dem: xr.DataArray, grid: Grid, samples: int) -> np.ndarray:
    stride = int(np.ceil(np.sqrt(dem.size / samples)))
    sample = dem[::stride, ::stride]
    to_degrees = Transformer.from_crs(dem.rio.crs, 4326, always_xy=True)
    longitude, latitude = to_degrees.transform(*np.meshgrid(sample.x, sample.y))
    inside = grid.covers(longitude, latitude)
    index = np.rint(grid.fractional_index(longitude[inside], latitude[inside])).astype(int)
    cell, height = np.ravel_multi_index(tuple(index), grid.shape), sample.values[inside]

    def per_cell(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(cell, values, np.prod(grid.shape)).reshape(grid.shape).astype(float)

    total, land, pixels = (
        per_cell(np.nan_to_num(height)),
        per_cell(~np.isnan(height)),
        per_cell(None),
    )
    surveyed = (land > 0) & (pixels >= pixels.max() / 3)
    total, land = (ndimage.gaussian_filter(a, SMOOTHING_CELLS) for a in (total, land))
    return np.where(surveyed, total / np.maximum(land, 1e-9), np.nan)
