"""Small help with options."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fogmap.errors import InputError


def listed(values: Any) -> list:
    is_array = hasattr(values, "ndim")
    several = isinstance(values, Iterable) and not isinstance(values, str) and not is_array
    return np.ravel(list(values) if several else values).tolist()


def refuse_unused(reason: str, **options: object) -> None:
    """Refuse those of the options that were given, as they would do nothing."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{reason}, so {' and '.join(given)} would do nothing. Leave that out.")


def check_names(given: Iterable[str], known: list[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"There is no option {', '.join(unknown)}. There are: {', '.join(known)}.")
