"""The checks on input by name, and how a user who knows better turns one off."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fogmap.errors import InputError

# These look at the stations alone, and run when they are read.
RECORD_CHECKS = (
    "impossible_values",
    "stuck_sensors",
    "false_zeros",
    "visibility_units",
    "frozen_visibility",
    "hygrometer",
)
# These look at counts of fog days, as "impossible_values" does too.
COUNT_CHECKS = ("partial_counts", "unobserved_zeros")
# This holds each station's years against its neighbours'.
BREAKS = "breaks"
# These hold one input against another.
CROSS_CHECKS = (
    "cube_clock",
    "station_clocks",
    "station_heights",
    "terrain_heights",
    "terrain_extent",
    "sea",
    "source",
    "home_clock",
)
CHECKS = ("repeats", *RECORD_CHECKS, *COUNT_CHECKS, BREAKS, *CROSS_CHECKS)

_skipped: ContextVar[frozenset[str]] = ContextVar("skipped checks", default=frozenset())


@contextmanager
def skip_checks(*names: str) -> Iterator[None]:
    """Turn off the named checks on input, within a `with` block.

    Each refusal, and each note of readings set aside, names the check that made it.

    >>> with fogmap.skip_checks("station_heights"):
    ...     model = ds.fog.fit(obs, dem=dem)
    """
    if unknown := [str(name) for name in names if name not in CHECKS]:
        raise InputError(f"There is no check {', '.join(unknown)}. There are: {', '.join(CHECKS)}.")
    token = _skipped.set(_skipped.get() | set(names))
    try:
        yield
    finally:
        _skipped.reset(token)


def is_on(check: str) -> bool:
    return check not in _skipped.get()


def how_to_skip(check: str) -> str:
    """The sentence that ends a check's refusal."""
    return (
        f"If the input is right, overrule this with fogmap.skip_checks('{check}') "
        f"or --skip-check {check}."
    )
