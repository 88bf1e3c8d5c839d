"""What all figures share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, wraps
from typing import Literal, ParamSpec, TypeVar

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from fogmap.write.qgis_xml import NOT_IN_XML

P = ParamSpec("P")
R = TypeVar("R")
Legend = dict[str, Artist]

WIDTH = 7.0  # Inches. A page's width, and still legible on a phone.
LABEL_WIDTH = 36  # Characters in a line of an upright label.
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
MARKERS = "os^Dv<P"
GREY, INK = "#8a8f98", "#1c1f24"
LEAST_SEEN = 0.001  # A smaller share of a map needs no place in its legend.
UNRELIABLE = "Unlike the stations: unreliable"
SIGNIFICANT, NOT_SIGNIFICANT = "Significant", "Not significant"
# matplotlib's own font has Cyrillic, but no Korean, Chinese or Japanese.
FALLBACK_FONTS = (
    "Noto Sans CJK KR", "Noto Sans CJK JP", "Malgun Gothic", "Apple SD Gothic Neo", "NanumGothic",
    "Microsoft YaHei", "Arial Unicode MS",
)  # fmt: skip


class Layer:
    """What lies over what on a map. The user's own lines, at matplotlib's 2, cover the ground."""

    CELLS, RELIEF, MARKS, COAST, OVERLAYS, DOTS, NAMES, FRAME = 0, 0.2, 0.4, 0.6, 0.8, 3, 4, 5


def styled(draw: Callable[P, R]) -> Callable[P, R]:
    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.rc_context(_settings()):
            return draw(*args, **kwargs)

    return drawn


@cache
def _settings() -> dict:
    fonts = [name for name in FALLBACK_FONTS if name in get_font_names()]
    return {
        "font.family": ["DejaVu Sans", *fonts, "sans-serif"],
        "font.size": 10,
        "text.usetex": False,
        "text.parse_math": True,  # Or the backslashes of `plain` would show.
        "axes.titlesize": 10.5,
        "figure.titlesize": 12,
        "figure.labelsize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e6e8eb",
        "hatch.linewidth": 0.6,
        "legend.frameon": False,
        "legend.fontsize": 9,
    }


def panels(
    count: int,
    columns: int,
    height: float,
    extra: float = 0.6,
    *,
    layout: Literal["constrained", "compressed"] = "constrained",
    sharex: bool = False,
    sharey: bool = False,
    width_ratios: Sequence[float] | None = None,
) -> tuple[Figure, np.ndarray]:
    """A figure and its `count` axes. `height` is that of a row, and `extra` the rest, in inches."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((WIDTH, rows * height + extra), dpi=130, layout=layout)
    axes = figure.subplots(
        rows, columns, squeeze=False, sharex=sharex, sharey=sharey, width_ratios=width_ratios
    ).ravel()
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def plain(text: object, longest: int = 200) -> str:
    """Anyone's text, such that matplotlib does not take it for a formula."""
    shown = NOT_IN_XML.sub("\ufffd", str(text))
    return (shown if len(shown) <= longest else f"{shown[: longest - 1]}…").replace("$", r"\$")


def station_name(station: object, names: Mapping[str, str] | None) -> str:
    name = str((names or {}).get(str(station), station))
    return name if len(name) <= 24 else f"{name[:23]}…"


def look(index: int) -> dict[str, str]:
    """A colour and a marker, so that neither alone has to tell series apart."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """Label the rows 0, 1, ... from the top down."""
    labels = [plain(name, 44) for name in names]
    ax.set_yticks(np.arange(len(labels)), labels, fontsize=9)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")


def legend_below(figure: Figure, entries: Mapping[str, Artist], columns: int = 4) -> None:
    labels = [plain(label, 60) for label in entries]
    figure.legend(list(entries.values()), labels, loc="outside lower center", ncols=columns)
