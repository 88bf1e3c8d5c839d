import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr

from fogmap import FogmapWarning
from fogmap.maps.colours import DIVERGING, RAMP, stops
from fogmap.write.gis_layers import with_flat_layers
from fogmap.write.qgis import layer_file
from tests.results import at_points, trend_of

PYTHON = os.environ.get("FOGMAP_QGIS_PYTHON", "/usr/bin/python3")
BACKGROUND = "#ff00ff"


@pytest.fixture
def in_qgis():
    if not Path(PYTHON).exists() or subprocess.call([PYTHON, "-c", "import qgis"]):
        pytest.skip(f"QGIS is not installed for {PYTHON}; FOGMAP_QGIS_PYTHON can name its Python")

    def load(*paths):
        command = [PYTHON, Path(__file__).with_name("in_qgis.py"), *paths]
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        return json.loads(subprocess.check_output(command, env=environment, timeout=120))

    return load


def test_qgis_places_and_draws_the_maps_after_their_folder_has_moved(small_map, in_qgis, tmp_path):
    degrees = small_map().sel(year=2020)
    metres = small_map(28992, 100_000, 450_000, 1000).sel(year=2020)
    upward = degrees.rename(y="latitude", x="longitude").sortby("latitude")
    cases = {
        "안개 & <fog>": (degrees, "EPSG:4326", (5, 51.7, 5.4, 52)),
        "metres": (metres, "EPSG:28992", (100_000, 447_000, 104_000, 450_000)),
        "upward": (upward, "EPSG:4326", (5, 51.7, 5.4, 52)),
    }
    for name, (maps, _, _) in cases.items():
        maps.fog.to_zarr(tmp_path / "first" / f"{name}.zarr")
        maps.fog.to_geotiff(tmp_path / "first" / f"{name}.tif")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    found = in_qgis(*(moved / f"{name}.{suffix}" for name in cases for suffix in ("qlr", "tif")))

    for (_, crs, bounds), layers, tif in zip(cases.values(), found[::2], found[1::2], strict=True):
        firsts = [layers[name]["first"] for name in ("DJF", "MAM", "JJA", "SON", "annual")]
        assert firsts == [0, 10, 20, 30, 60]
        for layer in (*layers.values(), tif["tif"]):
            assert layer["crs"] == crs
            assert layer["bounds"] == pytest.approx(bounds)
            assert layer["colours"][-1] == BACKGROUND
        assert layers["DJF"]["colours"][0] == RAMP[0]
        assert layers["DJF"]["colours"][10] == layers["MAM"]["colours"][0]
        assert tif["tif"]["colours"] == layers["annual"]["colours"]
        marked = [colour != BACKGROUND for colour in layers["DJF: unlike the stations"]["colours"]]
        assert np.flatnonzero(marked).tolist() == [1]


def test_qgis_draws_a_difference_either_side_of_zero(small_map, in_qgis, tmp_path):
    winter = small_map().sel(year=2020, season="DJF")
    mirrored = winter.isel(y=slice(None, None, -1)).assign_coords(y=winter.y)
    difference = 1.25 * (winter - mirrored)  # Its rows are -10, 0 and 10.
    difference.fog.to_zarr(tmp_path / "fog.zarr")
    difference.fog.to_geotiff(tmp_path / "fog.tif")
    layers, tif = in_qgis(tmp_path / "fog.qlr", tmp_path / "fog.tif")
    assert list(layers) == ["DJF"]
    for layer in (layers["DJF"], tif["tif"]):
        assert tuple(layer["colours"][::4]) == DIVERGING[::3]


def test_qgis_marks_where_a_trend_is_not_significant(small_map, in_qgis, tmp_path):
    winter = small_map().fog_days.isel(year=0, season=0, drop=True)
    trend = trend_of(winter.copy(data=np.repeat([[-10.0], [10], [10]], 4, axis=1)))
    trend.fog.to_zarr(tmp_path / "fog.zarr")
    trend.fog.to_geotiff(tmp_path / "fog.tif")
    layers, tif = in_qgis(tmp_path / "fog.qlr", tmp_path / "fog.tif")
    title = "annual, fog days per decade"
    assert layers[title]["colours"][::8] == [DIVERGING[0], DIVERGING[-1]]
    veiled = [colour != BACKGROUND for colour in layers[f"{title}: not significant"]["colours"]]
    assert np.flatnonzero(veiled).tolist() == [0, 1, 2, 3]
    faded, whole = tif["tif"]["colours"][::8]
    assert whole == DIVERGING[-1] and faded not in (DIVERGING[0], BACKGROUND)


def test_qgis_colours_the_significant_points(in_qgis, tmp_path):
    slopes = at_points(3).fog_days.isel(season=0, drop=True).copy(data=[-1, 4, np.nan])
    trend_of(slopes).fog.to_zarr(tmp_path / "fog.zarr")
    ((layer,),) = (each.values() for each in in_qgis(tmp_path / "fog.qlr"))
    assert layer == {"crs": "EPSG:4326", "colours": [["#d9d9d9"], [DIVERGING[-1]], []]}


def test_intervals_and_applicability_are_in_a_group_of_their_own(maps):
    root = ElementTree.fromstring(layer_file(with_flat_layers(maps), "fog.zarr"))
    doubts, means = root.findall("layer-tree-group/layer-tree-group/layer-tree-group")
    assert (len(doubts), len(means)) == (15, 5)
    assert "simulated" in means.get("name")
    shown = root.findall(".//layer-tree-layer[@checked='Qt::Checked']")
    assert [each.get("source") for each in shown] == [
        "./fog.zarr/applicable_annual",
        "./fog.zarr/fog_days_annual",
    ]


def test_an_empty_year_is_not_the_layer_shown(small_map):
    maps = small_map()
    maps.fog_days[:, 3] = np.nan
    root = ElementTree.fromstring(layer_file(with_flat_layers(maps), "fog.zarr"))
    assert root.findall(".//layer-tree-layer[@checked='Qt::Checked']")[-1].get("name") == "JJA"


def test_any_text_stays_text(small_map):
    maps = with_flat_layers(small_map()).assign_attrs(source="</abstract>&\x01туман")
    root = ElementTree.fromstring(layer_file(maps, "fog.zarr"))
    assert root.findtext(".//abstract") == "</abstract>&\ufffdтуман"


def test_there_is_no_layer_file_without_a_map_that_can_be_placed(small_map):
    assert layer_file(xr.Dataset({"t2m": ("time", [280.0])}), "a.zarr") is None
    for columns in ([0], [0, 1, 3]):
        with pytest.warns(FogmapWarning, match="evenly spaced"):
            assert layer_file(with_flat_layers(small_map().isel(x=columns)), "a.zarr") is None


@pytest.mark.parametrize(
    ("reach", "floor", "expected"),
    [(32, 0, range(0, 40, 5)), (3.2, 0, np.arange(8) / 2), (76, 33, range(30, 90, 10))],
)
def test_the_scale_has_round_steps(reach, floor, expected):
    assert list(stops(reach, floor)) == list(expected)
