"""Stations on a map, in the colours of their values."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fogmap.geo.grid import Grid
from fogmap.maps.colours import DOUBTFUL
from fogmap.maps.kinds import value_name
from fogmap.plot.scale import Scale
from fogmap.plot.style import NOT_SIGNIFICANT, SIGNIFICANT, UNRELIABLE, Layer, Legend

LARGEST, SMALLEST = 48, 6  # The area of a dot, in square points.
LESSER_RIM = "#555a62"
SHARE_OVER_CELLS, SHARE_ALONE = 0.022, 0.07  # Of a panel: what all its dots may cover.


class Dots(NamedTuple):
    """The stations that lie on a map and have a value, in its CRS."""

    x: np.ndarray
    y: np.ndarray
    stations: xr.Dataset

    @classmethod
    def of(cls, stations: xr.Dataset, grid: Grid) -> Self:
        if not has_positions(stations):
            return cls(np.empty(0), np.empty(0), stations.isel(station=[]))
        x, y = grid.from_degrees(stations.longitude.values, stations.latitude.values)
        west, south, east, north = grid.bounds
        shown = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        shown &= stations[value_name(stations)].notnull().values
        return cls(x[shown], y[shown], stations.isel(station=shown))

    @property
    def values(self) -> np.ndarray:
        return self.stations[value_name(self.stations)].values.astype(float)

    @property
    def stand_out(self) -> np.ndarray:
        """Whether each gets a full dot. All do, but for trends that are not significant."""
        if "significant" not in self.stations:
            return np.ones(len(self.x), bool)
        return self.stations.significant.values == 1

    def draw(self, ax: Axes, sizes: "DotSizes", scale: Scale) -> Legend:
        key: Legend = {}
        colours, full = scale.colours.to_rgba(self.values), self.stand_out
        dots = partial(ax.scatter, zorder=Layer.DOTS)
        if "significant" in self.stations:
            key = {
                f"{SIGNIFICANT} at a station": dot_key(),
                NOT_SIGNIFICANT: dot_key(LESSER_RIM, 4),
            }
            rest = self.x[~full], self.y[~full], sizes.lesser, colours[~full]
            dots(
                *rest,
                edgecolors=LESSER_RIM,
                linewidths=0.15 * sizes.lesser**0.5,
                gid="lesser stations",
            )
        x, y, rim = self.x[full], self.y[full], 0.12 * sizes.full**0.5
        # A white ring under the black one, so that a dot shows on dark cells too.
        dots(x, y, sizes.full, "white", linewidths=2.8 * rim)
        dots(x, y, sizes.full, colours[full], edgecolors="k", linewidths=rim, gid="stations")
        if "applicable" in self.stations and (far := self.stations.applicable.values == 0).any():
            ring = 2.6 * np.where(full, sizes.full, sizes.lesser)[far]
            dots(self.x[far], self.y[far], ring, "none", edgecolors=DOUBTFUL, linewidths=0.8)
            key[UNRELIABLE] = dot_key(DOUBTFUL, 9)
        return key


def has_positions(stations: xr.Dataset) -> bool:
    if not {"longitude", "latitude"} <= set(stations.coords):
        return False
    return bool((stations.longitude + stations.latitude).notnull().any())


class DotSizes(NamedTuple):
    """Areas in square points."""

    full: float
    lesser: float

    @classmethod
    def of(cls, panels: Collection[Dots], square_inches: float, *, over_cells: bool) -> Self:
        """The more dots a panel has, the smaller they are, so that they leave the map seen."""
        room = (SHARE_OVER_CELLS if over_cells else SHARE_ALONE) * square_inches * 72**2
        most = max([1, *(len(dots.x) for dots in panels)])
        most_full = max([1, *(dots.stand_out.sum() for dots in panels)])
        lesser = np.clip(room / most / 2, SMALLEST / 2, LARGEST / 3)
        return cls(float(np.clip(room / most_full, SMALLEST, min(LARGEST, 6 * lesser))), lesser)


def dot_key(rim: str = "black", points: float = 6.5) -> Line2D:
    return Line2D([], [], ls="", marker="o", ms=points, mfc="white", mec=rim, mew=0.8)
