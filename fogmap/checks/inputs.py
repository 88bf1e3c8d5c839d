"""The one step through which every job's inputs pass.

A single station or period that contradicts the rest is set aside by name. A contradiction that
runs through an input is refused. `fogmap.skip_checks` overrules either.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from fogmap.checks import clocks, heights, sea, terrain
from fogmap.downscale.method import Downscaling
from fogmap.downscale.points import as_points
from fogmap.downscale.sites import is_cube
from fogmap.downscale.terrain import CoarseTerrain
from fogmap.errors import warn
from fogmap.overrule import is_on
from fogmap.read.terrain import standardise_dem


@dataclass(frozen=True)
class Checked:
    dem: xr.DataArray | None  # Without the sea.
    obs: xr.Dataset | None  # With NaN for what was set aside.
    notes: tuple[str, ...] = ()


def cross_check(
    weather: xr.Dataset,
    dem: xr.DataArray | None = None,
    *,
    at: Any = None,
    obs: xr.Dataset | None = None,
    settings: Downscaling | None = None,
    most_months: int | None = None,
) -> Checked:
    """Check whichever inputs there are, and warn of what is set aside.

    `at` are points to predict at, and `obs` observations to learn from or to blend in. A model's
    `settings` remember the cube's terrain. `most_months` limits how much of the cube is read.
    """
    if not is_cube(weather):
        return Checked(dem, obs)
    notes: list[str] = []
    known = settings.terrain if settings else None
    reference = CoarseTerrain.of(weather, None, known)
    if dem is not None:
        dem = standardise_dem(dem)
        if is_on("sea"):
            dem = sea.without_sea(dem, weather)
        if is_on("terrain_heights") and reference:
            terrain.check_heights(dem, reference)
        if is_on("terrain_extent") and "z" not in weather:
            places = [as_points(each, None) for each in (at, obs) if each is not None]
            terrain.check_extent(dem, weather, known, places)
    if at is not None and is_on("station_heights"):
        heights.check_as_a_whole(as_points(at, None), dem, reference)
    if obs is not None:
        points = as_points(obs, None)
        doubtful = xr.DataArray(np.zeros(obs.sizes["station"], bool), dims="station")
        if is_on("station_heights"):
            heights.check_as_a_whole(points, dem, reference)
            misplaced, found = heights.misplaced_stations(points, dem)
            doubtful, notes = doubtful | misplaced, notes + found
        if is_on("station_clocks"):
            shifted, found = clocks.shifted_hours(obs, points, weather, most_months)
            doubtful, notes = doubtful | shifted, notes + found
        if notes:
            readings = [name for name in obs if "time" in obs[name].dims]
            obs = obs.assign({name: obs[name].where(~doubtful) for name in readings})
    for note in notes:
        warn(note)
    return Checked(dem, obs, tuple(notes))
