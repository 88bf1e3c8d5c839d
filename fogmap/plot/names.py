"""Names beside the points of a map, wherever they cover nothing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from fogmap.errors import InputError
from fogmap.options import listed
from fogmap.plot.style import INK, Layer, plain

# What `names=` takes: whether to show them, the stations to name, or other names by id.
Names: TypeAlias = bool | Sequence[str] | Mapping[str, str] | None

LONGEST = 24
MOST_TRIED = 200
APART = 2.5  # In points.
USUAL_SHARE = 0.05  # Of a panel: what names cover unless they were asked for.
# Where a name may lie from its point, best first: right, left, above, below, and then slantwise.
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


class Label(NamedTuple):
    x: float
    y: float
    text: str


def station_names(stations: xr.Dataset, names: Names = None) -> list[str]:
    """The user's name for each, or else its own, or else its id."""
    ids = [str(station) for station in np.atleast_1d(stations.station.values)]
    own = np.atleast_1d(stations["name"].values) if "name" in stations.coords else ids
    given = {str(k): str(v) for k, v in names.items()} if isinstance(names, Mapping) else {}
    return [
        given.get(station, str(name) if isinstance(name, str) and name else station)
        for station, name in zip(ids, own, strict=True)
    ]


def are_asked_for(stations: xr.Dataset, names: Names) -> np.ndarray:
    """For each station, whether `names` asks for its name. A list holds ids or names."""
    if names is None or isinstance(names, bool):
        return np.full(stations.sizes["station"], bool(names))
    wanted = [str(each) for each in listed(names)]
    by_id = np.isin(stations.station.values.astype(str), wanted)
    return by_id | np.isin(station_names(stations), wanted)


def check_names(stations: xr.Dataset | None, names: Names) -> None:
    if names is None or isinstance(names, bool | Mapping):
        return
    known = set()
    if stations is not None and "station" in stations.coords:
        known = {*map(str, np.atleast_1d(stations.station.values)), *station_names(stations)}
    if unknown := [each for each in map(str, listed(names)) if each not in known]:
        raise InputError(f"names must list ids or names of the stations, and {unknown[0]} is none.")


class NamePlacer(Artist):
    """Places names as the figure is drawn, since only then is the size of the panel known.

    Earlier labels have first pick. One that fits on no side of its point stays hidden.
    """

    def __init__(
        self,
        ax: Axes,
        labels: Sequence[Label],
        points: np.ndarray,
        *,
        radius: float,
        share: float,
        avoid: Iterable[Artist],
    ) -> None:
        """All the `points` (x, y) are kept clear to a `radius` in points, and so is all in `avoid`.

        The names cover at most that `share` of the panel.
        """
        super().__init__()
        self._ax = ax
        self._texts = [_hidden_text(ax, label) for label in labels[:MOST_TRIED]]
        self._points = points
        self._radius = radius
        self._share = share
        self._avoid = list(avoid)
        self.set(zorder=Layer.NAMES - 0.01, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        point = self._ax.figure.dpi / 72  # In pixels.
        radius, panel = self._radius * point, self._ax.bbox
        centres = self._ax.transData.transform(self._points)
        taken = np.array([each.get_window_extent(renderer).extents for each in self._avoid])
        area_left = self._share * panel.width * panel.height
        for text in self._texts:
            text.set_visible(True)
            size = np.add(text.get_window_extent(renderer).size, point)
            offsets = SIDES * (size / 2 + radius + 0.3 * point)
            # Slantwise, a name tucks in beside its point.
            offsets[SIDES.all(axis=1), 1] *= 0.6
            own = self._ax.transData.transform(text.xy)
            middles = own + offsets
            boxes = np.hstack([middles - size / 2, middles + size / 2])
            # A name keeps further from other points than from its own, or it would seem theirs.
            clear = radius + APART * point * (np.abs(centres - own) > radius).any(1, keepdims=True)
            dots = np.hstack([centres - clear, centres + clear])
            free = np.flatnonzero(_are_free(boxes, np.vstack([taken, dots]), panel))
            text.set_visible(len(free) > 0 and size.prod() <= area_left)
            if text.get_visible():
                text.xyann = tuple(offsets[free[0]] / point)
                taken = np.vstack([taken, boxes[free[0]]])
                area_left -= size.prod()


def _hidden_text(ax: Axes, label: Label) -> Annotation:
    return ax.annotate(
        plain(" ".join(label.text.split()), LONGEST), (label.x, label.y), (0, 0),
        textcoords="offset points", ha="center", va="center", fontsize=6.5, color=INK,
        path_effects=[withStroke(linewidth=1.8, foreground="white", alpha=0.85)],
        zorder=Layer.NAMES, visible=False, in_layout=False, annotation_clip=False,
    )  # fmt: skip


def _are_free(boxes: np.ndarray, taken: np.ndarray, panel: Bbox) -> np.ndarray:
    """Boxes are rows of left, bottom, right and top."""
    low, high = boxes[:, None, :2], boxes[:, None, 2:]
    overlaps = np.all((low < taken[:, 2:]) & (high > taken[:, :2]), axis=2)
    inside = ((low >= panel.min) & (high <= panel.max)).all(axis=(1, 2))
    return np.asarray(inside & ~np.any(overlaps, axis=1))
