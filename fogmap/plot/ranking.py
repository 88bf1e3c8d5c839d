"""Results at points, as a chart of named rows from the foggiest down."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fogmap.errors import InputError
from fogmap.maps.captions import quantity
from fogmap.maps.kinds import is_signed, value_name
from fogmap.maps.layers import ANNUAL
from fogmap.plot.marks import draw_points, hide_what_is_beyond, value_limits
from fogmap.plot.names import Names, station_names
from fogmap.plot.panels import Choice, Views, chosen_views, has_any, panel_titles
from fogmap.plot.sheet import Sheet
from fogmap.plot.style import GREY, Legend, name_rows, panels

MOST_ROWS = 200
MOST_COLUMNS = 5
ROW_INCHES = 0.2
LONGEST_NAME = 28


def ranked_views(maps: xr.Dataset, choice: Choice) -> Views:
    """By default the whole year comes first, with the seasons beside it. Months are too many."""
    views = chosen_views(maps, choice)
    if choice.periods is not None or choice.one_panel or maps.sizes.get("visibility", 1) > 1:
        return views
    if len(years := {view.year for view in views}) > 1:
        if choice.every_year:
            return views
        return ranked_views(maps.sel(year=[max(filter(None, years))]), choice)
    whole = chosen_views(maps, choice._replace(one_panel=True))
    whole = {view: each for view, each in whole.items() if view.period == ANNUAL}
    return whole if whole and len(views) >= MOST_COLUMNS else whole | views


def ranking_chart(
    maps: xr.Dataset,
    views: Views,
    observed: Views,
    *,
    highest: float | None,
    names: Names,
    ax: Axes | None,
) -> Sheet:
    """A row for each point and a panel for each view, with what stations `observed` there."""
    order = _ranked(views)
    if len(order) > MOST_ROWS:
        raise InputError(
            f"A chart holds at most {MOST_ROWS} points, and these are {len(order):,}. Select some, "
            "or plot them with kind='map'."
        )
    shown = {
        view: _with_observed(each, observed.get(view)).isel(station=order)
        for view, each in views.items()
    }
    columns = len(shown) if len(shown) <= MOST_COLUMNS else 4
    sheet = Sheet.borrowing(ax, len(shown)) if ax else _sheet(shown, columns, len(order))
    labels = [_shortened(name) for name in station_names(maps.isel(station=order), names)]
    titles = panel_titles(shown, short=columns > 2)
    key: Legend = {}
    for i, (panel, (view, series)) in enumerate(zip(sheet.axes, shown.items(), strict=True)):
        key |= draw_points(panel, np.arange(len(order)), series, sideways=True)
        # The seasons share a scale. The year and each limit of visibility have their own.
        alike = [
            each
            for other, each in shown.items()
            if (other.period == ANNUAL, other.visibility)
            == (view.period == ANNUAL, view.visibility)
        ]
        panel.set(title=titles[i], xlim=value_limits(alike, highest, signed=is_signed(maps)))
        name_rows(panel, labels)
        _finish_panel(panel, is_first=i % columns == 0, narrow=columns > 2, signed=is_signed(maps))
    sheet.label_values(quantity(maps), "x")
    sheet.add_legend(key)
    return sheet


def _ranked(views: Views) -> np.ndarray:
    """By the whole year, or else the mean of what is shown. Points with no value are left out."""
    years = [each for view, each in views.items() if view.period == ANNUAL and has_any(each)]
    scores = []
    for basis in (list(views.values()), years or list(views.values())):
        values = xr.DataArray(
            [each[value_name(each)].values for each in basis], dims=("view", "at")
        )
        scores.append(-values.mean("view").values)
    order = np.lexsort(scores)  # NaN comes last.
    has_value = np.isfinite(scores[0][order])
    return order[has_value] if has_value.any() else order


def _with_observed(view: xr.Dataset, observed: xr.Dataset | None) -> xr.Dataset:
    if observed is None:
        return view
    values = observed[value_name(observed)].reset_coords(drop=True)
    return view.assign(observed=values.reindex(station=view.station.values).variable)


def _sheet(shown: Views, columns: int, rows: int) -> Sheet:
    has_seasons_beside = len({view.period == ANNUAL for view in shown}) > 1
    ratios = [2 if has_seasons_beside and view.period == ANNUAL else 1 for view in shown]
    figure, axes = panels(
        len(shown), columns, ROW_INCHES * max(rows, 4) + 0.6, 1.1,
        width_ratios=ratios if len(shown) == columns else None,
    )  # fmt: skip
    return Sheet(figure, list(axes))


def _finish_panel(ax: Axes, *, is_first: bool, narrow: bool, signed: bool) -> None:
    ax.tick_params(labelleft=is_first, labelsize=8.5)
    # A tick at the very end would run into the next panel's first.
    ticks = MaxNLocator(
        4 if narrow else 6, steps=[1, 2, 5, 10], prune="both" if signed else "upper"
    )
    ax.xaxis.set_major_locator(ticks)
    ax.grid(axis="y", linewidth=0.4)
    ax.title.set_fontsize(9.5 if narrow else 10.5)
    if signed:
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.spines["left"].set_visible(False)
    hide_what_is_beyond(ax)


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
