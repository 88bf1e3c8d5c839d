"""Sea that a DEM stores as 0 or as depth, told from low land by the cube's land mask."""

import numpy as np
import xarray as xr
from scipy import ndimage

from fogmap.checks.sampling import land_mask
from fogmap.downscale.grid import Grid
from fogmap.downscale.terrain import dem_sample

SAMPLES = 2_000_000
DEEPER_THAN_A_POLDER = -8.0
EIGHT_WAYS = np.ones((3, 3), bool)


def without_sea(dem: xr.DataArray, cube: xr.Dataset) -> xr.DataArray:
    """The DEM with NaN for the sea, if it has any sea that is not NaN already.

    Sea is what lies at or below 0 in cells that the cube has no land in. It reaches on into the
    next cells, for as long as it stays exactly 0 or deep. Polders behind a dyke are neither.
    """
    heights = dem.values
    low = heights <= 0
    if not low.any() or low.all():
        return dem
    sea_cells = ~land_mask(cube)
    if not sea_cells.any() or sea_cells.all():
        return dem

    grid = Grid.of(cube)
    longitude, latitude, stride = dem_sample(dem, SAMPLES)
    cells, inside = grid.nearest(longitude, latitude), grid.covers(longitude, latitude)

    def under(mask: np.ndarray) -> np.ndarray:
        """From the cube's cells to the DEM's."""
        coarse = mask[cells] & inside
        return coarse.repeat(stride, 0).repeat(stride, 1)[: dem.shape[0], : dem.shape[1]]

    at_sea = under(sea_cells)
    if (at_sea & low).sum() <= (at_sea & np.isnan(heights)).sum():
        return dem  # This DEM marks its sea as NoData, so what lies low in it is land.
    by_the_coast = under(ndimage.binary_dilation(sea_cells, EIGHT_WAYS))
    like_sea = (heights == 0) | (heights < DEEPER_THAN_A_POLDER)
    holds_depths = (heights[at_sea & low] < 0).mean() > 0.5
    if holds_depths:  # They are slight near the shore.
        like_sea |= ndimage.binary_dilation(like_sea, EIGHT_WAYS, iterations=2, mask=low)
        like_sea |= at_sea & low
    sea = ndimage.binary_propagation(at_sea & like_sea, EIGHT_WAYS, by_the_coast & like_sea)
    return dem.where(~sea)
