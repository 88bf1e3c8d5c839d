"""`maps.fog.plot`, which chooses the figure that suits a result."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from fogmap.errors import InputError
from fogmap.geo.grid import grid_dims
from fogmap.maps.captions import heading, saying_if_simulated
from fogmap.maps.kinds import value_name
from fogmap.maps.layers import PLACE_DIMS, check_dims
from fogmap.model.definition import FogDefinition
from fogmap.options import check_choice, listed, refuse_unused
from fogmap.plot.charts import place_chart, profile_chart
from fogmap.plot.cycle import month_by_hour
from fogmap.plot.map_figure import MapOptions, map_of_cells, map_of_stations
from fogmap.plot.names import Names, check_names, station_names
from fogmap.plot.observed import observed_views, with_observed
from fogmap.plot.overlays import Overlays
from fogmap.plot.panels import Choice, as_shown, chosen_views, thinned
from fogmap.plot.ranking import ranked_views, ranking_chart
from fogmap.plot.sheet import Sheet
from fogmap.plot.style import styled
from fogmap.surface.dataset import Terrain, as_surface

Kind = Literal["map", "chart"]

MOST_POINTS_CHARTED = 50  # More are a network, which by default is a map.


@styled
def fog_maps(
    maps: xr.Dataset,
    stations: xr.Dataset | None = None,
    *,
    periods: str | list[str] | None = None,
    years: int | Iterable[int] | None = None,
    title: str | None = None,
    highest: float | None = None,
    definition: FogDefinition | None = None,
    kind: Kind | None = None,
    dem: Terrain | None = None,
    names: Names = None,
    overlays: Overlays | None = None,
    cmap: str | Colormap | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw fog days or fog hours, or their difference, anomaly or trend.

    A grid gets a map of each season or month, points a ranked chart, one place a chart by year or
    period, and one row of cells a profile.

    Parameters
    ----------
    maps
        The result, or any selection from it.
    stations
        Reports or counts, to show what was observed in the same periods. On a trend or an anomaly,
        the stations' own trend or anomaly.
    periods
        The panels, as "annual" or ["DJF", "SON"]. By default, those that have values.
    years
        The years to average, or of anomalies, to show. By default all, or the latest of many.
    title
        In place of the one that says what is shown.
    highest
        The top of the scale. By default, a few extreme cells may lie beyond it.
    definition
        Of fog at the `stations`, for maps that record none.
    kind
        For points, "chart" or "map". By default they are mapped if there are over 50, or if
        `dem`, `overlays` or `cmap` is given.
    dem
        Terrain or a surface, for the relief and the coast where the result does not carry them.
    names
        By default, a few stations are named on a map. True names all that fit, and False none. A
        list chooses the stations, and a mapping from ids gives them other names.
    overlays
        GeoDataFrames or vector files, in any CRS: one, a list, or a mapping by legend title.
    cmap
        A matplotlib colormap, or its name.
    ax
        Your own axes, for one panel. That is the whole year, unless `periods` says otherwise. On
        a map, their x and y are those of its CRS.

    Returns
    -------
    matplotlib.figure.Figure
        With `ax`, the one that holds it.
    """
    if highest is not None and not 0 < highest < np.inf:
        raise InputError(f"highest must be a positive number, not {highest}.")
    if kind is not None:
        check_choice("kind", kind, Kind)
    maps = _in_years(maps, years)
    maps = maps.squeeze([dim for dim in (*PLACE_DIMS, "hour") if maps.sizes.get(dim) == 1])
    check_names(maps if "station" in maps.coords else stations, names)
    of_maps = {"dem": dem, "overlays": overlays, "cmap": cmap}
    if _is_a_daily_cycle(maps):
        unused = {"stations": stations, "periods": periods, "kind": kind, "ax": ax} | of_maps
        refuse_unused("With no hour selected, this figure shows fog by month and hour", **unused)
        return month_by_hour(_renamed(maps, names), highest=highest, title=title)

    check_dims(maps, also=["visibility"])
    maps = _without_empty_points(thinned(maps))
    choice = Choice(periods, every_year=years is not None, one_panel=ax is not None)
    if _is_mapped(maps, kind, any(each is not None for each in of_maps.values())):
        surface = None if dem is None else as_surface(dem)
        options = MapOptions(highest, cmap, names, overlays, surface, ax)
        sheet, usual_title = _map(maps, stations, definition, choice, options)
    else:
        refuse_unused("This figure is a chart and not a map", **of_maps)
        sheet, usual_title = _chart(maps, stations, definition, choice, highest, names, ax)

    shown = saying_if_simulated(usual_title if title is None else title, maps.attrs.get("source"))
    sheet.add_title(shown, above_the_panels=title is None)
    return sheet.figure


def _in_years(maps: xr.Dataset, years: int | Iterable[int] | None) -> xr.Dataset:
    if years is None:
        return maps
    if "year" not in maps.dims:
        refuse_unused("This result has no years to choose from", years=years)
    held = maps.year.values.tolist()
    if not listed(years) or not set(listed(years)) <= set(held):
        raise InputError(f"years must be among {min(held)} to {max(held)}, not {years!r}.")
    return maps.sel(year=sorted(set(listed(years))))


def _is_a_daily_cycle(maps: xr.Dataset) -> bool:
    is_spread = any(dim in maps.dims for dim in PLACE_DIMS if dim != "station")
    return "hour" in maps.dims and "fog_hours" in maps and not is_spread


def _renamed(maps: xr.Dataset, names: Names) -> xr.Dataset:
    if "station" not in maps.coords:
        return maps
    texts = np.reshape(station_names(maps, names), maps.station.shape)
    return maps.assign_coords(name=(maps.station.dims, texts))


def _without_empty_points(maps: xr.Dataset) -> xr.Dataset:
    """Of a long record's thousands of stations, only a few dozen may have a trend."""
    if "station" not in maps.dims:
        return maps
    values = maps[value_name(maps)]
    filled = values.notnull().any(set(values.dims) - {"station"}).values
    return maps.isel(station=filled) if filled.any() else maps


def _as_one_of_many(place: xr.Dataset) -> xr.Dataset:
    own = [name for name in ("longitude", "latitude", "name") if name in place.coords]
    return place.reset_coords(own).expand_dims("station", axis=-1).set_coords(own)


def _is_mapped(maps: xr.Dataset, kind: Kind | None, has_map_options: bool) -> bool:
    if "station" in maps.coords:
        is_network = maps.station.size > MOST_POINTS_CHARTED
        return kind == "map" if kind else is_network or has_map_options
    is_grid = grid_dims(maps) is not None
    if kind and is_grid != (kind == "map"):
        raise InputError(f"This result makes no {kind}. kind= is for results at points.")
    return is_grid


def _map(
    maps: xr.Dataset,
    stations: xr.Dataset | None,
    definition: FogDefinition | None,
    choice: Choice,
    options: MapOptions,
) -> tuple[Sheet, str]:
    if "station" in maps.coords and "station" not in maps.dims:
        maps = _as_one_of_many(maps)
    views = chosen_views(maps, choice)
    if grid_dims(maps):
        sheet = map_of_cells(maps, views, observed_views(maps, stations, definition), options)
    else:
        sheet = map_of_stations(maps, views, options)
    return sheet, heading(as_shown(maps, views))


def _chart(
    maps: xr.Dataset,
    stations: xr.Dataset | None,
    definition: FogDefinition | None,
    choice: Choice,
    highest: float | None,
    names: Names,
    ax: Axes | None,
) -> tuple[Sheet, str]:
    if "station" in maps.dims:
        views, observed = ranked_views(maps, choice), observed_views(maps, stations, definition)
        sheet = ranking_chart(maps, views, observed, highest=highest, names=names, ax=ax)
        return sheet, heading(as_shown(maps, views))
    if stations is not None and "station" not in maps.coords:
        raise InputError(
            "Stations cannot be drawn on a chart of one cell or one row. Plot it without "
            "stations=, or count at the stations themselves with fog_days(model, at=stations)."
        )
    if along := [dim for dim in PLACE_DIMS if dim in maps[value_name(maps)].dims]:
        return profile_chart(maps, along[0], choice, highest=highest, ax=ax)
    place = with_observed(maps, stations, definition)
    return place_chart(place, choice, highest=highest, names=names, ax=ax)
