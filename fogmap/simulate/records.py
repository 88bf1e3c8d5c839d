"""Simulated long records, whose trends and jumps are known."""

import numpy as np
import xarray as xr

from fogmap.calendar.periods import Periods

# Each month's share of a year's fog, as in western Europe.
SEASONAL_CYCLE = np.array([14, 11, 7, 5, 4, 3, 3, 5, 9, 13, 13, 13]) / 100


def persistent_noise(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> np.ndarray:
    """AR(1) along the last axis, with a variance of 1 and a lag-one correlation of `memory`."""
    noise = rng.standard_normal(shape)
    for year in range(1, shape[-1]):
        noise[..., year] = memory * noise[..., year - 1] + np.sqrt(1 - memory**2) * noise[..., year]
    return noise


def simulated_counts(
    stations: int = 30,
    years: int = 40,
    *,
    factor: np.ndarray | float = 1.0,
    memory: float = 0.0,
    seed: int = 0,
) -> xr.Dataset:
    """Monthly fog days up to 2020, laid out as by `read_counts`, in a country 300 km across.

    Stations have 15 to 70 fog days a year, times `factor`, which is (station, year) or broadcasts
    to that. Their years swing by 15% together, and by 10% each with a persistence of `memory`.
    """
    rng = np.random.default_rng(seed)
    usual = np.exp(rng.uniform(np.log(15), np.log(70), (stations, 1)))
    shared = 0.15 * rng.standard_normal(years)
    own = 0.1 * persistent_noise(rng, (stations, years), memory)
    expected = (usual * factor * np.exp(shared + own))[..., None] * SEASONAL_CYCLE
    periods = Periods("month", np.arange(2021 - years, 2021))
    days = periods.unstack(periods.lengths)
    fog_days = rng.binomial(days, np.minimum(expected / days, 1)).astype(np.float32)
    coords = {
        "station": [f"S{number:02}" for number in range(stations)],
        "longitude": ("station", rng.uniform(0, 4, stations)),
        "latitude": ("station", rng.uniform(46, 48.7, stations)),
        "elevation": ("station", np.full(stations, 100.0)),
    }
    variables = {"fog_days": (("station", "year", "month"), fog_days)}
    return xr.Dataset(
        variables, coords | periods.axes, {"by": "month", "source": "simulated counts"}
    )
