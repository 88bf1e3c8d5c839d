"""When fog usually forms and clears, from how often each hour of the day has it."""

from typing import NamedTuple

import numpy as np

# Unless the foggiest hour has so many times the fog of the clearest, fog keeps no hours.
LEAST_CONTRAST = 1.5
LEAST_FOG_HOURS = 1.0


class Timing(NamedTuple):
    """Hours of the clock, or None."""

    peak: int | None
    forms: int | None
    clears: int | None

    @classmethod
    def of(cls, fog_hours: np.ndarray) -> "Timing":
        """From the hours of fog in each of the 24 hours of the clock.

        Fog forms in the first hour of the run around the peak in which it is more than halfway
        from its least frequent to its most. It has cleared by the first hour after that run.
        """
        if not fog_hours.sum() >= LEAST_FOG_HOURS:
            return cls(None, None, None)
        peak = int(fog_hours.argmax())
        if fog_hours[peak] < LEAST_CONTRAST * fog_hours.min():
            return cls(peak, None, None)
        is_low = np.roll(fog_hours, -peak) <= (fog_hours.min() + fog_hours.max()) / 2
        hours_after, hours_before = int(is_low.argmax()), int(is_low[::-1].argmax())
        return cls(peak, (peak - hours_before) % 24, (peak + hours_after) % 24)

    @property
    def in_words(self) -> str:
        if self.peak is None:
            return "Fog is too rare to have usual hours."
        if self.forms is None:
            return "Fog comes at any hour of the day."
        return (
            f"Fog usually forms by {clock_time(self.forms)}, is likeliest at "
            f"{clock_time(self.peak)} and has cleared by {clock_time(self.clears)}."
        )


def clock_time(hour: int | None) -> str | None:
    return None if hour is None else f"{hour:02}:00"
