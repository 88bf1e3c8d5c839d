"""The clocks of a place: the fixed one that cuts its days, and the civil one of its people."""

import re
from collections import Counter
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from fogmap.errors import InputError
from fogmap.geo.ground import wrapped
from fogmap.geo.places import Places

DEGREES_AN_HOUR = 15
MOST_ZONE_LOOKUPS = 200
HOUR = np.timedelta64(1, "h")
OFFSET = re.compile(
    r"(?:UTC|GMT)? ?(?P<sign>[+-]?)(?P<hours>(?:1[0-4]|0?\d)(?:\.\d+)?):?(?P<minutes>[0-5]\d)?",
    re.IGNORECASE,
)

# A name such as "Asia/Seoul" or "UTC+9", hours east of Greenwich, or a zone itself.
Zone = str | float | tzinfo


def mean_longitude(longitude: np.ndarray) -> float:
    """The mean direction, so that 179° E and 179° W meet at the date line."""
    return float(np.angle(np.nanmean(np.exp(1j * np.deg2rad(longitude))), deg=True))


def solar_offset(longitude: np.ndarray) -> float:
    """The whole hour from UTC that is nearest to the mean solar time of these places."""
    return float(round(mean_longitude(longitude) / DEGREES_AN_HOUR))


def fixed_zone(hours: float) -> tzinfo:
    return timezone(timedelta(hours=hours))


def parse_zone(zone: Zone) -> tzinfo:
    """A zone from its name, as "Asia/Seoul", or its hours east of Greenwich, as "UTC+9" or 9."""
    if isinstance(zone, tzinfo):
        return zone
    text = str(zone).strip()
    if text.upper() in ("UTC", "GMT", "UT", "Z"):
        return UTC
    if offset := OFFSET.fullmatch(text):
        hours = float(offset["hours"]) + int(offset["minutes"] or 0) / 60
        return fixed_zone(-hours if offset["sign"] == "-" else hours)
    try:
        return ZoneInfo(text)
    except (LookupError, ValueError, OSError) as error:
        raise InputError(
            f"The time zone '{zone}' is unknown. Give timezone (--timezone) a name such as "
            "Europe/Istanbul, or an offset such as UTC+3."
        ) from error


def zone_at(longitude: np.ndarray, latitude: np.ndarray) -> str | None:
    """The name of the time zone that most of these places are in, or None if none is placed."""
    from tzfpy import get_tz

    placed = np.flatnonzero(np.isfinite(longitude + latitude))
    sample = placed[:: 1 + len(placed) // MOST_ZONE_LOOKUPS]
    names = [get_tz(float(wrapped(longitude[i])), float(latitude[i])) for i in sample]
    # The high seas have zones of their own, which no one on the shore keeps.
    on_land = [name for name in names if not name.startswith("Etc/")]
    commonest = Counter(filter(None, on_land or names)).most_common(1)
    return commonest[0][0] if commonest else None


def civil_zone(timezone: Zone | None, places: Places, day_offset: float) -> tzinfo:
    """The zone given, or else that of the places. With no position, the clock that cuts days."""
    if timezone is None:
        timezone = zone_at(places.longitude, places.latitude) or fixed_zone(day_offset)
    return parse_zone(timezone)


def utc_hour(time: np.ndarray) -> np.ndarray:
    """The hour, 0 to 23, of each UTC time."""
    return time.astype("M8[h]").astype(int) % 24


def civil_hour(time: np.ndarray, zone: tzinfo) -> np.ndarray:
    """The hour, 0 to 23, that clocks in `zone` show at each UTC time."""
    return pd.DatetimeIndex(time.astype("M8[s]"), tz="UTC").tz_convert(zone).hour.to_numpy()


def offset_text(hours: float) -> str:
    """As "UTC+9" or "UTC+5:30"."""
    whole, minutes = divmod(round(abs(hours) * 60), 60)
    return f"UTC{'-' if hours < 0 else '+'}{whole}" + (f":{minutes:02}" if minutes else "")


def zone_name(zone: tzinfo) -> str:
    """As "Asia/Seoul", or "UTC+9" for a clock with no summer time and no name."""
    if isinstance(zone, timezone):
        return offset_text(zone.utcoffset(None) / timedelta(hours=1))
    return str(zone)
