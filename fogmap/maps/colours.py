"""The colour scales that layer files and figures share."""

import numpy as np

# ColorBrewer's YlGnBu, which is safe for colour-blind readers, without its near-white first step:
# no fog must not look like no data.
RAMP = ("#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58")
# From ColorBrewer's RdYlBu, which is safe too. As above, zero is pale yellow and more fog is blue.
DIVERGING = ("#a50026", "#f46d43", "#fdae61", "#ffffbf", "#abd9e9", "#74add1", "#313695")
DOUBTFUL = "#d55e00"
# A scale holds this share of the cells, and goes on by at most so many times for the others.
BULK, HEADROOM = 0.98, 1.25


def doubtful_colour(signed: bool) -> str:
    """For where the model is not applicable. A diverging scale has an orange of its own."""
    return "#7b3294" if signed else DOUBTFUL


def round_steps(highest: float, most: int) -> np.ndarray:
    """Round values from 0 that reach `highest` in at most `most` equal steps."""
    least = (highest if highest > 0 else 1) / most
    sizes = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = sizes[sizes >= least * (1 - 1e-9)][0]
    return step * np.arange(np.ceil(least * most / step - 1e-9) + 1)


def reach_of(values: np.ndarray, applicable: np.ndarray | None = None, bulk: float = BULK) -> float:
    """How far from zero a scale must reach. A few extreme cells are left beyond its end.

    So are the cells that are not `applicable`, unless they are most of the map.
    """
    sizes = np.abs(_trusted(values, applicable))
    if not sizes.size:
        return 0.0
    usual = np.quantile(sizes, bulk)
    return float(min(sizes.max(), HEADROOM * usual) if usual else sizes.max())


def floor_of(values: np.ndarray, applicable: np.ndarray | None = None) -> float:
    """The value that all but a few cells exceed."""
    trusted = _trusted(values, applicable)
    return float(np.quantile(trusted, 1 - BULK)) if trusted.size else 0.0


def stops(reach: float, floor: float = 0) -> dict[float, str]:
    """Colours by value, in round steps from at most `floor` to at least `reach`."""
    floor = max(floor, 0) if floor < reach else 0
    step = round_steps(reach - floor, 8)[1]
    first, last = np.floor(floor / step), np.ceil((reach or 1) / step - 1e-9)
    return _coloured(step * np.arange(first, last + 1), RAMP)


def diverging_stops(reach: float) -> dict[float, str]:
    """Colours by value for a change, which reach as far below zero as above."""
    above = round_steps(reach, 4)
    return _coloured(np.concatenate([-above[:0:-1], above]), DIVERGING)


def _trusted(values: np.ndarray, applicable: np.ndarray | None) -> np.ndarray:
    known = np.isfinite(values)
    trusted = known if applicable is None else known & (applicable != 0)
    return values[trusted if 2 * trusted.sum() > known.sum() else known]


def colours_along(ramp: tuple[str, ...], count: int) -> list[str]:
    """So many, spread evenly from one end of the ramp to the other."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in ramp]).T
    along = np.linspace(0, len(ramp) - 1, count)
    colours = np.transpose([np.interp(along, range(len(ramp)), channel) for channel in channels])
    return ["#" + colour.round().astype("u1").tobytes().hex() for colour in colours]


def _coloured(values: np.ndarray, ramp: tuple[str, ...]) -> dict[float, str]:
    return dict(zip(values.round(9).tolist(), colours_along(ramp, len(values)), strict=True))
