"""The user's own borders, roads and points, drawn over a map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self, TypeAlias

import numpy as np
import shapely
from geopandas import GeoDataFrame, GeoSeries
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal, Stroke

from fogmap.errors import warn
from fogmap.geo.grid import Grid
from fogmap.plot.names import Label
from fogmap.plot.style import INK, Layer, Legend
from fogmap.read.vectors import read_vectors
from fogmap.regions.shapes import near_the_map, with_short_edges

Shapes: TypeAlias = GeoDataFrame | GeoSeries | str | PathLike
# What `overlays=` takes. Those in a mapping get a place in the legend.
Overlays: TypeAlias = Shapes | Sequence[Shapes] | Mapping[str, Shapes]

# None of these is on the colour scales. Marker and colour change from one overlay to the next.
COLOURS = (INK, "#b0127a", "#7a4a00", "#5b2a9d")
MARKERS = "s^Dv"
BORDER_WIDTH, LINE_WIDTH = 0.6, 1.3
MARKER_POINTS = 4.5


@dataclass(frozen=True)
class Overlay:
    """What lies on the map, as rows of x and y in its CRS."""

    title: str | None
    number: int
    borders: list[np.ndarray]
    lines: list[np.ndarray]
    points: np.ndarray
    labels: list[Label]

    @classmethod
    def of(cls, source: Shapes, grid: Grid, title: str | None, number: int) -> Self:
        table = read_vectors(source, "overlays").reset_index(drop=True)
        # Twice, since a collection may hold shapes of several parts.
        parts = table.geometry.explode().explode()
        is_point = parts.geom_type == "Point"
        points = near_the_map(parts[is_point], grid)
        points = points[~points.is_empty]
        positions = _in_map_units(points, grid)
        xy = shapely.get_coordinates(positions)
        column = next((name for name in table if str(name).lower() == "name"), None)
        names = table[column][points.index] if column else [None] * len(xy)
        return cls(
            title,
            number,
            borders=_paths(parts[parts.geom_type == "Polygon"].boundary, grid),
            lines=_paths(parts[parts.geom_type.isin(["LineString", "LinearRing"])], grid),
            points=xy,
            labels=[
                Label(x, y, name)
                for (x, y), name in zip(xy, names, strict=True)
                if isinstance(name, str) and name
            ],
        )

    @property
    def is_empty(self) -> bool:
        return not (self.borders or self.lines or len(self.points))

    def draw(self, ax: Axes) -> Legend:
        colour = COLOURS[self.number % len(COLOURS)]
        shared = {"zorder": Layer.OVERLAYS, "gid": "overlay"}
        key = None
        for paths, width in ((self.borders, BORDER_WIDTH), (self.lines, LINE_WIDTH)):
            if paths:
                # A pale casing keeps a line seen on dark cells.
                casing = [Stroke(linewidth=2.2 * width, foreground="white", alpha=0.7), Normal()]
                lines = LineCollection(paths, colors=colour, linewidths=width, capstyle="round")
                lines.set(path_effects=casing, **shared)
                ax.add_collection(lines, autolim=False)
                key = Line2D([], [], color=colour, linewidth=width)
        if len(self.points):
            (key,) = ax.plot(
                *self.points.T, MARKERS[self.number % len(MARKERS)], color=colour,
                ms=MARKER_POINTS, mec="white", mew=0.6,
            )  # fmt: skip
            key.set(**shared)
        return {self.title: key} if self.title and key else {}


def overlays_on(grid: Grid, overlays: Overlays | None) -> list[Overlay]:
    sources: list[tuple[str | None, Shapes]]
    if overlays is None:
        return []
    if isinstance(overlays, Mapping):
        sources = [(str(title), source) for title, source in overlays.items()]
    elif isinstance(overlays, list | tuple):
        sources = [(None, source) for source in overlays]
    else:
        sources = [(None, overlays)]
    placed = [Overlay.of(source, grid, title, i) for i, (title, source) in enumerate(sources)]
    for each in placed:
        if each.is_empty:
            warn(f"Overlay {each.title or each.number + 1} has nothing on the map. Check its CRS.")
    return placed


def _paths(lines: GeoSeries, grid: Grid) -> list[np.ndarray]:
    near = with_short_edges(near_the_map(lines.reset_index(drop=True), grid))
    parts = shapely.get_parts(_in_map_units(near, grid))
    return [shapely.get_coordinates(part) for part in parts if not part.is_empty]


def _in_map_units(shapes: GeoSeries, grid: Grid) -> np.ndarray:
    """By way of degrees, since a map may count its longitudes on past 180."""
    return shapely.transform(
        shapes.to_crs(4326).to_numpy(), lambda xy: np.column_stack(grid.from_degrees(*xy.T))
    )
