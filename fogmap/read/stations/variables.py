"""What a station can report: names, units, and the values that are possible on Earth."""

from typing import NamedTuple

from fogmap.read.reanalysis.variables import NO_CLOUD_BASE


class Variable(NamedTuple):
    units: str
    lowest: float
    highest: float


# What CAVOK, 9999 and "10 km or more" become.
CLEAR_VISIBILITY = 10_000.0

WEATHER = {
    "visibility": Variable("m", 0, 170_000),
    "t2m": Variable("K", 180, 335),
    "d2m": Variable("K", 170, 310),
    "skt": Variable("K", 170, 365),
    "tp": Variable("m", 0, 0.4),
    "sp": Variable("Pa", 40_000, 110_000),
    "msl": Variable("Pa", 85_000, 110_000),
    "ssrd": Variable("J m-2", 0, 5.5e6),
    "cbh": Variable("m", 0, NO_CLOUD_BASE),
    "tcc": Variable("1", 0, 1),
    "wind_speed": Variable("m s-1", 0, 90),
    "wind_direction": Variable("degrees", 0, 360),
    "relative_humidity": Variable("%", 0.5, 105),
    "present_weather": Variable("1", 0, 7),
}

POSITION = {
    "longitude": Variable("degrees", -180, 360),
    "latitude": Variable("degrees", -90, 90),
    "elevation": Variable("m", -450, 8850),
}

VARIABLES = WEATHER | POSITION
