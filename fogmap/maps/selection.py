"""What a selection from a map is a count of.

`maps.sel(visibility=200)` and `maps.sel(hour=6)` leave the attributes of the whole behind.
"""

import xarray as xr

from fogmap.count.limits import Limits
from fogmap.count.meaning import EACH_HOUR
from fogmap.model.definition import FogDefinition


def as_selected(maps: xr.Dataset) -> xr.Dataset:
    """With attributes that agree with the limits of `visibility`, and with a single `hour`."""
    attrs: dict[str, object] = {}
    if "visibility" in maps.coords and maps["visibility"].size:
        limits = limits_of(maps)
        definition = FogDefinition.recorded_in(maps.attrs | {"fog_visibility": limits.metres[0]})
        assert definition
        attrs |= definition.attrs if len(limits.metres) == 1 else {}
        attrs["fog_definition"] = definition.in_words_for(limits.in_words)
    if "hour" in maps.coords and not maps["hour"].dims:
        attrs["local_hours"] = [int(maps["hour"])]
    if are_hours_combined(maps):  # The bounds of single hours do not hold for their sum.
        maps = maps.drop_vars(["fog_hours_lower", "fog_hours_upper"], errors="ignore")
    return maps.assign_attrs(attrs)


def limits_of(maps: xr.Dataset) -> Limits:
    return Limits(tuple(map(float, maps["visibility"].values.ravel())))


def has_lost_its_limit(maps: xr.Dataset) -> bool:
    """Whether one of several limits was selected, and its coordinate dropped."""
    is_named = "visibility" in maps.coords or "fog_visibility" in maps.attrs
    return "fog_definition" in maps.attrs and "fog_min_humidity" in maps.attrs and not is_named


def are_hours_combined(maps: xr.Dataset) -> bool:
    """Whether `hour` has been summed or averaged away, so that its values are no longer known."""
    return bool(maps.attrs.get(EACH_HOUR)) and "hour" not in maps.coords


def by_limit(maps: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each limit of visibility by the ending of its columns, as "_200m". A single one has none."""
    if "visibility" not in maps.dims:
        return {"": as_selected(maps)}
    return {
        f"_{limit:g}m": as_selected(maps.sel(visibility=limit)) for limit in maps.visibility.values
    }
