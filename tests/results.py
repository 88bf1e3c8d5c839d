"""Results made by hand, whose figures and layers are known."""

import numpy as np
import xarray as xr

from fogmap.calendar.periods import SEASONS
from tests.helpers import make_dem, make_points


def island():
    """Yearly fog days on 40 x 60 cells: sea to the west, a ridge, and no data to the east."""
    column = np.broadcast_to(np.arange(60), (40, 60))
    height = np.where((column >= 10) & (column < 50), 900 - 40 * np.abs(column - 30), np.nan)
    dem = make_dem(height)
    maps = (dem / 10).to_dataset(name="fog_days").assign_attrs(by="year", years=[2020])
    return maps.assign_coords(elevation=dem.variable, sea=(dem.dims, (column < 10).astype("i1")))


def at_points(count):
    """Seasonal fog days on the `island`, which rise with each point's number."""
    random = np.random.default_rng(0)
    points = make_points(random.uniform(10.55, 11.25, count), random.uniform(60.35, 61, count))
    points = points.assign_coords(name=("station", [f"Place {i}" for i in range(count)]))
    days = xr.DataArray(np.tile(np.arange(count) + 2.0, (4, 1)), dims=("season", "station"))
    counts = points.assign(fog_days=days, fog_days_lower=days - 1, fog_days_upper=days + 2)
    return counts.assign_coords(season=list(SEASONS)).assign_attrs(by="season", years=[2020])


def trend_of(slope):
    """It is significant wherever it is above 2."""
    described = {"long_name": "lower end of the 95% interval of the trend"}
    variables = {
        "slope": slope,
        "slope_lower": (slope - 2).assign_attrs(described),
        "slope_upper": slope + 2,
        "p_value": xr.where(slope > 2, 0.01, 0.5).where(slope.notnull()),
        "significant": (slope > 2).where(slope.notnull()),
    }
    by = "season" if "season" in slope.coords else "year"
    return xr.Dataset(variables, attrs={"by": by, "quantity": "fog_days", "years": [1990, 2020]})


def anomalies_of(pattern, years):
    """The pattern, times the years since 2015."""
    since = xr.DataArray(np.array(years) - 2015, {"year": list(years)})
    attrs = {"by": "season", "quantity": "fog_days", "reference": [1991, 2020]}
    return xr.Dataset({"fog_days_anomaly": since * pattern}, attrs=attrs)


def at_two_limits(maps):
    """Fog under 200 m is a quarter of that under 1000 m."""
    share = xr.DataArray([0.25, 1], {"visibility": [200.0, 1000.0]})
    days = (share * maps.fog_days).assign_attrs(long_name="fog days under 200 or 1000 m")
    return maps.assign(fog_days=days).assign_attrs(title="Fog days under 200 or 1000 m by season")
