"""A result cut into the single maps that a figure's panels and a GIS's layers show."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import xarray as xr

from fogmap.calendar.periods import SEASONS
from fogmap.maps.kinds import VALUES, is_anomaly, is_trend, value_name
from fogmap.maps.layers import ANNUAL, LABELS, MONTHS, check_dims, period_means, periods_of
from fogmap.maps.selection import as_selected

# The variables that get layers for GIS.
LAYERED = (
    *(f"{name}{side}" for name in VALUES for side in ("", "_lower", "_upper")),
    "p_value",
    "significant",
    "applicable",
)
_LAYER_NAME = re.compile(
    rf"({'|'.join(LAYERED)})(?:_([\d.]+)m)?(?:_(\d{{4}}))?_({'|'.join(LABELS)})"
)


class View(NamedTuple):
    """Which of a result's maps is meant."""

    period: str  # A season, a month or "annual".
    year: int | None = None  # None for a mean or a trend over the years.
    visibility: float | None = None  # None unless the result has that dimension.

    def layer_name(self, variable: str) -> str:
        """As `fog_days_DJF`, `fog_days_200m_DJF` or `fog_days_anomaly_2020_DJF`."""
        limit = self.visibility and f"{self.visibility:g}m"
        return "_".join(str(part) for part in (variable, limit, self.year, self.period) if part)

    @property
    def order(self) -> tuple[float, int, int]:
        return self.visibility or 0, self.year or 0, LABELS.index(self.period)


def views_of(maps: xr.Dataset, years: Iterable[int] | None = None) -> dict[View, xr.Dataset]:
    """Each period's values at the places, for each limit of visibility. Lazy.

    Counts are averaged over the years. The mean of anomalies is nothing, so they have views for
    each of `years`, which are all by default.
    """
    check_dims(maps, also=["visibility"])
    years = None if years is None else list(years)
    return {
        view._replace(visibility=limit): values
        for limit, at_limit in by_visibility(maps).items()
        for view, values in _views_at_one_limit(at_limit, years).items()
    }


def by_visibility(maps: xr.Dataset) -> dict[float | None, xr.Dataset]:
    """The result at each limit. One that has no such dimension goes under None."""
    if "visibility" not in maps.dims:
        return {None: as_selected(maps)}
    limits = maps.visibility.values.tolist()
    return {limit: as_selected(maps.isel(visibility=i)) for i, limit in enumerate(limits)}


def parsed_layer_name(name: object) -> tuple[str, View] | None:
    """The variable and the view that a layer for GIS holds. None for any other name."""
    if not (match := _LAYER_NAME.fullmatch(str(name))):
        return None
    variable, limit, year, period = match.groups()
    return variable, View(period, int(year) if year else None, float(limit) if limit else None)


def without_flat_layers(ds: xr.Dataset) -> xr.Dataset:
    """A store that xarray opened has layers for GIS, which a selection leaves out of date."""
    return ds.drop_vars([name for name in ds.data_vars if parsed_layer_name(name)])


def _views_at_one_limit(maps: xr.Dataset, years: list[int] | None) -> dict[View, xr.Dataset]:
    maps = without_flat_layers(maps)
    if is_trend(maps):
        return {View(period): each for period, each in periods_of(maps).items()}
    if not is_anomaly(maps):
        return {View(period): each for period, each in period_means(maps).items()}
    if "year" not in maps.dims:
        return {View(period): each for period, each in anomalies_by_period(maps).items()}
    return {
        View(period, year): each
        for year in years or maps.year.values.tolist()
        for period, each in anomalies_by_period(maps.sel(year=year)).items()
    }


def anomalies_by_period(anomalies: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each season or month, and their sum if they fill a year. Intervals do not add up."""
    found = periods_of(anomalies)
    if set(found) not in (set(SEASONS), set(MONTHS)):
        return found
    within = "season" if "season" in anomalies.dims else "month"
    total = anomalies[[value_name(anomalies)]].sum(within, skipna=False, keep_attrs=True)
    if "applicable" in anomalies and within in anomalies.applicable.dims:
        total["applicable"] = anomalies.applicable.min(within, skipna=False, keep_attrs=True)
    return found | {ANNUAL: total.assign_attrs(by="year")}
