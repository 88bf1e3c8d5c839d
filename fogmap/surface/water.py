"""Tell the sea from lakes and rivers. Most land covers have one class for them all."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from fogmap.geo.surface import Surface
from fogmap.surface.surroundings import Surroundings
from fogmap.surface.traits import HEIGHT

HIGHEST_SEA = 1.0
DEEPER_THAN_A_POLDER = -8.0
LEAST_SEA_KM2 = 100.0
# Water this near to the open sea is its shore. A coarse land cover blurs that so far.
SHORE_KM = 6.0
# The terrain's coast and the land cover's may lie so many cells of the surroundings apart.
COAST_MISMATCH_CELLS = 2
SEA_ATTRS = {
    "long_name": "whether a cell with no terrain is known to be sea or other open water",
    "flag_values": np.array([0, 1], np.int8),
    "flag_meanings": "land_or_unknown sea",
}


def ground_only(height: np.ndarray) -> np.ndarray:
    """Without what may be sea, so that it matters little how a DEM stores that."""
    return np.where((height == 0) | (height < DEEPER_THAN_A_POLDER), np.nan, height)


def with_the_sea(
    cover: Mapping[str, np.ndarray], height: np.ndarray, cell_km: float
) -> dict[str, np.ndarray]:
    """The shares of cover, with `water` left for inland water alone.

    The sea is any wide water in which the terrain has no land. NoData in the terrain is not
    enough, since that may be a neighbouring country.
    """
    has_no_land = ~(height > HIGHEST_SEA)
    tells_the_sea = np.nansum(cover["sea"]) > 0
    wet = cover["sea"] if tells_the_sea else cover["water"]
    open_sea = _wide((wet > 0.5) & has_no_land, LEAST_SEA_KM2 / cell_km**2)
    if not open_sea.any():
        return dict(cover)

    cover = dict(cover)
    if not tells_the_sea:
        by_the_sea = cell_km * ndimage.distance_transform_edt(~open_sea) <= SHORE_KM
        cover["sea"] = cover["water"] * by_the_sea
        cover["water"] = cover["water"] - cover["sea"]

    # WorldCover and CORINE end a little way out to sea. What lies nearer to land stays unknown.
    unknown = np.isnan(wet) & has_no_land
    nearest_known = ndimage.distance_transform_edt(
        unknown, return_distances=False, return_indices=True
    )
    further_out = unknown & open_sea[tuple(nearest_known)]
    return {kind: np.where(further_out, kind == "sea", share) for kind, share in cover.items()}


def sea_cells(cells: Surface, surroundings: Surroundings) -> np.ndarray:
    """Which of the cells with no elevation the land cover shows to be under water."""
    layers, grid = surroundings.layers, surroundings.grid
    wet = layers["sea"] + layers["water"] > 0.5
    has_terrain = np.isfinite(layers[HEIGHT])
    reach = 2 * COAST_MISMATCH_CELLS + 1
    # A thin strip between the water and the terrain is no foreign land.
    wet |= ndimage.maximum_filter(wet, reach) & ndimage.maximum_filter(has_terrain, reach)
    column, row = grid.to_pixels(cells.grid.x, cells.grid.y)
    under_cells = wet.take(row.astype(int), 0, mode="clip").take(column.astype(int), 1, mode="clip")
    return under_cells & np.isnan(cells.elevation)


def _wide(cells: np.ndarray, least_cells: float) -> np.ndarray:
    """Those that are part of a patch of at least so many."""
    patch, _ = ndimage.label(cells)
    return cells & (np.bincount(patch.ravel()) >= least_cells)[patch]
