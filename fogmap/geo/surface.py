"""The ground under a map: the elevation and the other traits of each cell of a grid."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.arrays import compute_now
from fogmap.geo.grid import Grid, Window
from fogmap.geo.places import Places
from fogmap.geo.traits import raised_by

# A station on a pier or an islet may have no cell of its own. It takes one that is so near.
NEAREST_CELL_KM = 4.0


class TraitStack(NamedTuple):
    """They are lazy, since those of a large map would not fit in memory."""

    names: tuple[str, ...]
    stacked: da.Array  # (trait, row, column), with all traits in each chunk.


@dataclass(frozen=True)
class Surface:
    grid: Grid
    elevation: np.ndarray  # A cell with none is not mapped.
    traits: TraitStack | None = None
    sea: np.ndarray | None = None  # Which cells are known to be sea. Only land cover tells.

    @classmethod
    def of(cls, dem: xr.DataArray) -> Self:
        """From terrain as `open_dem` gives it."""
        return cls(Grid.of_terrain(dem), dem.values)

    def __getitem__(self, window: Window) -> Self:
        """A window of the elevation alone."""
        return type(self)(self.grid[window], self.elevation[window])

    @property
    def trait_names(self) -> tuple[str, ...]:
        return self.traits.names if self.traits else ()

    @property
    def relief(self) -> float:
        """Metres from the lowest cell to the highest. NaN if no cell has a height."""
        return float(np.fmax.reduce(self.elevation, None) - np.fmin.reduce(self.elevation, None))

    def places(self) -> Places:
        """Every cell, row by row, with its elevation alone."""
        # Not `grid.cells`, which would stay in memory for as long as the surface does.
        x, y = np.meshgrid(self.grid.x, self.grid.y)
        longitude, latitude = self.grid.to_degrees(x.ravel(), y.ravel())
        return Places(longitude, latitude, {"elevation": self.elevation.ravel()})

    def stride_for(self, cells: int) -> int:
        """Every so many rows and columns make a sample of at most about that many cells."""
        return int(np.ceil(np.sqrt(self.elevation.size / cells)))

    def thinned(self, stride: int) -> Self:
        return self[::stride, ::stride]

    def without(self, cells: np.ndarray) -> Self:
        """With these cells left unmapped."""
        return replace(self, elevation=np.where(cells, np.nan, self.elevation))

    def cells_under(
        self, longitude: np.ndarray, latitude: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each place's row and column, and whether it is on the surface. If not, both are 0."""
        column, row = np.floor(self.grid.to_pixels(*self.grid.from_degrees(longitude, latitude)))
        rows, columns = self.grid.shape
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        row, column = np.where(inside, [row, column], 0).astype(int)
        return row, column, inside

    def elevation_at(self, longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
        """That of the cell under each place, and NaN off the surface."""
        row, column, inside = self.cells_under(longitude, latitude)
        return np.where(inside, self.elevation[row, column], np.nan).astype(float)

    def traits_of(self, places: Places) -> dict[str, np.ndarray]:
        """Those of each place's cell, but for its own height. They are NaN off the surface."""
        if self.traits is None or not len(places):
            return dict.fromkeys(self.trait_names, np.empty(0))
        row, column, found = self._nearest_mapped_cells(places)
        at_cells = compute_now(self.traits.stacked.vindex[:, row, column]).T
        traits = dict(zip(self.traits.names, np.where(found, at_cells, np.nan), strict=True))
        return raised_by(np.nan_to_num(places.elevation - self.elevation[row, column]), traits)

    def describes(self, places: Places) -> np.ndarray:
        """Whether each place has a cell to take its traits from."""
        return self._nearest_mapped_cells(places)[-1]

    def _nearest_mapped_cells(self, places: Places) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        row, column, inside = self.cells_under(places.longitude, places.latitude)
        found = inside & np.isfinite(self.elevation[row, column])
        reach = int(np.ceil(NEAREST_CELL_KM / self.grid.spacing_km))
        for i in np.flatnonzero(inside & ~found):
            top, left = max(row[i] - reach, 0), max(column[i] - reach, 0)
            around = self.elevation[top : row[i] + reach + 1, left : column[i] + reach + 1]
            mapped = np.argwhere(np.isfinite(around)) + (top, left)
            if len(mapped):
                row[i], column[i] = mapped[np.hypot(*(mapped - (row[i], column[i])).T).argmin()]
                found[i] = True
        return row, column, found
