"""A map's cells in their colours, and the marks on those that are doubtful or significant."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from fogmap.geo.grid import Grid
from fogmap.maps.colours import doubtful_colour
from fogmap.maps.kinds import is_signed, value_name
from fogmap.plot.scale import Scale
from fogmap.plot.style import INK, LEAST_SEEN, SIGNIFICANT, UNRELIABLE, Layer, Legend


def draw_cells(ax: Axes, view: xr.Dataset, grid: Grid, scale: Scale) -> Legend:
    """`view` is on (row, column). Returns what needs a place in the legend."""
    values = view[value_name(view)].values
    colours = scale.colours
    draw_image(ax, grid, values, cmap=colours.cmap, norm=colours.norm, zorder=Layer.CELLS)
    mapped = np.isfinite(values)
    key: Legend = {}
    if "applicable" in view and (cells := mapped & (view.applicable.values == 0)).any():
        colour = doubtful_colour(is_signed(view))
        hatching = _hatch(ax, grid, cells, "unreliable", "////", colour, 0.45)
        key |= {UNRELIABLE: hatching} if cells.sum() > LEAST_SEEN * mapped.sum() else {}
    if "significant" in view:
        cells = mapped & (view.significant.values == 1)
        key[SIGNIFICANT] = _hatch(ax, grid, cells, "significant", "...", INK, 0)
    return key


def draw_image(ax: Axes, grid: Grid, values: np.ndarray, **options: object) -> None:
    x, y = grid.outer_edges
    extent = x[0], x[1], y[1], y[0]
    ax.imshow(values, extent=extent, origin="upper", interpolation="auto", **options)  # type: ignore[arg-type]


def _hatch(
    ax: Axes, grid: Grid, cells: np.ndarray, name: str, pattern: str, colour: str, width: float
) -> Patch:
    """It has no outline, which around many small patches would cover them. Returns its key."""
    if cells.any():
        # Cells are doubled and framed, so that the area follows their edges.
        mask = np.pad(cells.repeat(2, axis=0).repeat(2, axis=1), 1).astype("f4")
        row, column = (np.arange(size) / 2 - 0.25 for size in mask.shape)
        area = ax.contourf(
            *grid.from_pixels(column, row), mask, [0.5, 1.5], colors="none", hatches=[pattern],
            zorder=Layer.MARKS,
        )  # fmt: skip
        area.set(edgecolor=colour, linewidth=0, hatch_linewidth=width, rasterized=True, gid=name)
    return Patch(facecolor="none", edgecolor=colour, hatch=pattern, lw=0, hatch_linewidth=width)
