"""Selections that are no longer a map."""

import re

import numpy as np
import pytest
import xarray as xr

from fogmap import FogmapError

CELL = {"x": 15, "y": 5}


@pytest.fixture(scope="module")
def two_years(maps):
    later = maps.assign(fog_days=maps.fog_days + 1).assign_coords(year=[2021])
    return xr.concat([maps, later], "year")


def test_a_cell_shows_its_counts_by_year_with_their_intervals(two_years):
    cell = two_years.isel(CELL)
    figure = cell.fog.plot()
    assert [ax.get_title()[:3] for ax in figure.axes] == ["Dec", "Mar", "Jun", "Sep"]
    assert re.search(r"35\.36\d°N, 126\.38\d°E", figure.get_suptitle())
    summer, ax = cell.sel(season="JJA"), figure.axes[2]
    np.testing.assert_allclose(ax.lines[0].get_data(), [[2020, 2021], summer.fog_days])
    ends = np.array(ax.collections[0].get_segments())[..., 1].T
    np.testing.assert_allclose(ends, [summer.fog_days_lower, summer.fog_days_upper])


def test_the_whole_year_is_the_sum_of_its_seasons(two_years):
    cell = two_years.isel(CELL)
    (ax,) = cell.fog.plot(periods="annual").axes
    np.testing.assert_allclose(ax.lines[0].get_ydata(), cell.fog_days.sum("season"), rtol=1e-6)


@pytest.mark.parametrize(
    "select",
    [
        lambda maps: maps.isel(CELL),
        lambda maps: maps.isel(x=[15], y=[5]),
        lambda maps: maps.isel(CELL, drop=True),
        lambda maps: maps.isel(CELL).isel(year=0, season=1),
        lambda maps: maps.isel(CELL).fog.climatology(),
        lambda maps: maps.isel(x=0, y=0),
        lambda maps: maps.mean(["x", "y"], keep_attrs=True),
    ],
)
def test_one_year_at_one_place_is_one_panel(maps, select):
    place = select(maps)
    (ax,) = place.fog.plot().axes
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), place.fog_days.values.ravel())


@pytest.mark.parametrize(
    ("selection", "along"), [({"y": 5}, "x"), ({"y": [5]}, "x"), ({"x": 15}, "y")]
)
def test_a_row_of_cells_is_a_profile(maps, selection, along):
    row = maps.isel(selection)
    line = row.fog.plot().axes[0].lines[0]
    np.testing.assert_allclose(line.get_data(), [row[along], row.fog_days[0, 0].squeeze()])


def test_one_station_is_shown_beside_what_it_observed(cube, model, obs):
    observed = obs.fog.fog_days().isel(station=3)
    assert "S04" in observed.fog.plot().get_suptitle()
    predicted = cube.fog.fog_days(model, at=obs).isel(station=3).compute()
    for selection in ({}, {"season": 1}, {"year": 0, "season": [1, 2]}):
        (ax,) = predicted.isel(selection).fog.plot(stations=obs).axes
        counts = observed.fog_days.isel(selection).values.ravel()
        np.testing.assert_allclose(ax.lines[1].get_ydata(), counts)


def test_a_difference_at_one_cell_is_centred_on_zero(two_years):
    cell = two_years.isel(CELL)
    (ax,) = (cell.sel(year=2020) - cell.sel(year=2021)).fog.plot().axes
    bottom, top = ax.get_ylim()
    assert bottom == -top <= -1
    assert not ax.collections


def test_selections_that_make_no_figure_say_why(maps, obs):
    scattered = {dim: xr.DataArray([5, 15], dims="point") for dim in ("x", "y")}
    for selection, stations, reason in (
        (maps.isel(x=slice(0)), None, "no x is left"),
        (maps.isel(x=[0, 1, 5]), None, "evenly spaced"),
        (maps.isel(scattered), None, "Select one value of point"),
        (maps.isel(CELL), obs, "without stations"),
    ):
        with pytest.raises(FogmapError, match=reason):
            selection.fog.plot(stations)
    with pytest.raises(FogmapError, match="no positions"):
        obs.fog.fog_days().drop_vars("longitude").fog.plot(kind="map")
