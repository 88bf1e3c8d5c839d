"""Stations on a map, in the colours of their values."""

from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fogmap.geo.grid import Grid
from fogmap.maps.colours import DOUBTFUL
from fogmap.maps.kinds import value_name
from fogmap.plot.scale import Scale
from fogmap.plot.style import GREY, NOT_SIGNIFICANT, SIGNIFICANT, UNRELIABLE, Layer, Legend

# The area of a dot in square points: at most, at least, and that of all the dots to a panel's.
LARGEST, SMALLEST, SHARE_OF_PANEL = 48, 7, 0.022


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

    def draw(self, ax: Axes, size: float, scale: Scale) -> Legend:
        """A trend that is not significant gets a smaller dot, with a grey rim."""
        if not len(self.x):
            return {}
        key: Legend = {}
        faint = np.zeros(len(self.x), bool)
        if "significant" in self.stations:
            faint = self.stations.significant.values != 1
            key = {SIGNIFICANT + " at a station": dot_key(), NOT_SIGNIFICANT: dot_key(GREY, 4)}
            size *= 1.5
        sizes = np.where(faint, 0.4 * size, size)
        rim = 0.7 if size > 20 else 0.5
        # A white ring under the dark one, so that a dot shows on dark cells too.
        ax.scatter(self.x, self.y, sizes, "white", linewidths=3 * rim, zorder=Layer.DOTS)
        ax.scatter(
            self.x, self.y, sizes, scale.colours.to_rgba(self.values), linewidths=rim,
            edgecolors=np.where(faint, GREY, "black").tolist(), zorder=Layer.DOTS, gid="stations",
        )  # fmt: skip
        if "applicable" in self.stations and (far := self.stations.applicable.values == 0).any():
            key[UNRELIABLE] = ax.scatter(
                self.x[far], self.y[far], 2.6 * sizes[far], "none", edgecolors=DOUBTFUL,
                linewidths=0.8, zorder=Layer.DOTS,
            )  # fmt: skip
        return key


def has_positions(stations: xr.Dataset) -> bool:
    if not {"longitude", "latitude"} <= set(stations.coords):
        return False
    return bool((stations.longitude + stations.latitude).notnull().any())


def dot_size(count: int, panel_square_inches: float) -> float:
    """In square points. The more dots there are, the smaller, so that they leave the map seen."""
    fair_share = SHARE_OF_PANEL * panel_square_inches * 72**2 / max(count, 1)
    return float(np.clip(fair_share, SMALLEST, LARGEST))


def dot_key(rim: str = "black", points: float = 6.5) -> Line2D:
    return Line2D([], [], ls="", marker="o", ms=points, mfc="white", mec=rim, mew=0.8)
