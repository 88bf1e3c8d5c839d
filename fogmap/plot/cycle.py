"""Fog by month and hour of the clock, at one place or a few."""

import numpy as np
import xarray as xr
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from fogmap.errors import InputError
from fogmap.maps.captions import saying_if_simulated
from fogmap.maps.colours import RAMP, round_steps
from fogmap.maps.frequency import percent_of_hours
from fogmap.maps.layers import MONTHS
from fogmap.maps.selection import as_selected
from fogmap.plot.style import panels, plain, styled

MOST_PLACES = 12
NO_DATA = "#e9ebee"


@styled
def month_by_hour(
    maps: xr.Dataset, *, highest: float | None = None, title: str | None = None
) -> Figure:
    """How often each hour of the clock has fog in each month or season, with a panel a place.

    Parameters
    ----------
    maps
        The result of `fog_hours(hours="each")` at up to twelve points, or one cell of a map.
    highest
        The percentage at the top of the scale.
    title
        In place of the default one.
    """
    if "hour" not in maps.dims or "fog_hours" not in maps:
        raise InputError("This needs the result of fog_hours(hours='each').")
    if maps.sizes.get("visibility") == 1:
        maps = maps.squeeze("visibility")
    maps = as_selected(maps)
    percent = percent_of_hours(maps).compute()
    if "station" not in percent.dims:
        percent = percent.expand_dims("station")
    by = next((dim for dim in ("month", "season") if dim in percent.dims), None)
    if others := [str(dim) for dim in percent.dims if dim not in ("station", by, "hour")]:
        raise InputError(f"Select one value of {' and of '.join(others)} first.")
    if (count := percent.sizes["station"]) > MOST_PLACES:
        raise InputError(f"At most {MOST_PLACES} places fit in one figure. Select some first.")

    rows = _row_labels(percent, by)
    ticks = round_steps(highest or float(percent.fillna(0).max()), 6)
    colours = LinearSegmentedColormap.from_list("fog", RAMP).with_extremes(bad=NO_DATA)
    figure, axes = panels(count, 1 if count < 3 else 2, 0.6 + 0.17 * len(rows), 0.9)
    for number, ax in enumerate(axes):
        place = percent.isel(station=number).reindex(hour=range(24))
        values = place.transpose(..., "hour").values.reshape(len(rows), 24)
        image = ax.imshow(values, colours, vmin=0, vmax=highest or ticks[-1], aspect="auto")
        ax.set_xticks(range(0, 24, 3), [f"{hour:02}" for hour in range(0, 24, 3)])
        ax.set_yticks(range(len(rows)), rows)
        ax.tick_params(length=2, labelsize=9)
        ax.set_title(plain(_name_of(place), 44))
    figure.colorbar(image, ax=list(axes), ticks=ticks, aspect=30, label="% of hours with fog")
    figure.supxlabel(plain(f"hour of the clock, {maps.attrs.get('timezone', 'local time')}"))
    title = _title(maps, by) if title is None else title
    figure.suptitle(plain(saying_if_simulated(title, maps.attrs.get("source"))))
    return figure


def _row_labels(percent: xr.DataArray, by: str | None) -> list[str]:
    if by is None:
        return [""]
    return [MONTHS[each - 1] if by == "month" else str(each) for each in percent[by].values]


def _name_of(place: xr.DataArray) -> str:
    names = [place[key].item() for key in ("name", "station") if key in place.coords]
    return next((name for name in names if isinstance(name, str) and name), "")


def _title(maps: xr.Dataset, by: str | None) -> str:
    limit = maps.attrs.get("fog_visibility", np.nan)
    under = f" under {limit:g} m" if np.isfinite(limit) else ""
    return f"Fog{under} by {by} and hour" if by else f"Fog{under} by hour"
