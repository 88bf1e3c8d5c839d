"""A route on the map, above the profile of its fog."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from geopandas import GeoDataFrame, GeoSeries
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from fogmap.errors import InputError, TooLittleData
from fogmap.geo.grid import Grid
from fogmap.maps.captions import (
    capitalised,
    quantity,
    saying_if_simulated,
    years_text,
)
from fogmap.maps.colours import DOUBTFUL
from fogmap.maps.selection import by_limit
from fogmap.model.skill import DO_NOT_RELY
from fogmap.plot.charts import UNRELIABLE
from fogmap.plot.overlays import Overlays
from fogmap.plot.results import fog_maps
from fogmap.plot.style import COLOURS, WIDTH, Legend, legend_below, plain, styled
from fogmap.regions.ranking import MAIN_QUANTITY, foggiest_first, main_column, name_column
from fogmap.regions.shapes import window_around

MOST_ROADS = 8
RANKS_MARKED = 3
MARGIN = 0.2  # Around the route, as a share of its extent.
MAP_INCHES = 4.6
CAVEAT = "The stations do not confirm the differences between places."
HALO = [withStroke(linewidth=2.5, foreground="white")]


@styled
def route(
    maps: xr.Dataset,
    segments: GeoDataFrame,
    *,
    title: str | None = None,
    overlays: Overlays | None = None,
) -> Figure:
    """The route on the map, above its fog from start to end. The foggiest segments are numbered.

    Parameters
    ----------
    maps
        Fog days or fog hours on a grid.
    segments
        What `maps.fog.by_region(road, segment_km=...)` gave. Several lines follow one another.
    title
        In place of the one that says what is shown.
    overlays
        More to draw on the map, such as towns with their names.
    """
    if not {"from_km", "to_km", "rank"} <= set(segments.columns):
        raise InputError("A route's profile needs its lines cut into segments, with segment_km.")
    column = main_column(segments)
    if segments[column].isna().all():
        raise TooLittleData("The route lies off the map, so it has no profile.")
    stretches = _end_to_end(segments)
    counted, _, _period = segments.attrs[MAIN_QUANTITY].rpartition(", ")
    same = [each for each in by_limit(maps).values() if counted.endswith(quantity(each))]
    if not same:
        raise InputError(f"The segments hold {counted}, and these maps do not.")
    around = same[0].isel(_window(segments, Grid.of_map(maps)))

    figure = Figure((WIDTH, MAP_INCHES + 3.3), dpi=130, layout="constrained")
    rows = figure.add_gridspec(2, 1, height_ratios=[MAP_INCHES, 2.8])
    on_map, profile = (figure.add_subfigure(rows[k]).add_subplot() for k in range(2))
    drawn = _with_the_route(segments.geometry, overlays)
    fog_maps(around, periods=column.rpartition("_")[2], overlays=drawn, ax=on_map)
    on_map.set_title("")
    _mark_on_the_map(on_map, stretches, Grid.of_map(around))
    key = _draw_profile(profile, stretches, column)
    if DO_NOT_RELY in maps.attrs.get("skill", ""):
        key[CAVEAT] = Patch(visible=False)
    if key:
        legend_below(figure, key, 2)

    title = title or "\n".join(map(capitalised, [segments.attrs[MAIN_QUANTITY], years_text(maps)]))
    figure.suptitle(plain(saying_if_simulated(title, maps.attrs.get("source"))), wrap=True)
    return figure


def _with_the_route(lines: GeoSeries, overlays: Overlays | None) -> Overlays:
    if isinstance(overlays, Mapping):
        return {"Route": lines, **overlays}
    if isinstance(overlays, list | tuple):
        return [lines, *overlays]
    return [lines] if overlays is None else [lines, overlays]


def _end_to_end(segments: GeoDataFrame) -> GeoDataFrame:
    """With `start` and `end` in kilometres along all the lines, and the number of each `line`."""
    segments = segments.sort_index()  # The user may have sorted them by rank.
    from_km, to_km = segments.from_km.to_numpy(), segments.to_km.to_numpy()
    is_new_line = np.diff(from_km, prepend=np.inf) <= 0
    if from_km[1:][is_new_line[1:]].any():
        raise InputError("The segments are out of their order along the road. Plot them unsorted.")
    if is_new_line.sum() > MOST_ROADS:
        raise InputError(
            f"A profile is of one route of up to {MOST_ROADS} lines, but these are "
            f"{is_new_line.sum():,}. Select one road, or merge its lines first."
        )
    line = is_new_line.cumsum() - 1
    lengths = pd.Series(to_km).groupby(line).max().to_numpy()
    before = (lengths.cumsum() - lengths)[line]
    return segments.assign(start=before + from_km, end=before + to_km, line=line)


def _window(segments: GeoDataFrame, grid: Grid) -> dict[str, slice]:
    """A square of cells around the route, so that a straight road does not make a sliver."""
    window = window_around(segments.geometry.reset_index(drop=True), grid)
    rows, columns = (each.stop - each.start for each in window.values())
    # Cells in degrees are narrower than they are tall.
    narrowness = np.cos(np.deg2rad(grid.y.mean())) if grid.crs.is_geographic else 1
    side = (1 + 2 * MARGIN) * max(rows, columns * narrowness, 10)
    wanted = side, 1.25 * side / narrowness
    return {
        dim: slice(max(int((cut.start + cut.stop - n) / 2), 0), int((cut.start + cut.stop + n) / 2))
        for (dim, cut), n in zip(window.items(), wanted, strict=True)
    }


def _mark_on_the_map(ax: Axes, stretches: GeoDataFrame, grid: Grid) -> None:
    in_degrees = shapely.get_coordinates(stretches.geometry.to_crs(4326).to_numpy())
    for vertex, km in ((0, stretches.start.iloc[0]), (-1, stretches.end.iloc[-1])):
        x, y = grid.from_degrees(*in_degrees[vertex])
        ax.plot(x, y, "o", color="white", mec="k", ms=6, zorder=20)
        ax.annotate(
            f"km {km:.0f}", (x, y), (-7, -7), textcoords="offset points", ha="right", va="top",
            fontsize=9, path_effects=HALO, zorder=20,
        )  # fmt: skip
    foggiest = foggiest_first(stretches).iloc[0]
    x, y = grid.from_degrees(foggiest.longitude, foggiest.latitude)
    ax.annotate(
        "foggiest", (x, y), (26, 18), textcoords="offset points", fontsize=9, path_effects=HALO,
        arrowprops={"arrowstyle": "->", "path_effects": HALO}, zorder=20,
    )  # fmt: skip


def _draw_profile(ax: Axes, stretches: GeoDataFrame, column: str) -> Legend:
    def steps(values: pd.Series) -> np.ndarray:
        return values.to_numpy(float).repeat(2)

    km = stretches[["start", "end"]].to_numpy().ravel()
    key: Legend = {}
    if f"{column}_lower" in stretches:
        bounds = steps(stretches[f"{column}_lower"]), steps(stretches[f"{column}_upper"])
        ax.fill_between(km, *bounds, color=COLOURS[0], alpha=0.15, lw=0)
        # Older matplotlib cannot put a subfigure's own band in the whole figure's legend.
        key["80% interval"] = Patch(color=COLOURS[0], alpha=0.15, lw=0)
    ax.plot(km, steps(stretches[column]), color=COLOURS[0])
    if "applicable" in stretches and (stretches.applicable < 0.5).any():
        unlike = stretches[column].where(stretches.applicable < 0.5)
        (key[UNRELIABLE],) = ax.plot(km, steps(unlike), color=DOUBTFUL, lw=2.5)
    for _, segment in foggiest_first(stretches).head(RANKS_MARKED).iterrows():
        middle = (segment.start + segment.end) / 2, segment[column]
        ax.annotate(str(segment["rank"]), middle, (0, 4), textcoords="offset points", ha="center")
    _name_the_lines(ax, stretches)
    counted = "fog hours" if column.startswith("fog_hours") else "fog days"
    ax.set(xlabel="km along the route", ylabel=counted)
    ax.set_ylim(min(0, stretches[column].min()), 1.15 * ax.get_ylim()[1])
    ax.margins(x=0.01)
    ax.grid(axis="y")
    return key


def _name_the_lines(ax: Axes, stretches: GeoDataFrame) -> None:
    names = name_column(stretches)
    for number, line in stretches.groupby("line"):
        start, end = line.start.iloc[0], line.end.iloc[-1]
        if number:
            ax.axvline(start, color="k", lw=0.6)
        if names and pd.notna(name := line[names].iloc[0]):
            room = int(80 * (end - start) / (stretches.end.iloc[-1] - stretches.start.iloc[0]))
            where = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "bottom"}
            ax.text((start + end) / 2, 1, plain(name, max(room, 3)), where, fontsize=9)
