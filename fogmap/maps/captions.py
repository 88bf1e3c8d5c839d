"""What a map shows, in words, for titles and legends."""

import re

import numpy as np
import xarray as xr

from fogmap.calendar.clock import offset_text
from fogmap.maps.difference import is_marked
from fogmap.maps.kinds import is_anomaly, is_change, is_signed, is_trend, value_name
from fogmap.maps.selection import are_hours_combined, as_selected, has_lost_its_limit, limits_of
from fogmap.model.definition import FogDefinition

_LIMITS = re.compile(r"under [\d.]+(?:(?:,| and| or) [\d.]+)* m")


def years_of(maps: xr.Dataset) -> list[int]:
    years = maps.year.values if "year" in maps.coords else maps.attrs.get("years", [])
    return sorted(np.atleast_1d(years).astype(int).tolist())


def years_text(maps: xr.Dataset) -> str:
    """As "2020", "mean of 2015–2020" or "mean of 2015, 2018". A change is no mean."""
    years = years_of(maps)
    if len(years) < 2:
        return str(years[0]) if years else "years not recorded"
    if is_change(maps):
        return f"{years[0]}–{years[-1]}"
    unbroken = years[-1] - years[0] + 1 == len(years)
    return "mean of " + (f"{years[0]}–{years[-1]}" if unbroken else ", ".join(map(str, years)))


def quantity(maps: xr.Dataset) -> str:
    """As "fog days", "fog days under 200 m" or "fog hours at 06–09 h, Europe/Amsterdam"."""
    text = counted(maps) + qualifiers(maps)
    if is_trend(maps):
        return f"change per decade in {text}"
    if is_anomaly(maps):
        return f"anomaly in {text}"
    return f"difference in {text}" if is_marked(maps) else text


def counted(maps: xr.Dataset) -> str:
    """Either "fog days" or "fog hours"."""
    name = maps.attrs.get("quantity", "fog_days") if is_trend(maps) else value_name(maps)
    return name.removesuffix("_anomaly").replace("_", " ")


def interval_name(maps: xr.Dataset) -> str:
    """As "80% interval". That of a trend has the level that its lower end's description gives."""
    if not is_trend(maps):
        return "80% interval"
    level = re.search(r"[\d.]+%", maps.slope_lower.attrs.get("long_name", ""))
    return f"{level[0]} interval" if level else "confidence interval"


def qualifiers(maps: xr.Dataset) -> str:
    """What sets the count apart from the usual one, as " under 200 m". Often nothing."""
    return limit_in_words(maps) + hours_in_words(maps)


def limit_in_words(maps: xr.Dataset) -> str:
    """As " under 200 m", or nothing for the usual limit."""
    if has_lost_its_limit(maps):
        return " (limit of visibility not recorded)"
    visibility = as_selected(maps).attrs.get("fog_visibility", FogDefinition.visibility)
    is_usual = "visibility" in maps.dims or visibility == FogDefinition.visibility
    return "" if is_usual else f" under {visibility:g} m"


def hours_in_words(maps: xr.Dataset) -> str:
    """As " at 06–09 h, Europe/Amsterdam", or nothing for the whole day."""
    maps = as_selected(maps)
    if are_hours_combined(maps):
        return " (chosen hours combined)"
    hours = np.atleast_1d(maps.attrs.get("local_hours", range(24)))
    if len(hours) == 24:
        return ""
    runs = np.split(hours, np.flatnonzero(np.diff(hours) > 1) + 1)
    spans = ["–".join(f"{hour:02}" for hour in sorted({run[0], run[-1]})) for run in runs]
    text = f" at {' and '.join(spans)} h"
    if "timezone" in maps.attrs:
        return f"{text}, {maps.attrs['timezone']}"
    if "day_offset" in maps.attrs:  # A map that names no zone was counted on this fixed clock.
        return f"{text}, {offset_text(maps.attrs['day_offset'])}"
    return text


def heading(maps: xr.Dataset) -> str:
    """As "Fog days under 200 m, mean of 2015–2020"."""
    text = f"trend in {counted(maps)}{qualifiers(maps)}" if is_trend(maps) else quantity(maps)
    if years_of(maps) or not is_signed(maps):
        text += f", {years_text(maps)}"
    if is_anomaly(maps) and "reference" in maps.attrs:
        first, last = maps.attrs["reference"]
        text += f", against the mean of {first}–{last}"
    return capitalised(text)


def described_as_selected(maps: xr.Dataset) -> xr.Dataset:
    """`as_selected`, with a title and long names that name its limits of visibility too."""
    maps = as_selected(maps).copy()
    if "visibility" not in maps.coords or not maps.visibility.size:
        return maps
    limit = f"under {limits_of(maps).in_words}"
    described = [(each.attrs, "long_name") for each in maps.data_vars.values()]
    for attrs, key in [(maps.attrs, "title"), *described]:
        if key in attrs:
            attrs[key] = _LIMITS.sub(limit, attrs[key])
    return maps


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the capitals of a time zone as they are."""
    return text[:1].upper() + text[1:]


def saying_if_simulated(title: str, source: object) -> str:
    """A title says so if its data are simulated."""
    lacks_it = is_simulated(source) and not is_simulated(title)
    return f"{title} (simulated data)".lstrip() if lacks_it else title


def is_simulated(*sources: object) -> bool:
    return any("simulated" in str(source).lower() for source in sources)
