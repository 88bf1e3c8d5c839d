"""Results that make no map: those of one place, and those along one row or column of cells."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from pyproj import Transformer

from fogmap.geo.grid import crs_of
from fogmap.geo.ground import wrapped
from fogmap.maps.captions import capitalised, heading, interval_name, quantity, years_of
from fogmap.maps.colours import DOUBTFUL
from fogmap.maps.kinds import bound_names, is_anomaly, is_signed, value_name
from fogmap.maps.layers import ANNUAL, period_means, periods_of
from fogmap.maps.views import View, anomalies_by_period, by_visibility, views_of
from fogmap.plot.marks import draw_points, hide_what_is_beyond, value_limits
from fogmap.plot.names import Names, station_names
from fogmap.plot.panels import Choice, Views, as_shown, chosen_views, has_any, panel_titles
from fogmap.plot.periods import chosen_periods, period_title
from fogmap.plot.sheet import Sheet
from fogmap.plot.style import COLOURS, GREY, INK, SIGNIFICANT, UNRELIABLE, Legend, panels

AXIS_NAMES = {"x": "longitude", "y": "latitude"}


def place_chart(
    place: xr.Dataset, choice: Choice, *, highest: float | None, names: Names, ax: Axes | None
) -> tuple[Sheet, str]:
    """One place's values with their intervals, and a title for them. It may hold the `observed`.

    Several years get a panel for each season or month. One year, a mean or a trend gets a single
    panel, or one for each limit of visibility.
    """
    if not (where := _place_name(place, names)):
        # This may be a mean over an area, and a mean of intervals is not the mean's interval.
        place = place.drop_vars(bound_names(place))
    title = heading(place)
    if place.sizes.get("year", 1) > 1:
        sheet, key, shown = _by_year(place, choice, ax)
        if not is_anomaly(place):
            years = years_of(place)
            title = f"{capitalised(quantity(place))}, {years[0]}–{years[-1]}"
    else:
        sheet, key, shown = _by_period(place, choice, ax)
    _finish(sheet, key, place, shown, highest)
    return sheet, "\n".join(filter(None, [title, where]))


def profile_chart(
    row: xr.Dataset, along: str, choice: Choice, *, highest: float | None, ax: Axes | None
) -> tuple[Sheet, str]:
    """Each season or month along a row or column of cells, and a title for it."""
    if not _has_position(row):
        row = row.drop_vars(bound_names(row))
    shown = chosen_views(row, choice)
    sheet = _sheet(shown, ax)
    key: Legend = {}
    for panel, view in zip(sheet.axes, shown.values(), strict=True):
        key |= _draw_profile(panel, row[along].values, view)
    for panel in sheet.axes[-_columns(len(shown)) :]:
        panel.set_xlabel(_axis_name(row, along))
    _finish(sheet, key, row, list(shown.values()), highest)
    fixed = [
        f"along {_axis_name(row, axis)} {float(row[axis]):.7g}"
        for axis in ("x", "y", "longitude", "latitude")
        if axis in row.coords and row[axis].ndim == 0
    ]
    return sheet, "\n".join([heading(as_shown(row, shown)), *fixed])


def _draw_profile(ax: Axes, position: np.ndarray, view: xr.Dataset) -> Legend:
    values = view[value_name(view)].values
    key: Legend = {}
    ax.plot(position, values, color=COLOURS[0], marker=".", markersize=3)
    if bounds := bound_names(view):
        lower, upper = (view[name].values for name in bounds)
        key[interval_name(view)] = ax.fill_between(
            position, lower, upper, color=COLOURS[0], alpha=0.2, lw=0
        )
    if "significant" in view:
        sure = view.significant.values == 1
        (key[SIGNIFICANT],) = ax.plot(position[sure], values[sure], "o", color=INK, ms=3.5)
    if "applicable" in view and (far := view.applicable.values == 0).any():
        (key[UNRELIABLE],) = ax.plot(position[far], values[far], "o", mfc="none", mec=DOUBTFUL)
    ax.locator_params(axis="x", nbins=4)
    ax.ticklabel_format(axis="x", useOffset=False, style="plain")
    return key


def _by_year(
    place: xr.Dataset, choice: Choice, ax: Axes | None
) -> tuple[Sheet, Legend, list[xr.Dataset]]:
    years = place.year.values
    # The means over the years tell which panels have something to show.
    means = place.rename({value_name(place): "fog_days"})[["fog_days"]]
    panels_shown = chosen_views(means.drop_vars("blended", errors="ignore"), choice)
    at_limits = by_visibility(place)
    shown = {view: _yearly(at_limits[view.visibility], view.period) for view in panels_shown}
    sheet = _sheet(shown, ax)
    key: Legend = {}
    most_ticks = 9 // _columns(len(shown))
    for panel, series in zip(sheet.axes, shown.values(), strict=True):
        key |= draw_points(panel, years, series)
        panel.set_xlim(years.min() - 0.6, years.max() + 0.6)
        panel.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]))
        panel.ticklabel_format(axis="x", useOffset=False)
    return sheet, key, list(shown.values())


def _yearly(place: xr.Dataset, period: str) -> xr.Dataset:
    """One period's value in each year."""
    if is_anomaly(place):
        return anomalies_by_period(place)[period]
    if period in (held := periods_of(place)):
        return held[period]
    # A year's interval is not the sum of its seasons'.
    years = (place.isel(year=index) for index in range(place.sizes["year"]))
    return _in_a_row([_periods(year)[ANNUAL] for year in years])


def _by_period(
    place: xr.Dataset, choice: Choice, ax: Axes | None
) -> tuple[Sheet, Legend, list[xr.Dataset]]:
    place = place.isel(year=0) if "year" in place.dims else place
    held = {limit: _periods(each) for limit, each in by_visibility(place).items()}
    first = next(iter(held.values()))
    filled = {label: each for label, each in first.items() if has_any(each)}
    labels = [*chosen_periods(first if choice.periods else filled or first, choice.periods)]
    shown = {
        View(ANNUAL, visibility=limit): _in_a_row([periods[label] for label in labels])
        for limit, periods in held.items()
    }
    sheet = _sheet(shown, ax)
    is_narrow = len(shown) > 1 or sheet.is_borrowed
    texts = [period_title(label, short=is_narrow or len(labels) > 4) for label in labels]
    key: Legend = {}
    for panel, (view, series) in zip(sheet.axes, shown.items(), strict=True):
        key |= draw_points(panel, np.arange(len(labels)), series)
        panel.set_xticks(range(len(labels)), texts, fontsize=9, rotation=90 * is_narrow)
        panel.set_xlim(-0.6, len(labels) - 0.4)
        panel.set_title(f"Under {view.visibility:g} m" if view.visibility else "")
    return sheet, key, list(shown.values())


def _periods(place: xr.Dataset) -> dict[str, xr.Dataset]:
    """One year's value in each period, with what was `observed` if that is known."""
    held = {view.period: each for view, each in views_of(place).items()}
    if "observed" not in place:
        return held
    name = value_name(place)
    observed = period_means(place[["observed"]].rename(observed=name))
    return {label: each.assign(observed=observed[label][name]) for label, each in held.items()}


def _in_a_row(values: list[xr.Dataset]) -> xr.Dataset:
    return xr.concat([each.reset_coords(drop=True) for each in values], "position")


def _columns(panel_count: int) -> int:
    return min(panel_count, 2 if panel_count in (2, 4) else 3)


def _sheet(shown: Views, ax: Axes | None) -> Sheet:
    """With a titled panel for each view."""
    count = len(shown)
    if ax is None:
        height = 3.2 if count <= 3 else 2.0 if count <= 6 else 1.5
        figure, axes = panels(count, _columns(count), height, 1.2, sharey=True)
        sheet = Sheet(figure, list(axes))
    else:
        sheet = Sheet.borrowing(ax, count)
    for panel, title in zip(sheet.axes, panel_titles(shown), strict=True):
        panel.set_title(title)
    return sheet


def _finish(
    sheet: Sheet, key: Legend, maps: xr.Dataset, shown: list[xr.Dataset], highest: float | None
) -> None:
    """Give the panels their one scale."""
    limits = value_limits(shown, highest, signed=is_signed(maps))
    for ax in sheet.axes:
        ax.set_ylim(limits)
        ax.grid(axis="y")
        hide_what_is_beyond(ax)
        if is_signed(maps):
            ax.axhline(0, color=GREY, linewidth=0.8)
    sheet.label_values(quantity(maps), "y")
    sheet.add_legend(key)


def _has_position(maps: xr.Dataset) -> bool:
    return {"x", "y"} <= set(maps.coords) or {"longitude", "latitude"} <= set(maps.coords)


def _axis_name(maps: xr.Dataset, axis: str) -> str:
    crs = crs_of(maps)
    if axis not in AXIS_NAMES or crs is None:
        return axis
    return AXIS_NAMES[axis] if crs.is_geographic else f"{axis} ({crs.axis_info[0].unit_name})"


def _place_name(place: xr.Dataset, names: Names) -> str:
    """The station, or the cell's position. Empty if the counts do not say where they are."""
    if "station" in place.coords:
        (name,) = station_names(place, names)
        is_an_id = "name" not in place.coords and name == str(place.station.item())
        return f"Station {name}" if is_an_id else name
    if not _has_position(place):
        return ""
    if "longitude" in place.coords:
        longitude, latitude = float(place.longitude), float(place.latitude)
    elif crs := crs_of(place):
        to_degrees = Transformer.from_crs(crs, 4326, always_xy=True)
        longitude, latitude = to_degrees.transform(float(place.x), float(place.y))
    else:
        return f"x = {float(place.x):g}, y = {float(place.y):g}"
    longitude = wrapped(longitude)
    north = f"{abs(latitude):.3f}°{'S' if latitude < 0 else 'N'}"
    east = f"{abs(longitude):.3f}°{'W' if longitude < 0 else 'E'}"
    return f"{north}, {east}"
