"""A figure of maps: of cells, of stations, or of stations on cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from textwrap import fill
from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.geo.ground import wrapped
from fogmap.geo.points import some_names
from fogmap.geo.surface import Surface
from fogmap.maps.captions import quantity
from fogmap.maps.colours import reach_of
from fogmap.maps.kinds import is_signed, value_name
from fogmap.maps.views import View
from fogmap.plot.cells import draw_cells
from fogmap.plot.dots import Dots, DotSizes, dot_key, has_positions
from fogmap.plot.frame import draw_frame, draw_scale_bar, tallness
from fogmap.plot.ground import Ground
from fogmap.plot.names import USUAL_SHARE, Label, NamePlacer, Names, are_asked_for, station_names
from fogmap.plot.overlays import MARKER_POINTS, Overlay, Overlays, overlays_on
from fogmap.plot.panels import MOST_CELLS, Views, has_any, panel_titles
from fogmap.plot.scale import Scale
from fogmap.plot.sheet import Sheet
from fogmap.plot.style import LABEL_WIDTH, SIGNIFICANT, WIDTH, Layer, Legend, panels, plain

# In inches: the width that the maps share, the most height of one row of them, and of all rows.
MAPS_WIDTH, ROW_HEIGHT, MAPS_HEIGHT = WIDTH - 1.55, 6.5, 8.0
AROUND_THE_MAPS = 1.05  # The height of the heading and the legend.
NARROW = 2.0  # A panel under so many inches wide gets a short title.
BULK_OF_DOTS = 0.9  # Among a few dozen stations, one summit is more than a few in a hundred.
CROWDED = 10  # Among more stations to a square inch, one cannot tell whose a name is.
BAR_INCHES = 0.16
MARGIN = 0.08  # Around stations, as a share of their spread.


@dataclass(frozen=True)
class MapOptions:
    """As `fog_maps` takes them."""

    highest: float | None
    cmap: str | Colormap | None
    names: Names
    overlays: Overlays | None
    surface: Surface | None
    ax: Axes | None


def map_of_cells(maps: xr.Dataset, views: Views, observed: Views, options: MapOptions) -> Sheet:
    """With what stations `observed` on top."""
    ground = Ground.of_map(maps, options.surface)
    cells = {view: each.transpose(*ground.grid.dims, ...) for view, each in views.items()}
    dots = {view: Dots.of(observed[view], ground.grid) for view in views if view in observed}
    return _Maps(maps, views, ground, cells, dots, options).draw()


def map_of_stations(maps: xr.Dataset, views: Views, options: MapOptions) -> Sheet:
    if not has_positions(maps):
        raise InputError("The stations have no positions, so they cannot be mapped.")
    placed = maps.isel(station=(maps.longitude + maps.latitude).notnull().values)
    if options.surface is None:
        ground = Ground.unknown(_box_around(placed))
    else:
        ground = _ground_around(placed, options.surface)
    dots = {view: Dots.of(each, ground.grid) for view, each in views.items()}
    return _Maps(maps, views, ground, {}, dots, options).draw()


@dataclass(frozen=True)
class _Maps:
    maps: xr.Dataset
    views: Views
    ground: Ground
    cells: Views  # Empty on a map of stations alone.
    dots: dict[View, Dots]
    options: MapOptions

    def draw(self) -> Sheet:
        grid, count = self.ground.grid, len(self.views)
        scale, overlays = self._scale(), overlays_on(grid, self.options.overlays)
        columns = _columns(self.views, tallness(grid))
        sheet, width = self._sheet(columns)
        area = width**2 * tallness(grid)
        sizes = DotSizes.of(self.dots.values(), area, over_cells=bool(self.cells))
        titles = panel_titles(self.views, short=width < NARROW)

        key: Legend = {}
        for i, (ax, view) in enumerate(zip(sheet.axes, self.views, strict=True)):
            key |= self._draw_panel(ax, view, scale, sizes)
            for overlay in overlays:
                key |= overlay.draw(ax)
            draw_frame(ax, grid, left=i % columns == 0, bottom=i + columns >= count)
            ax.set_title(titles[i])
        self._annotate(sheet.axes[0], next(iter(self.views)), overlays, sizes, area)
        self._add_colour_bar(sheet, scale)
        if SIGNIFICANT in key and not any(
            (each.significant == 1).any() for each in self.cells.values()
        ):
            key[f"{SIGNIFICANT}: no cell"] = key.pop(SIGNIFICANT)
        sheet.add_legend(key)
        return sheet

    def _sheet(self, columns: int) -> tuple[Sheet, float]:
        """With the width of a map on it, in inches."""
        tall, count = tallness(self.ground.grid), len(self.views)
        if self.options.ax is not None:
            sheet = Sheet.borrowing(self.options.ax, count)
            box = self.options.ax.bbox
            return sheet, min(box.width, box.height / tall) / sheet.figure.dpi
        width = _panel_width(count, columns, tall)
        # A flat map still needs the height for its colour bar's label.
        height = max(width * tall, 1.6 / -(-count // columns)) + 0.35
        # Maps that are thinner than their titles must stand apart.
        layout: Literal["compressed", "constrained"] = "compressed" if width > 1 else "constrained"
        figure, axes = panels(count, columns, height, AROUND_THE_MAPS, layout=layout)
        return Sheet(figure, list(axes)), width

    def _scale(self) -> Scale:
        name = value_name(self.maps)
        reaches = [reach_of(each[name].values, _applicable(each)) for each in self.cells.values()]
        reaches += [reach_of(dots.values, bulk=BULK_OF_DOTS) for dots in self.dots.values()]
        options = self.options
        return Scale.of(
            max(reaches), options.highest, signed=is_signed(self.maps), cmap=options.cmap
        )

    def _draw_panel(self, ax: Axes, view: View, scale: Scale, sizes: DotSizes) -> Legend:
        key: Legend = {}
        if self.cells:
            marks = draw_cells(ax, self.cells[view], self.ground.grid, scale)
            key = self.ground.draw(ax, self._mapped(view)) | marks
        elif self.options.surface is not None:
            key = self.ground.draw(ax)
        if view in self.dots and len(self.dots[view].x):
            of_dots = self.dots[view].draw(ax, sizes, scale)
            key |= of_dots or ({"Observed at a station": dot_key()} if self.cells else {})
        if not has_any(self.views[view]):
            ax.text(0.5, 0.5, "No complete period", ha="center", transform=ax.transAxes).set(
                zorder=Layer.NAMES
            )
        return key

    def _mapped(self, view: View) -> np.ndarray:
        if not self.cells:
            return np.isfinite(self.ground.elevation)
        return np.isfinite(self.cells[view][value_name(self.maps)].values)

    def _annotate(
        self, ax: Axes, view: View, overlays: list[Overlay], sizes: DotSizes, square_inches: float
    ) -> None:
        """The scale bar and the names. One panel has them for all."""
        names = self.options.names
        points = [np.empty((0, 2)), *(overlay.points for overlay in overlays)]
        labels = [label for overlay in overlays for label in overlay.labels]
        radius = MARKER_POINTS / 2 + 0.5
        if view in self.dots:
            dots = self.dots[view]
            points.append(np.column_stack([dots.x, dots.y]))
            labels += _labels(dots, names, is_crowded=len(dots.x) > CROWDED * square_inches)
            radius = max(radius, 0.6 * sizes.full**0.5 + 0.5)
        on_lines = [path for overlay in overlays for path in overlay.lines]
        in_the_way = np.vstack([*points, *on_lines])
        bar = draw_scale_bar(ax, self.ground.grid, self._mapped(view), in_the_way)
        if labels and names is not False:
            share = USUAL_SHARE if names is None or isinstance(names, Mapping) else 1
            placer = NamePlacer(
                ax, labels, np.vstack(points), radius=radius, share=share, avoid=[bar]
            )
            ax.add_artist(placer)

    def _add_colour_bar(self, sheet: Sheet, scale: Scale) -> None:
        name = value_name(self.maps)
        drawn = [each[name].values for each in self.cells.values()]
        drawn += [dots.values for dots in self.dots.values()]
        first = sheet.axes[0]
        add_bar = partial(
            first.figure.colorbar, scale.colours, ticks=scale.ticks, extend=scale.overflow(drawn),
            label=plain(fill(quantity(self.maps), LABEL_WIDTH)),
        )  # fmt: skip
        if sheet.is_borrowed:
            # As part of the axes, it keeps to the map's height and moves nothing else.
            bar = add_bar(cax=first.inset_axes((1.03, 0.1, 0.035, 0.8)))
        else:
            height = sheet.figure.get_figheight() - AROUND_THE_MAPS
            share = 1 if height < 3.5 else 0.7
            bar = add_bar(
                ax=sheet.axes, shrink=share, aspect=share * height / BAR_INCHES, pad=0.025
            )
        bar.outline.set_linewidth(0.5)  # type: ignore[operator]
        bar.ax.tick_params(labelsize=9, length=2.5)


def _applicable(view: xr.Dataset) -> np.ndarray | None:
    return view.applicable.values if "applicable" in view else None


def _labels(dots: Dots, names: Names, *, is_crowded: bool) -> list[Label]:
    """Those asked for come first, and then the most unusual, since a reader asks about those."""
    if not len(dots.x):
        return []
    texts, asked = station_names(dots.stations, names), are_asked_for(dots.stations, names)
    fills_up = not is_crowded and (names is None or isinstance(names, Mapping))
    order = np.lexsort([-np.abs(dots.values - np.median(dots.values)), ~dots.stand_out, ~asked])
    return [Label(dots.x[i], dots.y[i], texts[i]) for i in order if asked[i] or fills_up]


def _columns(views: Views, tall: float) -> int:
    """Those that make the largest maps, and leave few places empty. A row is a year or a limit."""
    count = len(views)
    periods = len({view.period for view in views})
    if 1 < periods <= 4 and count > periods and count % periods == 0:
        return periods

    def merit(columns: int) -> float:
        rows = -(-count // columns)
        width = _panel_width(count, columns, tall)
        used = count / (rows * columns) * min(columns * width / MAPS_WIDTH, 1)
        return width * used**2

    return max(range(1, min(count, 6) + 1), key=merit)


def _panel_width(count: int, columns: int, tall: float) -> float:
    rows = -(-count // columns)
    height = min(ROW_HEIGHT, max(MAPS_HEIGHT / rows, 1))
    return min(MAPS_WIDTH / columns, height / tall)


def _box_around(stations: xr.Dataset) -> Grid:
    """A grid of two cells each way, which only gives a map its bounds."""
    longitude = stations.longitude.values
    longitude = wrapped(longitude, west=longitude[0] - 180)  # They may lie across 180°.
    latitude = stations.latitude.values
    margin = max(MARGIN * np.ptp(longitude), MARGIN * np.ptp(latitude), 0.1)
    width, height = (np.ptp(axis) / 2 + margin for axis in (longitude, latitude))
    x = longitude.min() - margin + width * np.array([0.5, 1.5])
    y = latitude.min() - margin + height * np.array([0.5, 1.5])
    return Grid(x, y, (width, height))


def _ground_around(stations: xr.Dataset, surface: Surface) -> Ground:
    longitude, latitude = stations.longitude.values, stations.latitude.values
    grid = surface.grid
    inside = grid.covers(longitude, latitude)
    if not inside.any():
        raise InputError("No station lies on the terrain. Pass a dem= that reaches them, or none.")
    if not inside.all():
        outside = some_names(stations.station.values[~inside])
        warn(f"Not drawn, as they lie beyond the terrain: {outside}.")
    x, y = grid.from_degrees(longitude[inside], latitude[inside])
    km = max(MARGIN * max(np.ptp(x), np.ptp(y)) * grid.km_per_unit, 10 * grid.spacing_km, 10)
    window = grid.window(longitude[inside], latitude[inside], km)
    assert window is not None
    step = -(-max(each.stop - each.start for each in window) // MOST_CELLS)
    return Ground.of_surface(surface, tuple(slice(each.start, each.stop, step) for each in window))
