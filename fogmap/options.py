"""Options that take one value or several."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def listed(values: Any) -> list:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return np.ravel(list(values) if several and getattr(values, "ndim", 1) else values).tolist()
