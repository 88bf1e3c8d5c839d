"""Terrain, which sets the grid and the CRS of a map."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import rioxarray  # noqa: F401  (It registers `.rio`.)
import xarray as xr
from affine import Affine
from rasterio.crs import CRS
from scipy import sparse

from fogmap.errors import InputError
from fogmap.geo.grid import Grid
from fogmap.geo.surface import Surface
from fogmap.provenance import as_read_from, credits_in
from fogmap.read.files import Paths, naming
from fogmap.read.ranges import MOST_MISSING_CODES, RANGES
from fogmap.read.raster_tiles import overlapping_pairs
from fogmap.read.rasters import edges, georeferenced, opened_tiles, physical_values, step
from fogmap.read.reanalysis.variables import GRAVITY
from fogmap.read.units import convert, convertible

MAX_CELLS = 250_000_000
MAX_SIDE = 10_000_000  # Up to this, a grid that is too large may yet be cut.
MAX_SOURCE_CELLS = 100_000_000_000
LOWEST = RANGES["elevation"].lowest
HIGHEST = RANGES["elevation"].highest
TERRAIN = "terrain"

_STRIP_CELLS = 4_000_000
_COMPARED_SIDE = 256  # overlapping rasters are compared on at most so many cells a side
_SURVEY_ERROR = 5.0  # metres by which two surveys of flat ground may differ


def open_dem(path: Paths, resolution: float | None = None) -> xr.DataArray:
    """Read terrain as a DataArray (y, x) in metres, NaN where there is no map.

    `path` is a raster that GDAL reads, or NetCDF, or a glob, folder or list of tiles. With
    `resolution`, in the raster's own units, each cell is the mean by area of the terrain in it.
    The files are read in strips, so they may be far larger than memory.
    """
    with opened_terrain(path) as terrain:
        return as_read_from(
            terrain.as_dem(terrain.grid(resolution)), terrain.tiles, terrain.credits
        )


@dataclass(frozen=True)
class TerrainTiles:
    """Terrain that can be read onto any grid of its CRS."""

    name: str
    tiles: Mapping[str, xr.DataArray]  # All in one CRS.

    @classmethod
    def of(cls, surface: Surface) -> Self:
        grid = surface.grid
        steps = grid.transform.a, grid.transform.e
        dem = _dem(surface.elevation, grid.y, grid.x, steps, CRS.from_user_input(grid.crs_text))
        return cls("The terrain", {"dem": dem})

    @property
    def credits(self) -> list[str]:
        return [credit for tile in self.tiles.values() for credit in credits_in(tile.attrs)]

    def grid(self, resolution: float | None = None) -> Grid:
        """Cells that cover all the tiles, from the north-west corner. By default, the finest."""
        if resolution is not None and not 0 < resolution < np.inf:
            raise InputError(f"resolution must be a positive number, not {resolution}.")
        with naming(next(iter(self.tiles))):
            return _covering_grid(list(self.tiles.values()), resolution)

    def heights(self, grid: Grid) -> np.ndarray:
        """The mean by area in each cell of a grid in the tiles' CRS."""
        rows, columns = grid.shape
        with naming(next(iter(self.tiles))):
            _check_size(rows * columns)
        x_edges, y_edges = grid.from_pixels(np.arange(columns + 1), np.arange(rows + 1))
        return _mean_by_area(self.tiles, y_edges, x_edges)

    def as_dem(self, grid: Grid) -> xr.DataArray:
        heights = self.heights(grid)
        if np.isnan(heights).all():
            raise InputError(f"{self.name} holds no heights: every cell is NoData.")
        steps = grid.transform.a, grid.transform.e
        return _dem(heights, grid.y, grid.x, steps, next(iter(self.tiles.values())).rio.crs)


@contextmanager
def opened_terrain(source: Paths | xr.DataArray | xr.Dataset) -> Iterator[TerrainTiles]:
    if isinstance(source, xr.DataArray | xr.Dataset):
        yield TerrainTiles("The terrain", {"dem": standardise_dem(source)})
        return
    with opened_tiles(source, TERRAIN) as tiles:
        if sum(tile.size for tile in tiles.values()) > MAX_SOURCE_CELLS:
            raise InputError(f"{source} has over {MAX_SOURCE_CELLS:,} cells. Crop or coarsen it.")
        for pair in overlapping_pairs(tiles):
            _check_agreement({file: tiles[file] for file in pair})
        yield TerrainTiles(str(source), tiles)


def standardise_dem(dem: xr.DataArray | xr.Dataset) -> xr.DataArray:
    """Give terrain that the user opened or built the form of `open_dem`, in its order of rows."""
    dem = georeferenced(dem, TERRAIN)
    _check_size(dem.size)
    steps = (step(dem, "x"), step(dem, "y"))
    return _dem(_metres(dem), dem["y"].values, dem["x"].values, steps, dem.rio.crs)


def _dem(
    heights: np.ndarray, y: np.ndarray, x: np.ndarray, steps: tuple[float, float], crs: CRS
) -> xr.DataArray:
    dem = xr.DataArray(heights, {"y": y, "x": x}, ("y", "x"), "elevation", {"units": "m"})
    transform = Affine(steps[0], 0, x[0] - steps[0] / 2, 0, steps[1], y[0] - steps[1] / 2)
    return dem.rio.write_crs(crs, inplace=True).rio.write_transform(transform, inplace=True)


def _metres(dem: xr.DataArray) -> np.ndarray:
    heights = physical_values(dem)
    unit = str(dem.attrs.get("units") or "m")
    geopotential = convertible(unit, "m2 s-2")
    heights = heights / GRAVITY if geopotential else convert(heights, unit, "m")
    if len(np.unique(heights[heights > HIGHEST])) > MOST_MISSING_CODES:
        raise InputError(f"Heights pass {HIGHEST:.0f} m, so the terrain is not in metres.")
    heights[(heights < LOWEST) | (heights > HIGHEST)] = np.nan
    return heights


def _check_size(cells: float) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"The map would have {cells:,.0f} cells, over the limit of {MAX_CELLS:,}. Pass a "
            "coarser resolution, in the raster's own units (metres or degrees), or map it in parts."
        )


def _covering_grid(tiles: Sequence[xr.DataArray], resolution: float | None) -> Grid:
    starts, sizes, counts = {}, {}, {}
    for axis, direction in (("y", -1), ("x", 1)):
        along = np.concatenate([direction * edges(tile, axis)[[0, -1]] for tile in tiles])
        sizes[axis] = resolution or min(abs(step(tile, axis)) for tile in tiles)
        starts[axis] = direction * along.min()
        counts[axis] = np.ptp(along) / sizes[axis]
    if max(counts.values()) < 0.99:
        raise InputError(
            f"A resolution of {resolution:g} is wider than the terrain. It is in the raster's "
            f"own units, in which a cell is now {abs(step(tiles[0], 'x')):g} wide."
        )
    rows, columns = np.ceil(np.array([counts["y"], counts["x"]]) - 0.01).clip(1)
    if max(rows, columns) > MAX_SIDE:
        _check_size(rows * columns)
    x = starts["x"] + sizes["x"] * (np.arange(columns) + 0.5)
    y = starts["y"] - sizes["y"] * (np.arange(rows) + 0.5)
    return Grid(x, y, (sizes["x"], sizes["y"]), tiles[0].rio.crs.to_wkt(), ("y", "x"))


def _check_agreement(pair: dict[str, xr.DataArray]) -> None:
    """Rasters that overlap and disagree are not tiles, and their mean is no terrain."""
    y_edges, x_edges = (_shared_edges(list(pair.values()), axis) for axis in ("y", "x"))
    first, second = (_mean_by_area({file: tile}, y_edges, x_edges) for file, tile in pair.items())
    # Sea at 0 m in both would hide a disagreement on land.
    compared = np.isfinite(first + second) & ((first != 0) | (second != 0))
    if not compared.any():
        return
    # On different grids, the same ground differs by as much as one cell from the next.
    tolerance = _SURVEY_ERROR + (0 if _on_one_grid(*pair.values()) else _roughness(first))
    differences = np.abs(first - second)[compared]
    if np.mean(differences > tolerance) > 0.25:
        raise InputError(
            f"{' and '.join(pair)} overlap, and differ there by {differences.mean():.0f} m on "
            "average, so they are not tiles of one terrain. Pass only the files with the heights "
            "to use, unpacked if they share a ZIP."
        )


def _on_one_grid(first: xr.DataArray, second: xr.DataArray) -> bool:
    for axis in ("y", "x"):
        positions = (second[axis].values - first[axis].values[0]) / abs(step(first, axis))
        same_step = np.isclose(abs(step(first, axis) / step(second, axis)), 1)
        if not same_step or np.abs(positions - positions.round()).max() > 0.01:
            return False
    return True


def _roughness(heights: np.ndarray) -> float:
    """The mean difference in height between neighbouring cells."""
    steps = np.concatenate([np.diff(heights, axis=axis).ravel() for axis in (0, 1)])
    known = steps[np.isfinite(steps)]
    return float(np.abs(known).mean()) if len(known) else 0.0


def _shared_edges(tiles: Sequence[xr.DataArray], axis: str) -> np.ndarray:
    """Cell edges across the stretch that all the tiles cover, no finer than the coarsest."""
    start = max(edges(tile, axis).min() for tile in tiles)
    end = min(edges(tile, axis).max() for tile in tiles)
    coarsest = max(abs(step(tile, axis)) for tile in tiles)
    cells = np.clip(round((end - start) / coarsest), 1, _COMPARED_SIDE)
    return np.linspace(start, end, cells + 1)


def _cropped(tile: xr.DataArray, y_edges: np.ndarray, x_edges: np.ndarray) -> xr.DataArray | None:
    """The part within the edges, with a cell to spare. None if there is none."""
    window = {}
    for axis, outer in (("y", y_edges), ("x", x_edges)):
        centres = tile[axis].values
        margin = 2 * abs(step(tile, axis))
        inside = np.flatnonzero((centres > outer.min() - margin) & (centres < outer.max() + margin))
        if len(inside) < min(2, len(centres)):
            return None
        window[axis] = slice(inside[0], inside[-1] + 1)
    return tile.isel(window)


def _mean_by_area(
    tiles: Mapping[str, xr.DataArray], y_edges: np.ndarray, x_edges: np.ndarray
) -> np.ndarray:
    """GDAL's own averaging would mix in undeclared NoData, and stop at the edge of each tile."""
    total, area = np.zeros((2, len(y_edges) - 1, len(x_edges) - 1), "float32")
    for file, whole in tiles.items():
        if (tile := _cropped(whole, y_edges, x_edges)) is None:
            continue
        down = _overlaps(edges(tile, "y"), y_edges)
        across = _overlaps(edges(tile, "x"), x_edges)
        with naming(file), whole:
            for strip in _strips(tile):
                heights = _metres(tile[strip])
                known = np.isfinite(heights)
                rows = np.unique(down[strip].indices)
                weights = down[strip][:, rows].T
                total[rows] += weights @ np.where(known, heights, 0) @ across
                area[rows] += weights @ known.astype("float32") @ across
    with np.errstate(invalid="ignore"):
        return np.divide(total, area, out=total)


def _strips(tile: xr.DataArray) -> Iterator[slice]:
    rows = max(1, _STRIP_CELLS // tile.sizes["x"])
    return (slice(start, start + rows) for start in range(0, tile.sizes["y"], rows))


def _overlaps(source: np.ndarray, target: np.ndarray) -> sparse.csr_array:
    """A sparse matrix of the share of each target cell that each source cell covers."""
    positions = (source - target[0]) / (target[1] - target[0])
    cuts = np.union1d(positions.clip(0, len(target) - 1), np.arange(len(target)))
    middles = (cuts[1:] + cuts[:-1]) / 2
    shares = np.diff(cuts)
    step = positions[1] - positions[0]
    cells = np.floor((middles - positions[0]) / step).astype(int)
    # Slivers come from inexact coordinates, and would carry heights a cell out to sea.
    real = (cells >= 0) & (cells < len(source) - 1) & (shares > 0.01 * min(1, abs(step)))
    entries = (shares[real].astype("float32"), (cells[real], middles[real].astype(int)))
    return sparse.csr_array(entries, shape=(len(source) - 1, len(target) - 1))
