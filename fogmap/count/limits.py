"""The limits of visibility that a count is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fogmap.correct.ladder import HIGHEST_LIMIT, LOWEST_LIMIT
from fogmap.errors import InputError, ModelError, TooLittleData
from fogmap.model.model import Model
from fogmap.options import listed

LEAST_HOURS_SEEN = 30
MOST_LIMITS = 20
ATTRS = {"long_name": "limit of visibility", "standard_name": "visibility_in_air", "units": "m"}

# What `visibility=` takes, in metres.
Visibility = float | Iterable[float]


@dataclass(frozen=True)
class Limits:
    metres: tuple[float, ...]  # In the order that they were asked for.
    is_given: bool = False
    is_a_list: bool = False  # A list makes a dimension, even if it has one limit.

    @classmethod
    def of(cls, visibility: Visibility | None, own_limit: float) -> Self:
        if visibility is None:
            return cls((own_limit,))
        values = listed(visibility)
        are_numbers = all(isinstance(each, int | float) for each in values)
        if not (values and are_numbers and all(_is_allowed(each, own_limit) for each in values)):
            raise InputError(
                f"visibility (--visibility) is in metres, from {LOWEST_LIMIT:g} to "
                f"{HIGHEST_LIMIT:g}, not {visibility!r}."
            )
        if len(values) > MOST_LIMITS:
            raise InputError(f"At most {MOST_LIMITS} limits of visibility are counted at once.")
        is_a_list = isinstance(visibility, Iterable) and getattr(visibility, "ndim", 1) > 0
        return cls(tuple(dict.fromkeys(map(float, values))), True, is_a_list)

    @property
    def axes(self) -> dict[str, np.ndarray]:
        return {"visibility": np.array(self.metres)} if self.is_a_list else {}

    @property
    def coords(self) -> dict[str, tuple]:
        """A result has `visibility` only if that was given."""
        if self.is_a_list:
            return {"visibility": ("visibility", np.array(self.metres), ATTRS)}
        return {"visibility": ((), self.metres[0], ATTRS)} if self.is_given else {}

    @property
    def in_words(self) -> str:
        """As "200, 550 or 1000 m"."""
        *others, last = (f"{limit:g}" for limit in self.metres)
        return f"{', '.join(others)} or {last} m" if others else f"{last} m"

    def other_than(self, own_limit: float) -> list[float]:
        return [limit for limit in self.metres if limit != own_limit]

    def check_known_to(self, model: Model) -> None:
        """Refuse a limit of which the model's stations saw too little."""
        for limit in self.other_than(model.definition.visibility):
            if model.ladder is None:
                raise ModelError(
                    f"This model knows only fog under {model.definition.visibility:g} m. For other "
                    "limits, run ds.fog.calibrate(model, obs) once."
                )
            if (seen := model.ladder.hours_seen_under(limit)) < LEAST_HOURS_SEEN:
                raise TooLittleData(
                    f"The model's stations show {seen} hours under {limit:g} m, and a limit needs "
                    f"{LEAST_HOURS_SEEN}. Their sensors may not report that range. Choose another "
                    "limit, or train on more stations or years."
                )


def _is_allowed(limit: float, own_limit: float) -> bool:
    return LOWEST_LIMIT <= limit <= HIGHEST_LIMIT or limit == own_limit
