"""The colours of a result's layers in a GIS, and which layer shows first."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fogmap.maps.colours import diverging_stops, floor_of, reach_of, stops
from fogmap.maps.layers import ANNUAL
from fogmap.maps.views import View

SAMPLE_SIDE = 400  # Scales are set from so many cells a side, so a huge map is never in memory.


def sample_stride(size: int) -> int:
    return -(-size // SAMPLE_SIDE)


@dataclass(frozen=True)
class LayerScales:
    name: str  # The variable that the result is about.
    samples: Mapping[tuple[str, View], np.ndarray]  # Of each layer, by its variable and view.
    signed: bool

    @property
    def views(self) -> list[View]:
        held = (view for variable, view in self.samples if variable == self.name)
        return sorted(held, key=lambda view: view.order)

    @property
    def first_shown(self) -> View:
        """Of those with values: the whole year, the latest, and then the one furthest from zero."""

        def merit(view: View) -> tuple:
            has_values = np.isfinite(self.samples[self.name, view]).any()
            return has_values, view.period == ANNUAL, view.year or 0, self._reach(self.name, view)

        return max(reversed(self.views), key=merit)

    def colours(self, variable: str, view: View) -> dict[float, str]:
        """The seasons or months of one limit share a scale, and its whole years have another.

        So do the two ends of their intervals, which reach far beyond the values.
        """
        variables = [variable]
        if variable != self.name:
            variables = [f"{self.name}_lower", f"{self.name}_upper"]
        alike = [
            (each, other)
            for each, other in self.samples
            if each in variables
            and other.visibility == view.visibility
            and (other.period == ANNUAL) == (view.period == ANNUAL)
        ]
        reach = max(self._reach(*layer) for layer in alike)
        if self.signed:
            return diverging_stops(reach)
        if view.period != ANNUAL:
            return stops(reach)
        # Even the clearest place has some fog in a year, and no colours are spent below that.
        return stops(reach, min(floor_of(self.samples[layer]) for layer in alike))

    def _reach(self, variable: str, view: View) -> float:
        return reach_of(self.samples[variable, view], self.samples.get(("applicable", view)))
