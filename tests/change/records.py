"""Simulated records for the tests of change."""

import json

import numpy as np
import rioxarray  # noqa: F401
import xarray as xr

from fogmap.calendar.periods import SEASONS
from fogmap.correct.swing import Swing
from fogmap.simulate.records import simulated_counts


def as_cells(counts):
    """From (cell, year), with no attributes."""
    counts = np.asarray(counts, float)
    years = 1951 + np.arange(counts.shape[1])
    return xr.Dataset({"fog_days": (("x", "year"), counts)}, {"year": years})


def long_map(shape=(3, 4)):
    """1991-2020, falling ever faster to the east. The last cell has no data."""
    fall = np.linspace(0, 0.3, shape[1]) * np.arange(30)[:, None, None, None]
    days = np.random.default_rng(0).normal(20 - fall, 3, (30, 4, *shape)).astype("f4")
    days[..., -1, -1] = np.nan
    applicable = 1 + 0 * days
    applicable[5:, :, 0, 1] = 0
    dims = ("year", "season", "y", "x")
    coords = {
        "year": np.arange(1991, 2021),
        "season": list(SEASONS),
        "y": 52 - 0.1 * np.arange(shape[0]),
        "x": 5 + 0.1 * np.arange(shape[1]),
        "elevation": (("y", "x"), np.zeros(shape)),
    }
    variables = {"fog_days": (dims, days), "applicable": (dims, applicable)}
    return xr.Dataset(variables, coords, {"by": "season"}).rio.write_crs(4326)


def with_swing(maps, **swings):
    recorded = {key: Swing(*values)._asdict() for key, values in swings.items()}
    return maps.assign_attrs(swing=json.dumps(recorded))


def jumping_counts(stations=18, jumping=6, ratio=2.5):
    """1991-2020 in a steady climate. The first stations count more from 2009 on."""
    factor = np.ones((stations, 30))
    factor[:jumping, 18:] = ratio
    return simulated_counts(stations, 30, factor=factor)
