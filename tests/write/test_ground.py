"""The ground that a map carries, from the surface to the files."""

import numpy as np
import pytest
import xarray as xr

import fogmap
from fogmap.write import zarr
from tests.results import island


@pytest.fixture(scope="module")
def surface(simulation):
    return fogmap.open_surface(simulation.dem, simulation.land_cover)


def test_land_cover_tells_the_sea_and_plain_terrain_does_not(surface, dem, maps, simulation):
    np.testing.assert_array_equal(surface.sea, dem.isnull())
    np.testing.assert_array_equal(simulation.counts.fog.interpolate(surface).sea, surface.sea)
    np.testing.assert_array_equal(maps.elevation, dem)
    assert "sea" not in maps.coords


def test_land_with_no_terrain_is_not_sea(simulation, dem):
    abroad = dem.x > 126.55
    sea = fogmap.open_surface(dem.where(~abroad), simulation.land_cover).sea
    assert sea.any() and not sea.sel(x=abroad).any()


def test_belgium_and_germany_are_not_sea(data):
    sea = fogmap.open_surface(*(data / f"netherlands/{n}.tif" for n in ("dem", "land_cover"))).sea
    places = {"North Sea": (3.8, 52.6), "IJsselmeer": (5.3, 52.85), "Antwerp": (4.5, 51.1)}
    found = {name: sea.sel(x=x, y=y, method="nearest").item() for name, (x, y) in places.items()}
    assert found == {"North Sea": 1, "IJsselmeer": 1, "Antwerp": 0}


def test_a_saved_surface_and_a_batch_map_keep_the_sea(surface, cube, model, tmp_path):
    surface.to_netcdf(tmp_path / "surface.nc")
    saved = fogmap.open_surface(tmp_path / "surface.nc")
    outcome = fogmap.map_to(cube.sel(time=slice("2020-03-02")), tmp_path / "a.zarr", model, saved)
    np.testing.assert_array_equal(outcome.maps.coords["sea"], surface.sea)


@pytest.mark.parametrize("columns", [slice(None), slice(20, 40)])
def test_the_ground_comes_back_from_a_store_of_many_chunks(tmp_path, monkeypatch, columns):
    monkeypatch.setattr(zarr, "GROUND_CHUNK", 16)
    maps = island().isel(x=columns)
    maps.chunk(x=7).fog.to_zarr(tmp_path / "fog.zarr")
    xr.testing.assert_equal(fogmap.open_maps(tmp_path / "fog.zarr"), maps)
