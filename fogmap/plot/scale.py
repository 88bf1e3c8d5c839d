"""The colour scale that a figure's maps share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize

from fogmap.errors import InputError
from fogmap.maps.colours import DIVERGING, RAMP, round_steps


@dataclass(frozen=True)
class Scale:
    colours: ScalarMappable
    ticks: np.ndarray

    @classmethod
    def of(
        cls, reach: float, highest: float | None, *, signed: bool, cmap: str | Colormap | None
    ) -> Self:
        """It ends at `highest`, or at a round value past `reach`."""
        ticks = round_steps(highest or reach, 4 if signed else 8)
        top = highest or ticks[-1]
        ticks = ticks[ticks <= top]
        if signed:
            ticks = np.concatenate([-ticks[:0:-1], ticks])
        norm = Normalize(-top if signed else 0, top)
        return cls(ScalarMappable(norm, _colormap(cmap, signed)), ticks)

    def overflow(self, layers: Iterable[np.ndarray]) -> str:
        """The ends of the colour bar that need an arrow."""
        values = np.concatenate([layer.ravel() for layer in layers])
        bottom, top = self.colours.get_clim()
        above = (values > top).any()
        if bottom < 0 and (values < bottom).any():
            return "both" if above else "min"
        return "max" if above else "neither"


def _colormap(cmap: str | Colormap | None, signed: bool) -> Colormap:
    if cmap is None:
        # An odd number of colours, so that zero has the middle one.
        return LinearSegmentedColormap.from_list("fog", DIVERGING if signed else RAMP, 255)
    try:
        # No data must stay clear, whatever colour the user's scale has for it.
        return matplotlib.colormaps.get_cmap(cmap).with_extremes(bad="none")
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cmap must be a matplotlib colormap or its name, such as 'viridis', not {cmap!r}."
        ) from error
