"""From the fog hours in each hour of the clock to how often that hour has fog."""

import xarray as xr

from fogmap.maps.climatology import days_in_periods


def percent_of_hours(maps: xr.Dataset) -> xr.DataArray:
    """For the result of `fog_hours(hours="each")`, as a mean over its years."""
    percent = 100 * maps.fog_hours / days_in_periods(maps)
    percent = percent.mean("year") if "year" in percent.dims else percent
    return percent.drop_attrs(deep=False).assign_attrs(long_name="hours with fog", units="%")
