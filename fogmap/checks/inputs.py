"""The one step through which every job's inputs pass.

A single station or period that contradicts the rest is set aside by name. A contradiction that
runs through an input is refused. `fogmap.skip_checks` overrules either.
"""

from dataclasses import dataclass

import xarray as xr

from fogmap.checks import clocks, heights, sea, sun, terrain
from fogmap.downscaling.orography import Orography
from fogmap.downscaling.settings import Downscaling
from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.geo.places import Places
from fogmap.geo.points import as_points
from fogmap.geo.surface import Surface
from fogmap.overrule import is_on
from fogmap.read.points import PointsOrFile, read_points
from fogmap.read.weather import is_cube
from fogmap.surface.dataset import Terrain, as_surface


@dataclass(frozen=True)
class CheckedInputs:
    surface: Surface | None = None  # Without the sea.
    points: xr.Dataset | None = None  # Without the heights that are wrong.
    obs: xr.Dataset | None = None  # With NaN for what was set aside.
    notes: tuple[str, ...] = ()


def cross_check(
    weather: xr.Dataset,
    dem: Terrain | None = None,
    *,
    at: PointsOrFile | None = None,
    obs: xr.Dataset | None = None,
    downscaling: Downscaling | None = None,
    for_a_model: bool = False,
    most_months: int | None = None,
) -> CheckedInputs:
    """Check whichever inputs there are, and warn of what is set aside.

    `at` are points to predict at, and `obs` observations to learn from or to blend in. A model's
    `downscaling` remembers the orography. Only `for_a_model` does the time of day matter.
    `most_months` limits how much of the cube is read.
    """
    if not is_cube(weather):
        if dem is not None or at is not None:
            raise InputError("Station weather cannot be downscaled: dem= and at= need a cube.")
        return CheckedInputs(obs=obs)

    remembered = downscaling.orography if downscaling else None
    orography = Orography.of(weather, known=remembered)
    points = None if at is None else read_points(at)
    stations = None if obs is None else as_points(obs)
    surface = None if dem is None else as_surface(dem)
    notes: list[str] = []

    if surface is not None:
        if is_on("sea"):
            surface, notes = sea.without_sea(surface, weather)
        if is_on("terrain_heights") and orography:
            terrain.check_heights(surface, orography)
        if is_on("terrain_extent") and "z" not in weather:
            places = [Places.of(each) for each in (points, stations) if each is not None]
            terrain.check_extent(surface, Grid.of_cube(weather), remembered, places)
    if for_a_model and is_on("cube_clock"):
        sun.check_cube_clock(weather)
    if points is not None and is_on("station_heights"):
        points, found = with_sound_heights(points, surface, orography)
        notes += found
    if obs is not None and stations is not None:
        doubtful, found = _doubtful_hours(obs, stations, weather, surface, orography, most_months)
        if found:
            obs = obs.assign({n: obs[n].where(~doubtful) for n in obs if "time" in obs[n].dims})
        notes += found

    for note in notes:
        warn(note)
    return CheckedInputs(surface, points, obs, tuple(notes))


def with_sound_heights(
    points: xr.Dataset, surface: Surface | None, orography: Orography | None
) -> tuple[xr.Dataset, list[str]]:
    """A point is asked about for its position, so only its height is set aside."""
    heights.check_as_a_whole(points, surface, orography)
    misplaced, in_words = heights.misplaced_stations(points, surface)
    if not in_words:
        return points, []
    note = (
        f"Put on the ground, as the height given contradicts the terrain: {in_words} "
        "(check 'station_heights')."
    )
    return points.assign_coords(elevation=points.elevation.where(~misplaced)), [note]


def _doubtful_hours(
    obs: xr.Dataset,
    stations: xr.Dataset,
    cube: xr.Dataset,
    surface: Surface | None,
    orography: Orography | None,
    most_months: int | None,
) -> tuple[xr.DataArray, list[str]]:
    doubtful = xr.DataArray(False)
    notes = []
    if is_on("station_heights"):
        heights.check_as_a_whole(stations, surface, orography)
        doubtful, in_words = heights.misplaced_stations(stations, surface)
        if in_words:
            notes.append(
                f"Set aside, as the height contradicts the terrain: {in_words} "
                "(check 'station_heights')."
            )
    if is_on("station_clocks"):
        shifted, found = clocks.shifted_hours(obs, stations, cube, most_months)
        doubtful = doubtful | shifted
        notes += found
    return doubtful, notes
