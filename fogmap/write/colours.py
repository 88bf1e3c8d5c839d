"""One colour scale for layer files and figures."""

import numpy as np

# ColorBrewer's YlGnBu, which is safe for colour-blind readers, without its near-white first step:
# no fog must not look like no data.
RAMP = ("#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58")
DOUBTFUL = "#d55e00"


def round_steps(highest: float, most: int) -> np.ndarray:
    """Round values from 0 that reach `highest` in at most `most` equal steps."""
    least = (highest if highest > 0 else 1) / most
    sizes = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = sizes[sizes >= least * (1 - 1e-9)][0]
    return step * np.arange(np.ceil(least * most / step - 1e-9) + 1)


def stops(highest_of_periods: float, highest_annual: float) -> dict[float, str]:
    """Colours by value. Steps widen above the foggiest season, so that the year fits the scale."""
    values = round_steps(np.fmax(highest_annual, 0), 8)
    if highest_of_periods > 0:
        fine, wide = round_steps(highest_of_periods, 5), round_steps(highest_annual, 6)
        values = np.append(fine, wide[wide > fine[-1]] if highest_annual > fine[-1] else [])
    ramp = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    along = np.linspace(0, len(RAMP) - 1, len(values))
    colours = np.transpose([np.interp(along, range(len(RAMP)), channel) for channel in ramp.T])
    return {
        round(float(value), 9): "#" + colour.round().astype("u1").tobytes().hex()
        for value, colour in zip(values, colours, strict=True)
    }
