"""What tells where a map is and how large: its axes and its scale bar."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import Locator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from fogmap.geo.grid import Grid
from fogmap.geo.ground import wrapped
from fogmap.plot.ground import km_per_unit_at_the_middle
from fogmap.plot.style import INK, Layer

MOST_TICKS = 7
CHARACTER_INCHES, LINE_INCHES, GAP_INCHES = 0.07, 0.2, 0.12  # Of the ticks' labels.
BAR_SHARE = 0.25  # Of the map's width, at most.
# Corners for the scale bar, best first, with whether each is on the right and at the top.
CORNERS = {
    "lower left": (0, 0), "lower right": (1, 0), "upper left": (0, 1), "upper right": (1, 1)
}  # fmt: skip
CORNER_WIDTH, CORNER_HEIGHT = 0.3, 0.12  # As shares of the map.


class _RoomyLocator(Locator):
    """Round values whose labels touch neither each other nor those of the next panel."""

    def __call__(self) -> list[float]:
        axis = self.axis
        assert isinstance(axis, Axis)
        ax, is_x = axis.axes, axis is axis.axes.xaxis
        start, end = sorted(axis.get_view_interval())
        per_inch = (end - start) * ax.figure.dpi / max(ax.bbox.width if is_x else ax.bbox.height, 1)
        least = (end - start) / MOST_TICKS
        for step in np.array([1, 2, 5, 10, 20, 50]) * 10 ** np.floor(np.log10(least)):
            ticks = step * np.arange(np.ceil(start / step), np.floor(end / step) + 1)
            longest = max(map(len, axis.get_major_formatter().format_ticks(ticks)), default=0)
            size = per_inch * (CHARACTER_INCHES * longest if is_x else LINE_INCHES)
            if step >= max(least, size + GAP_INCHES * per_inch):
                break
        margin = size / 2 if is_x else 0
        return [tick for tick in ticks.tolist() if start + margin <= tick <= end - margin]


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
    ax.xaxis.set_major_locator(_RoomyLocator())
    ax.yaxis.set_major_locator(_RoomyLocator())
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
