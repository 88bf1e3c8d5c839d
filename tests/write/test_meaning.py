"""What a map means goes with it: through a store, a selection, NetCDF, QGIS and a table."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import geopandas
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr

import fogmap
from fogmap.write.table import write_table

MEANING = {
    "fog_definition": "Fog is visibility under 200 m & no <rain>.",
    "fog_visibility": 200.0,
    "clock": "Days and hours are on the clock of Europe/Amsterdam.",
    "blending": "Some years are blended and some are not.",
    "skill": "=Do not rely on the differences between places.",
}


@pytest.fixture
def rush_hours(small_map):
    hours = small_map().rename(fog_days="fog_hours")
    return hours.assign_attrs(MEANING, local_hours=[6, 7, 8, 9], timezone="Europe/Amsterdam")


def test_a_selection_from_a_store_holds_only_its_own_values(small_map, tmp_path):
    small_map().fog.to_zarr(tmp_path / "fog.zarr")
    year = fogmap.open_maps(tmp_path / "fog.zarr").sel(year=2021)
    xr.testing.assert_equal(year, small_map().sel(year=2021))
    assert "fog_days_DJF" in xr.open_zarr(tmp_path / "fog.zarr")


def test_a_thinned_selection_has_its_own_cell_size(small_map, tmp_path):
    small_map().rio.write_transform().fog.to_zarr(tmp_path / "fog.zarr")
    thinned = fogmap.open_maps(tmp_path / "fog.zarr").isel(x=slice(None, None, 2))
    assert thinned.rio.transform().a == pytest.approx(0.2)


def assert_survives_netcdf(store):
    maps = fogmap.open_maps(store)
    for number, each in enumerate([maps, maps.isel(year=0, x=slice(1, None))]):
        file = store.with_name(f"{number}.nc")
        each.to_netcdf(file)
        back = xr.load_dataset(file)
        xr.testing.assert_equal(back, each)
        assert set(back.attrs) == set(each.attrs)
        assert all(back[name].rio.crs == "EPSG:4326" for name in back)


@pytest.mark.parametrize("kind", ["days", "hours", "blended", "members"])
def test_opened_maps_go_to_netcdf(cube, model, dem, obs, tmp_path, kind):
    options = {
        "days": {},
        "hours": {"hours": range(6, 10)},
        "blended": {"stations": obs},
        "members": {"members": True},
    }
    winter = cube.sel(time=slice("2020-03-02"))
    fogmap.map_to(winter, tmp_path / "fog.zarr", model, dem, **options[kind])
    assert_survives_netcdf(tmp_path / "fog.zarr")


def test_a_store_of_format_1_goes_to_netcdf(tmp_path):
    pinned = Path(__file__).parent.parent / "formats/simulated_1.zarr.zip"
    shutil.unpack_archive(pinned, tmp_path / "fog.zarr")
    assert_survives_netcdf(tmp_path / "fog.zarr")


def test_layers_name_the_definition_and_the_clock(rush_hours, tmp_path):
    quantity = "hours under 200 m at 06–09 h, Europe/Amsterdam"
    rush_hours.fog.to_zarr(tmp_path / "fog.zarr")
    rush_hours.fog.to_geotiff(tmp_path / "fog.tif")
    assert quantity in xr.open_zarr(tmp_path / "fog.zarr").fog_hours_DJF.long_name
    with rasterio.open(tmp_path / "fog.tif") as file:
        assert quantity in file.tags()["quantity"]
        assert file.tags()["clock"] == MEANING["clock"]
    root = ElementTree.parse(tmp_path / "fog.qlr")
    assert quantity in list(root.iter("layer-tree-group"))[-1].get("name")
    for layer in root.iter("maplayer"):
        assert quantity in layer.findtext("layername")
        abstract = layer.findtext("abstract").splitlines()
        assert abstract[:3] == [MEANING[key] for key in ("fog_definition", "clock", "blending")]


def test_figures_name_the_definition_and_the_clock(rush_hours):
    figure = rush_hours.fog.plot()
    assert figure.get_suptitle().startswith("Fog hours under 200 m at 06–09 h, Europe/Amsterdam")
    assert "under 200 m" in figure.axes[-1].get_ylabel()
    assert "Europe/Amsterdam" in rush_hours.isel(x=0, y=0).fog.plot().get_suptitle()


def test_hours_with_no_zone_are_on_the_fixed_clock(small_map):
    hours = small_map().rename(fog_days="fog_hours")
    hours = hours.assign_attrs(local_hours=[6, 7, 8, 9], day_offset=0.0, fog_visibility=1000.0)
    assert hours.fog.plot().get_suptitle().startswith("Fog hours at 06–09 h, UTC+0,")


def test_a_table_of_regions_carries_the_verdict_in_every_format(rush_hours, tmp_path):
    regions = geopandas.GeoDataFrame(geometry=[shapely.box(5, 51, 6, 52)], crs=4326)
    table = rush_hours.fog.by_region(regions)
    for name, read in (
        ("a.csv", pd.read_csv),
        ("a.json", pd.read_json),
        ("a.gpkg", geopandas.read_file),
    ):
        write_table(table, tmp_path / name)
        row = read(tmp_path / name).iloc[0]
        # In a CSV, an apostrophe keeps the sentence from being run as a formula.
        assert row.verdict == ("'" if name == "a.csv" else "") + MEANING["skill"]
        assert (row.fog_definition, row.clock) == (MEANING["fog_definition"], MEANING["clock"])
        assert row.fog_hours_DJF == table.fog_hours_DJF[0]
