"""The surface as users hold it, which is a Dataset, and as the rest of fogmap does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import dask.array as da
import numpy as np
import xarray as xr

from fogmap.arrays import compute_now
from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid, Window
from fogmap.geo.surface import Surface, TraitStack
from fogmap.geo.traits import describe_trait, scale_of
from fogmap.options import refuse_unused
from fogmap.provenance import as_read_from, credited, credits_in
from fogmap.read.files import Paths, expand, is_zarr, naming
from fogmap.read.land_cover import Legend, read_land_cover
from fogmap.read.raster_tiles import NETCDF
from fogmap.read.reanalysis.regrid import checked_bbox
from fogmap.read.resampling import RasterLike
from fogmap.read.terrain import TerrainTiles, opened_terrain, standardise_dem
from fogmap.surface.extra import extra_traits
from fogmap.surface.memory import is_the_same_terrain
from fogmap.surface.surroundings import Surroundings, surrounding_grid
from fogmap.surface.traits import BLOCK_SIDE, HEIGHT, derive_traits, reach_km
from fogmap.surface.water import SEA_ATTRS, ground_only, sea_cells, with_the_sea

# What `dem=` takes: terrain from `open_dem`, or a surface from `open_surface`.
Terrain: TypeAlias = xr.DataArray | xr.Dataset

MOST_CELLS_IN_MEMORY = 2_000_000  # The traits of a larger surface stay lazy.
SAMPLE_CELLS = 40_000


def open_surface(
    dem: Paths | Terrain,
    land_cover: RasterLike | None = None,
    legend: Legend | None = None,
    extra: Mapping[str, RasterLike] | None = None,
    resolution: float | None = None,
    bbox: Sequence[float] | None = None,
) -> xr.Dataset:
    """A Dataset (y, x) of each cell's `elevation` and traits. It goes wherever `dem=` does.

    Each raster is a file, a folder or glob of tiles, or a DataArray, in any CRS and resolution.

    Parameters
    ----------
    dem
        Terrain, which sets the grid. It gives exposure, valley depth and roughness. It may also
        be a surface that was saved as NetCDF or Zarr.
    land_cover
        It gives the shares of sea, inland water, built-up land and forest. It also gives the
        coordinate `sea`, by which figures tell the sea from land with no data.
    legend
        "worldcover", "igbp", "corine", or a mapping such as {1: "water", 7: "built_up"}. It is
        needed only where the codes do not tell.
    extra
        Your own rasters, by name. One of at most 20 whole numbers is taken for classes.
    resolution
        The size of the map's cells, in the terrain's own units.
    bbox
        West, south, east and north, in degrees. It cuts the map, while the traits still see the
        ground around it.
    """
    if land_cover is None:
        refuse_unused("There is no land_cover", legend=legend)
    if extra is not None and not isinstance(extra, Mapping):
        raise InputError("extra takes rasters by name, such as {'soil': 'soil.tif'}.")
    if (saved := _saved_surface(dem)) is not None:
        options = {"land_cover": land_cover, "resolution": resolution}
        refuse_unused("This is a surface already, whose traits are kept as they are", **options)
        surface = saved
        if bbox is not None:
            rows, columns = _cut(as_surface(saved).grid, bbox)
            surface = saved.isel(y=rows, x=columns)
    else:
        surface = _derived(dem, land_cover, legend, resolution, bbox)
    grid = Grid.of_terrain(standardise_dem(surface["elevation"]))
    for name, source in (extra or {}).items():
        surface = surface.assign(extra_traits(name, source, grid))
    rasters = [dem, land_cover, *(extra or {}).values()]
    in_memory = [each for each in rasters if isinstance(each, xr.DataArray | xr.Dataset)]
    paths = [each for each in rasters if not isinstance(each, xr.DataArray | xr.Dataset | None)]
    files = [file for each in paths for file in expand(each)]
    credits = [credit for each in in_memory for credit in credits_in(each.attrs)]
    return as_read_from(surface.rio.write_crs(grid.crs_text), files, credits)


def _derived(
    dem: Paths | Terrain,
    land_cover: RasterLike | None,
    legend: Legend | None,
    resolution: float | None,
    bbox: Sequence[float] | None,
) -> xr.Dataset:
    with opened_terrain(dem) as terrain:
        grid = terrain.grid(resolution)
        elevation = terrain.as_dem(grid if bbox is None else grid[_cut(grid, bbox)])
        cells = Surface.of(elevation)
        surroundings = _surroundings(terrain, cells, land_cover, legend)
    traits = derive_traits(cells.grid, cells.elevation, surroundings)
    variables = {
        name: xr.Variable(elevation.dims, values, describe_trait(name))
        for name, values in zip(traits.names, _in_memory_if_small(traits), strict=True)
    }
    surface = credited(elevation.to_dataset().assign(variables), terrain.credits)
    if land_cover is None:
        return surface
    # A coordinate, since every variable is taken for a trait.
    sea = sea_cells(cells, surroundings).astype(np.int8)
    return surface.assign_coords(sea=(elevation.dims, sea, SEA_ATTRS))


def _saved_surface(dem: Paths | Terrain) -> xr.Dataset | None:
    """The surface that `dem` is or names, or None if it is plain terrain."""
    if not isinstance(dem, xr.Dataset | xr.DataArray):
        file, *others = expand(dem)
        if others or not (is_zarr(file) or file.lower().endswith(NETCDF)):
            return None
        with naming(file):
            dem = xr.open_dataset(file, engine="zarr" if is_zarr(file) else None, chunks={})
    return _with_its_crs(dem) if isinstance(dem, xr.Dataset) and _has_traits(dem) else None


def _has_traits(ds: xr.Dataset) -> bool:
    return any(scale_of(str(name)) for name in ds)


def _with_its_crs(surface: xr.Dataset) -> xr.Dataset:
    """xarray opens a file's CRS as one more variable."""
    return surface.set_coords({"spatial_ref"} & set(surface.data_vars))


def as_surface(dem: Terrain) -> Surface:
    """With the traits that it holds. A plain DEM holds none."""
    if not isinstance(dem, xr.Dataset) or not _has_traits(dem):
        return Surface.of(standardise_dem(dem))
    dem = _with_its_crs(dem)
    if "elevation" not in dem:
        raise InputError("The surface has no 'elevation'. Make it with open_surface.")
    names = tuple(
        str(name)
        for name, layer in dem.data_vars.items()
        if name != "elevation" and set(layer.dims) == {"y", "x"}
    )
    layers = [dem[name].transpose("y", "x").astype(np.float32).data for name in names]
    stacked = da.stack([da.asarray(layer, chunks=BLOCK_SIDE) for layer in layers])
    surface = Surface.of(standardise_dem(dem["elevation"]))
    sea = dem.coords["sea"].transpose("y", "x").values > 0.5 if "sea" in dem.coords else None
    return replace(surface, traits=TraitStack(names, stacked.rechunk({0: -1})), sea=sea)


def with_traits(surface: Surface, known: Surface | None = None) -> Surface:
    """A plain DEM gets the traits of its terrain. They see on into the `known`, if it fits."""
    if surface.traits:
        return surface
    terrain = TerrainTiles.of(surface)
    if known and not is_the_same_terrain(terrain, surface.grid, known):
        known = None
    surroundings = _surroundings(terrain, surface, known=known)
    traits = derive_traits(surface.grid, surface.elevation, surroundings)
    stacked = da.asarray(_in_memory_if_small(traits), chunks=traits.stacked.chunks)
    return replace(surface, traits=TraitStack(traits.names, stacked))


def _in_memory_if_small(traits: TraitStack) -> np.ndarray | da.Array:
    _, rows, columns = traits.stacked.shape
    return traits.stacked if rows * columns > MOST_CELLS_IN_MEMORY else compute_now(traits.stacked)


def _surroundings(
    terrain: TerrainTiles,
    cells: Surface,
    land_cover: RasterLike | None = None,
    legend: Legend | None = None,
    known: Surface | None = None,
) -> Surroundings:
    km = reach_km(has_cover=land_cover is not None)
    grid = surrounding_grid(known.grid if known else terrain.grid(), cells.grid, km)
    height = terrain.heights(grid)
    if known:
        remembered = TerrainTiles.of(known).heights(grid)
        height = np.where(np.isnan(remembered), height, remembered)
    layers = {HEIGHT: ground_only(height)}
    if land_cover is not None:
        layers |= with_the_sea(read_land_cover(land_cover, legend, grid), height, grid.spacing_km)
    surroundings = Surroundings.of(grid, layers)
    if land_cover is not None:
        _warn_of_gaps_in_cover(cells, surroundings)
    return surroundings


def _warn_of_gaps_in_cover(cells: Surface, surroundings: Surroundings) -> None:
    sample = cells.thinned(cells.stride_for(SAMPLE_CELLS))
    cover = surroundings.at(sample.grid, surroundings.layers["built_up"])
    lacking = np.isnan(cover[np.isfinite(sample.elevation)])
    if lacking.sum() > 0.01 * lacking.size:
        warn(
            f"The land cover has no data for {lacking.mean():.0%} of the map. Fog is less certain "
            "there, and is marked as not applicable."
        )


def _cut(grid: Grid, bbox: Sequence[float]) -> Window:
    """The rows and columns of the cells whose centres lie in the box."""
    west, south, east, north = checked_bbox(bbox)
    longitude, latitude = np.meshgrid(np.linspace(west, east, 21), np.linspace(south, north, 21))
    x, y = grid.from_degrees(longitude.ravel(), latitude.ravel())
    rows = np.flatnonzero((grid.y >= y.min()) & (grid.y <= y.max()))
    columns = np.flatnonzero((grid.x >= x.min()) & (grid.x <= x.max()))
    if not len(rows) or not len(columns):
        raise InputError(
            f"bbox {tuple(bbox)}, as (west, south, east, north) in degrees, holds no cell of the "
            "terrain."
        )
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
