"""What a figure of a result shows: which cells, and a panel for which periods, years and limits."""

from collections import Counter
from typing import NamedTuple

import xarray as xr

from fogmap import progress
from fogmap.geo.grid import grid_dims
from fogmap.maps.difference import recognised
from fogmap.maps.kinds import is_anomaly, is_change, value_name
from fogmap.maps.layers import ANNUAL, check_dims
from fogmap.maps.selection import as_selected
from fogmap.maps.views import View, views_of, without_flat_layers
from fogmap.plot.periods import Wanted, chosen_periods, period_title

MOST_CELLS = 700  # Along a side: about the pixels of a panel.
MOST_PANELS = 12  # Anomalies show all their years if those take no more.

Views = dict[View, xr.Dataset]


class Choice(NamedTuple):
    """The user's wishes for the panels."""

    periods: Wanted = None
    every_year: bool = False  # The years were chosen, so none is left out.
    one_panel: bool = False


def thinned(maps: xr.Dataset) -> xr.Dataset:
    """The maps computed, with no more cells than a figure can show. A difference is marked."""
    check_dims(maps, also=["visibility", "hour"])
    maps = without_flat_layers(as_selected(maps))
    maps = maps.drop_vars(f"{value_name(maps)}_members", errors="ignore")
    every = {
        dim: slice(None, None, -(-maps.sizes[dim] // MOST_CELLS)) for dim in grid_dims(maps) or ()
    }
    (sample,) = progress.compute(maps.isel(every), label="Mapping")
    return sample if is_change(sample) else recognised(sample)


def chosen_views(maps: xr.Dataset, choice: Choice) -> Views:
    """A view for each panel. One with no values is left out, unless it was asked for."""
    views = views_of(maps, _years_of_anomalies(maps, choice))
    filled = {view for view, each in views.items() if has_any(each)} or {next(reversed(views))}
    with_values = {view.period for view in filled}
    if choice.periods is None:
        held = dict.fromkeys(view.period for view in views if view.period in with_values)
        wants_the_year = choice.one_panel or maps.sizes.get("visibility", 1) > 1
        periods = [ANNUAL] if wants_the_year and ANNUAL in held else [*chosen_periods(held, None)]
    else:
        periods = [*chosen_periods(dict.fromkeys(view.period for view in views), choice.periods)]

    wanted = [view for view in views if view.period in periods]
    wanted.sort(key=lambda view: (*view.order[:2], periods.index(view.period)))
    # A period that was asked for keeps its panels if they are all that it has.
    wanted = [view for view in wanted if view in filled or view.period not in with_values]
    if len(wanted) > MOST_PANELS or choice.one_panel:
        wanted = wanted if choice.every_year else _of_the_latest_year(wanted)
    return {view: views[view] for view in wanted}


def has_any(maps: xr.Dataset) -> bool:
    return bool(maps[value_name(maps)].notnull().any())


def panel_titles(views: Views, *, short: bool = False) -> list[str]:
    """Each names its period, and whatever else tells it from the others."""
    several_years = len({view.year for view in views}) > 1
    titles = []
    for view in views:
        parts = [f"Under {view.visibility:g} m"] if view.visibility else []
        parts += [str(view.year)] if several_years else []
        if not (several_years and {each.period for each in views} == {ANNUAL}):
            parts.append(period_title(view.period, short=short or bool(parts)))
        titles.append(("\n" if short or view.visibility else ", ").join(parts))
    return titles


def as_shown(maps: xr.Dataset, views: Views) -> xr.Dataset:
    """For a heading: anomalies with the one year shown, or with none if the panels name several."""
    years = sorted({view.year for view in views if view.year})
    if not years:
        return maps
    return maps.sel(year=years) if len(years) == 1 else maps.isel(year=slice(0))


def _years_of_anomalies(maps: xr.Dataset, choice: Choice) -> list[int] | None:
    """A long record is cut to those that might be shown, since each year's views take time."""
    if not is_anomaly(maps) or "year" not in maps.dims or choice.every_year:
        return None
    values = maps[value_name(maps)]
    filled = values.notnull().any(set(values.dims) - {"year"})
    return sorted(maps.year.values[filled.values].tolist())[-MOST_PANELS - 1 :] or None


def _of_the_latest_year(views: list[View]) -> list[View]:
    """A record often ends in a year that has only begun, so this is the last of the fullest."""
    panels = Counter(view.year for view in views)
    latest = max(panels, key=lambda year: (panels[year], year or 0))
    return [view for view in views if view.year == latest]
