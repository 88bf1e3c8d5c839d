"""What tells where a map is and how large: its axes and its scale bar."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from fogmap.geo.grid import Grid
from fogmap.geo.ground import wrapped
from fogmap.plot.ground import km_per_unit_at_the_middle
from fogmap.plot.style import INK, Layer

BAR_SHARE = 0.25  # Of the map's width, at most.
# Corners for the scale bar, best first, with whether each is on the right and at the top.
CORNERS = {
    "lower left": (0, 0), "lower right": (1, 0), "upper left": (0, 1), "upper right": (1, 1)
}  # fmt: skip
CORNER_WIDTH, CORNER_HEIGHT = 0.3, 0.12  # As shares of the map.


class _RoomyLocator(MaxNLocator):
    """matplotlib leaves room for labels of three digits, and "126.25°E" is longer."""

    def __init__(self, inches_apart: float, inches_from_ends: float = 0) -> None:
        """A label too near an end would run into those of the next panel."""
        super().__init__(steps=[1, 2, 5, 10], min_n_ticks=1)
        self._inches_apart = inches_apart
        self._inches_from_ends = inches_from_ends

    def __call__(self) -> list[float]:
        assert isinstance(self.axis, Axis)
        ax = self.axis.axes
        inches = (ax.bbox.width if self.axis is ax.xaxis else ax.bbox.height) / ax.figure.dpi
        self.set_params(nbins=int(np.clip(inches / self._inches_apart, 2, 7)))
        start, end = sorted(self.axis.get_view_interval())
        margin = (end - start) * self._inches_from_ends / inches
        return [tick for tick in super().__call__() if start + margin <= tick <= end - margin]


def aspect_of(grid: Grid) -> float:
    _, south, _, north = grid.bounds
    return 1 / np.cos(np.deg2rad((south + north) / 2)) if grid.crs.is_geographic else 1


def tallness(grid: Grid) -> float:
    """The map's height over its width, as it is drawn."""
    west, south, east, north = grid.bounds
    return aspect_of(grid) * (north - south) / (east - west)


def draw_frame(ax: Axes, grid: Grid, *, left: bool, bottom: bool) -> None:
    """With labels on the `left` and at the `bottom`, if so asked."""
    west, south, east, north = grid.bounds
    ax.set(xlim=(west, east), ylim=(south, north), aspect=aspect_of(grid))
    ax.xaxis.set_major_locator(_RoomyLocator(0.65, 0.2))
    ax.yaxis.set_major_locator(_RoomyLocator(0.45))
    ax.xaxis.set_major_formatter(partial(_tick_label, grid, "EW"))
    ax.yaxis.set_major_formatter(partial(_tick_label, grid, "NS"))
    ax.tick_params(labelsize=8, length=2, labelleft=left, labelbottom=bottom, colors="#555")
    ax.spines[:].set(visible=True, color="#8f8d88", linewidth=0.6, zorder=Layer.FRAME)
    ax.grid(visible=False)


def draw_scale_bar(ax: Axes, grid: Grid, mapped: np.ndarray, points: np.ndarray) -> Artist:
    """In the corner with the fewest `points` (x, y) and `mapped` cells. It holds mid-map."""
    west, _, east, _ = grid.bounds
    km_per_unit, _ = km_per_unit_at_the_middle(grid)
    most = BAR_SHARE * (east - west) * km_per_unit
    lengths = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most))
    km = lengths[lengths <= most][-1]
    bar = AnchoredSizeBar(
        ax.transData, km / km_per_unit, f"{km:g} km" if km >= 1 else f"{1000 * km:g} m",
        _emptiest_corner(grid, mapped, points), pad=0.35, borderpad=0.5, sep=2, label_top=True,
        color=INK, fontproperties=FontProperties(size=7), zorder=Layer.FRAME, gid="scale bar",
    )  # fmt: skip
    bar.size_bar.get_children()[0].set(linewidth=1.8, joinstyle="miter")
    bar.patch.set(alpha=0.75, linewidth=0)
    bar.set_in_layout(False)
    return ax.add_artist(bar)


def _emptiest_corner(grid: Grid, mapped: np.ndarray, points: np.ndarray) -> str:
    west, south, east, north = grid.bounds

    def clutter(corner: str) -> float:
        right, top = CORNERS[corner]

        def near(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            across, up = (x - west) / (east - west), (y - south) / (north - south)
            return abs(across - right) < CORNER_WIDTH, abs(up - top) < CORNER_HEIGHT

        columns, rows = near(grid.x, grid.y)
        cells = mapped[rows][:, columns]
        return np.logical_and(*near(*points.T)).sum() + round(cells.sum() / max(cells.size, 1), 1)

    return min(CORNERS, key=clutter)


def _tick_label(grid: Grid, sides: str, value: float, _position: int) -> str:
    if not grid.crs.is_geographic:
        return f"{value * grid.km_per_unit:g} km"
    value = wrapped(round(value, 6))
    return f"{abs(value):g}°{sides[int(value < 0)] if value else ''}"
