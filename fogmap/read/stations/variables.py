"""What a station can report: names, units, and the values that are possible on Earth."""

from fogmap.read.ranges import RANGES, Range


def _variables(*names: str) -> dict[str, Range]:
    return {name: RANGES[name] for name in names}


# What CAVOK, 9999 and "10 km or more" become.
CLEAR_VISIBILITY = 10_000.0
# A common code for no reading. Unlike other such codes, it is a visibility that could be real.
MISSING_VISIBILITY = 99_999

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
