"""Values as points on a chart, with their intervals and whatever else is known of them."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fogmap.maps.captions import interval_name
from fogmap.maps.colours import DIVERGING, DOUBTFUL
from fogmap.maps.kinds import bound_names, is_change, value_name
from fogmap.plot.style import COLOURS, GREY, NOT_SIGNIFICANT, SIGNIFICANT, UNRELIABLE, Legend

LESS, MORE = DIVERGING[0], DIVERGING[-1]


def draw_points(
    ax: Axes, positions: np.ndarray, series: xr.Dataset, *, sideways: bool = False
) -> Legend:
    """Points and not bars, so that no fog looks different from no count.

    `series` runs along the `positions`. It may hold what was `observed`.
    """
    values = series[value_name(series)].values
    size = 5.0 if sideways or len(positions) < 30 else 3.0

    def mark(which: np.ndarray, along: np.ndarray, marker: str = "o", **look: object) -> Line2D:
        xy = (along[which], positions[which]) if sideways else (positions[which], along[which])
        style = {"ls": "", "marker": marker, "ms": size, "zorder": 3, "clip_on": False} | look
        return ax.add_line(Line2D(*xy, in_layout=False, **style))  # type: ignore[arg-type]

    key: Legend = {}
    every = np.ones(len(values), bool)
    colours = np.full(len(values), COLOURS[0])
    if is_change(series):
        colours = np.where(values < 0, LESS, MORE)
    hollow = series.significant.values != 1 if "significant" in series else ~every
    for colour in dict.fromkeys(colours.tolist()):
        points = mark((colours == colour) & ~hollow, values, color=colour)
        if hollow.any():
            mark((colours == colour) & hollow, values, color=colour, mfc="white")
    if "significant" in series:
        key[SIGNIFICANT] = Line2D([], [], ls="", marker="o", color=GREY, ms=5)
        key[NOT_SIGNIFICANT] = Line2D([], [], ls="", marker="o", color=GREY, ms=5, mfc="white")
    if bounds := bound_names(series):
        draw = ax.hlines if sideways else ax.vlines
        lower, upper = (series[name].values for name in bounds)
        draw(positions, lower, upper, colors=colours.tolist(), alpha=0.35, lw=0.6 * size)
        colour = GREY if is_change(series) else COLOURS[0]
        key[interval_name(series)] = Line2D([], [], color=colour, alpha=0.4, lw=3)
    if "observed" in series and series.observed.notnull().any():
        key["Predicted"] = points
        key["Observed"] = mark(every, series.observed.values, "x", color="black", zorder=4)
    if "applicable" in series and (far := series.applicable.values == 0).any():
        key[UNRELIABLE] = mark(far, values, mfc="none", mec=DOUBTFUL, ms=1.8 * size)
    if np.isnan(values).all():
        ax.text(0.5, 0.5, "No count", ha="center", color=GREY, transform=ax.transAxes)
    return key


def value_limits(
    shown: Iterable[xr.Dataset], highest: float | None, *, signed: bool
) -> tuple[float, float]:
    """The ends of an axis that holds all that is shown. It starts at zero or is centred on it."""
    sizes = [
        np.abs(each[name].values).ravel()
        for each in shown
        for name in (value_name(each), *bound_names(each), "observed")
        if name in each
    ]
    reach = highest or 1.06 * float(np.fmax.reduce(np.concatenate(sizes), initial=0)) or 1
    return -reach if signed else 0, reach


def hide_what_is_beyond(ax: Axes) -> None:
    """Points are not clipped, so that one at zero is whole. One past `highest` must be."""
    (left, right), (bottom, top) = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    for line in ax.lines:
        x, y = np.asarray(line.get_xydata()).T
        if ((x < left) | (x > right) | (y < bottom) | (y > top)).any():
            line.set_clip_on(True)
