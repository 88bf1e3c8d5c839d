"""What stations observed, to be drawn with a result."""

import xarray as xr

from fogmap.climate.alongside import counts_fit, observed_like
from fogmap.errors import InputError
from fogmap.maps.difference import is_marked
from fogmap.maps.kinds import is_change, is_trend, value_name
from fogmap.maps.views import by_visibility, views_of
from fogmap.model.definition import FogDefinition
from fogmap.plot.panels import Views
from fogmap.read.counts import is_counts


def observed_views(
    maps: xr.Dataset, stations: xr.Dataset | None, definition: FogDefinition | None
) -> Views:
    """The stations' values for each view of the maps that they have any for."""
    if stations is None:
        return {}
    _check_belong(maps, stations)
    if is_change(maps):
        return _of_a_change(maps, stations)
    return {
        view._replace(visibility=limit): each
        for limit, counts in _at_each_limit(maps, stations, definition).items()
        for view, each in views_of(counts).items()
    }


def with_observed(
    place: xr.Dataset, stations: xr.Dataset | None, definition: FogDefinition | None
) -> xr.Dataset:
    """The result at one station, with what it `observed` if it is among `stations`."""
    if stations is None:
        return place
    if is_change(place):
        raise InputError("A change at one place is drawn alone. Plot it without stations=.")
    _check_belong(place, stations)
    if "station" not in stations.dims:
        stations = stations.expand_dims("station")
    if place.station.item() not in stations.station:
        return place
    there = stations.sel(station=[place.station.item()])
    at_limits = {
        limit: _in_the_periods_of(place, counts[value_name(place)].isel(station=0))
        for limit, counts in _at_each_limit(place, there, definition).items()
    }
    if None in at_limits:
        return place.assign(observed=at_limits[None])
    observed = xr.concat(list(at_limits.values()), "visibility")
    observed = observed.assign_coords(visibility=list(at_limits))
    return place.assign(observed=observed.reindex(visibility=place.visibility.values))


def _of_a_change(maps: xr.Dataset, stations: xr.Dataset) -> Views:
    by = maps.attrs.get("by")
    if stations.attrs.get("by", by) != by:
        raise InputError(
            f"The maps are by {by} and the stations are not. Give those by='{by}' too."
        )
    return views_of(stations.compute())


def _in_the_periods_of(place: xr.Dataset, counts: xr.DataArray) -> xr.DataArray:
    counts = counts.sel({by: place[by].values for by in ("season", "month") if by in place.coords})
    counts = counts if "year" in place.dims else counts.mean("year")
    return counts.reset_coords(drop=True)


def _at_each_limit(
    maps: xr.Dataset, stations: xr.Dataset, definition: FogDefinition | None
) -> dict[float | None, xr.Dataset]:
    at_limits = by_visibility(maps)
    if is_counts(stations):  # They are of one limit, so the other panels go without.
        fitting = {limit: each for limit, each in at_limits.items() if counts_fit(stations, each)}
        at_limits = fitting or at_limits
    return {limit: observed_like(each, stations, definition) for limit, each in at_limits.items()}


def _check_belong(maps: xr.Dataset, stations: xr.Dataset) -> None:
    if is_marked(maps):
        raise InputError(
            "This is a difference of two maps, and the stations' counts do not belong on its "
            "scale. Plot it without stations=."
        )
    if is_change(maps) and not (value_name(maps) in stations and "station" in stations.dims):
        change = "trend" if is_trend(maps) else "anomaly"
        raise InputError(
            f"The stations' counts do not belong on the scale of this {change}. Pass their own, "
            f"as in stations=counts.fog.{change}(), or plot it without stations=."
        )
