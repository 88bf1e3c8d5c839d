"""Compute features for a tile, and lay out the spans of hours that they need."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from fogmap.downscale.graph import Span
from fogmap.downscale.local import Tile
from fogmap.downscale.tiles import TILE
from fogmap.errors import InputError
from fogmap.features.arithmetic import window_sums
from fogmap.features.catalogue import Feature, find
from fogmap.features.quantities import QUANTITIES

# Whole days, and few enough that a tile's features stay in the processor's cache.
HOURS_AT_ONCE = 240


@dataclass(frozen=True)
class FeatureSet:
    features: tuple[Feature, ...]

    @classmethod
    def named(cls, names: Iterable[str], variables: Collection[object]) -> Self:
        """Look up all the names, and report together every one that cannot be had."""
        features, problems = [], []
        for name in names:
            try:
                features.append(find(name, variables))
            except InputError as error:
                problems.append((name, error))
        if problems:
            others = ", ".join(name for name, _ in problems[1:])
            raise InputError(f"{problems[0][1]}" + (others and f" Also missing: {others}."))
        if not features:
            raise InputError("No features were named.")
        return cls(tuple(features))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def variables(self) -> list[str]:
        return sorted(set().union(*(feature.variables for feature in self.features)))

    @property
    def before(self) -> int:
        return max(0, *(-feature.first for feature in self.features))

    @property
    def after(self) -> int:
        return max(0, *(feature.last for feature in self.features))

    def padded(self, first: np.datetime64, hours: int) -> np.ndarray:
        """So many hours from `first`, and those either side that the features need."""
        return first.astype("M8[h]") + np.arange(-self.before, hours + self.after)

    def spans(self, time: np.ndarray, hours: int) -> list[Span]:
        """Spans of at most so many hours that answer for each of the stamps `time`."""
        stamps = time.astype("M8[h]")
        offsets = (stamps - stamps[0]).astype(int)
        spans = []
        for part in np.split(offsets, np.flatnonzero(np.diff(offsets // hours)) + 1):
            rows = part - part[0]
            spans.append(Span(self.padded(stamps[0] + part[0], rows[-1] + 1), rows + self.before))
        return spans

    def stretches(self, tile: Tile, span: Span) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Features (feature, hour, place) for the span less its padding, a few days at a time.

        With each comes whether every variable is present, as (hour, place). The next stretch
        overwrites the features of the last.
        """
        before, after, places = self.before, self.after, len(tile.places)
        stop, step = len(span.time) - after, HOURS_AT_ONCE * (TILE // places)
        memory = np.empty(len(self.features) * min(step, stop) * places, np.float32)
        for start in range(before, stop, step):
            hours = min(step, stop - start)
            padded = slice(start - before, start + hours + after)
            fields = tile.fields(padded)
            quantities = _Quantities(fields, tile, span.time[padded])
            x = memory[: len(self.features) * hours * places].reshape(-1, hours, places)
            for feature, out in zip(self.features, x, strict=True):
                _fill(out, feature, quantities.of(feature), before)
            complete = np.ones((hours, places), bool)
            for values in fields.values():
                complete &= np.isfinite(values[before : before + hours])
            yield x, complete

    def at_rows(self, stretches: list[np.ndarray], span: Span) -> np.ndarray:
        """Join results (layer, hour, place) for the stretches, less the hours in gaps."""
        joined = np.concatenate(stretches, axis=1)
        return joined if joined.shape[1] == len(span.rows) else joined[:, span.rows - self.before]


class _Quantities:
    """Each quantity over a padded stretch of hours, computed a single time."""

    def __init__(self, fields: dict[str, np.ndarray], tile: Tile, time: np.ndarray) -> None:
        self.shape = (len(time), len(tile.places))
        self.known = dict(fields)
        self.inputs = fields | {
            "time": time,
            "longitude": tile.places.longitude,
            "latitude": tile.places.latitude,
            "height": tile.places.elevation,
            "rise": tile.relative_height,
        }

    def of(self, feature: Feature) -> np.ndarray:
        if feature.base not in self.known:
            recipe = QUANTITIES[feature.base].recipes[" ".join(feature.inputs)]
            values = np.asarray(recipe(*(self.inputs[name] for name in feature.inputs)), "f4")
            whole = values.shape == self.shape
            self.known[feature.base] = values if whole else np.broadcast_to(values, self.shape)
        return self.known[feature.base]


def _fill(out: np.ndarray, feature: Feature, values: np.ndarray, now: int) -> None:
    first, last = values[now + feature.first :], values[now + feature.last :]
    if feature.operation == "value":
        out[:] = first[: len(out)]
    elif feature.operation == "change":
        np.subtract(last[: len(out)], first[: len(out)], out=out)
    else:
        length = feature.last - feature.first + 1
        divisor = np.float32(length if feature.operation == "mean" else 1)
        window_sums(np.require(first, requirements=["C", "W"]), length, divisor, out)
