"""The ground under a map: its shaded relief, the sea and the coast."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from fogmap.errors import InputError
from fogmap.geo.grid import Grid, Window
from fogmap.geo.ground import distance, position
from fogmap.geo.surface import Surface
from fogmap.plot.cells import draw_image
from fogmap.plot.style import LEAST_SEEN, Layer, Legend

SEA, NO_DATA, LAND = "#dcebf7", "#d6d4cf", "#f6f5f0"
COAST, EDGE = "#3f5666", "#8f8d88"
# Slopes are exaggerated until the steep ones are at 45°, but a plain must not look like hills.
STEEP_SHARE, MOST_EXAGGERATION = 0.98, 25
# Shading alters the colours that values are read from, so it stays this faint.
DARKEST, LIGHTEST = 0.3, 0.25
LEAST_CELLS_SHADED = 10  # Along a side. Fewer show no relief, and would only seem miscoloured.


@dataclass(frozen=True)
class Ground:
    """Arrays on the grid that is drawn. What is unknown is NaN, or not sea."""

    grid: Grid
    elevation: np.ndarray
    sea: np.ndarray

    @classmethod
    def unknown(cls, grid: Grid) -> Self:
        return cls(grid, np.full(grid.shape, np.nan), np.zeros(grid.shape, bool))

    @classmethod
    def of_surface(cls, surface: Surface, window: Window) -> Self:
        elevation = surface.elevation[window]
        sea = np.zeros(elevation.shape, bool) if surface.sea is None else surface.sea[window]
        return cls(surface.grid[window], elevation, sea)

    @classmethod
    def of_map(cls, maps: xr.Dataset, surface: Surface | None) -> Self:
        """What the map carries, unless the user's `surface` tells."""
        grid = Grid.of_map(maps)
        elevation, sea = (_carried(maps, name, grid) for name in ("elevation", "sea"))
        if surface is not None:
            row, column, inside = surface.cells_under(*grid.cells)
            if not inside.any():
                raise InputError("The terrain lies nowhere under the map. Pass a dem= that does.")
            inside, under = inside.reshape(grid.shape), (row, column)
            elevation = np.where(inside, surface.elevation[under].reshape(grid.shape), elevation)
            if surface.sea is not None:
                sea = np.where(inside, surface.sea[under].reshape(grid.shape), sea)
        return cls(grid, elevation, sea > 0.5)

    def draw(self, ax: Axes, mapped: np.ndarray | None = None) -> Legend:
        """`mapped` are the cells that have a colour. With none, the land is a plain base."""
        land = np.isfinite(self.elevation)
        coloured = land if mapped is None else mapped
        sea = self.sea & ~coloured
        image = self._shading.copy()
        image[sea] = _bytes(SEA)
        ax.set_facecolor(NO_DATA)
        if mapped is None:
            draw_image(ax, self.grid, land[..., None] * _bytes(LAND), zorder=Layer.CELLS)
        if image.any():
            draw_image(ax, self.grid, image, zorder=Layer.RELIEF, gid="ground")
        land = ~sea & (land | coloured)
        self._divide(ax, land, ~land & ~sea, "edge", EDGE, 0.3)
        # Where the sea meets no data, that may only be where the land cover ends.
        self._divide(ax, land, sea, "coast", COAST, 0.45)

        key: Legend = {}
        if sea.any():
            key["Sea"] = Patch(facecolor=SEA, edgecolor=COAST, linewidth=0.45)
        if (~sea & ~coloured).mean() > LEAST_SEEN:
            key["No data"] = Patch(facecolor=NO_DATA, edgecolor=EDGE, linewidth=0.45)
        return key

    def _divide(
        self, ax: Axes, land: np.ndarray, beyond: np.ndarray, name: str, colour: str, width: float
    ) -> None:
        """Draw a line wherever these two kinds of cell meet."""
        if land.any() and beyond.any() and min(land.shape) > 1:
            sides = np.ma.array(land.astype("f4"), mask=~(land | beyond))
            ax.contour(
                self.grid.x, self.grid.y, sides, [0.5], colors=colour,
                linewidths=width, zorder=Layer.COAST,
            ).set_gid(name)  # fmt: skip

    @cached_property
    def _shading(self) -> np.ndarray:
        """White on slopes that face the north-west and black on the others, as RGBA bytes."""
        image = np.zeros((*self.grid.shape, 4), np.uint8)
        if min(self.grid.shape) < LEAST_CELLS_SHADED:
            return image
        light = self._light()
        image[light > 0, :3] = 255
        image[..., 3] = 255 * np.abs(light) * np.where(light > 0, LIGHTEST, DARKEST)
        return image

    def _light(self) -> np.ndarray:
        """From -1 in full shade to 1 in full light."""
        grid = self.grid
        east_km, north_km = km_per_unit_at_the_middle(grid)
        rise_north, rise_east = np.gradient(
            self.elevation / 1000,
            (grid.y[1] - grid.y[0]) * north_km,
            (grid.x[1] - grid.x[0]) * east_km,
        )
        facing = (rise_east - rise_north) / np.sqrt(2)
        known = np.isfinite(facing)
        if not known.any():
            return np.zeros(grid.shape)
        steep = max(np.quantile(np.abs(facing[known]), STEEP_SHARE), 1 / MOST_EXAGGERATION)
        return np.tanh(1.5 * np.nan_to_num(facing) / steep)


def km_per_unit_at_the_middle(grid: Grid) -> tuple[float, float]:
    """Along x and y, on the ground. Degrees and Mercator's metres are not what they say."""
    width, height = grid.steps
    x = grid.x.mean() + np.array([-width, width, 0, 0]) / 2
    y = grid.y.mean() + np.array([0, 0, -height, height]) / 2
    west, east, south, north = position(*grid.to_degrees(x, y))
    return float(distance(west, east) / width), float(distance(south, north) / height)


def _carried(maps: xr.Dataset, name: str, grid: Grid) -> np.ndarray:
    if name in maps.coords and set(maps[name].dims) == set(grid.dims):
        return maps[name].transpose(*grid.dims).values
    return np.full(grid.shape, np.nan)


def _bytes(colour: str) -> np.ndarray:
    return np.round(255 * np.array(to_rgba(colour))).astype(np.uint8)
