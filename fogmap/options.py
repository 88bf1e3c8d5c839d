"""Options that take one value or several."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def listed(values: Any) -> list:
    is_array = hasattr(values, "ndim")
    several = isinstance(values, Iterable) and not isinstance(values, str) and not is_array
    return np.ravel(list(values) if several else values).tolist()
