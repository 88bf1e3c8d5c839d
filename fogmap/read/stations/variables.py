"""What a station can report: names, units, and the values that are possible on Earth."""

from typing import NamedTuple

from fogmap.read.ranges import NO_CLOUD_BASE, RANGES

__all__ = ["CLEAR_VISIBILITY", "NO_CLOUD_BASE", "POSITION", "VARIABLES", "WEATHER", "Variable"]


class Variable(NamedTuple):
    units: str
    lowest: float
    highest: float


def _variables(*names: str) -> dict[str, Variable]:
    return {
        name: Variable(RANGES[name].units, RANGES[name].lowest, RANGES[name].highest)
        for name in names
    }


# What CAVOK, 9999 and "10 km or more" become.
CLEAR_VISIBILITY = 10_000.0

WEATHER = _variables(
    "visibility",
    "t2m",
    "d2m",
    "skt",
    "tp",
    "sp",
    "msl",
    "ssrd",
    "cbh",
    "tcc",
    "wind_speed",
    "wind_direction",
    "relative_humidity",
    "present_weather",
)
POSITION = _variables("longitude", "latitude", "elevation")
VARIABLES = WEATHER | POSITION
