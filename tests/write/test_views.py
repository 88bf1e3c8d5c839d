"""Layers for each limit of visibility, for trends and anomalies, and at points."""

from xml.etree import ElementTree

import geopandas
import numpy as np
import pytest
import rasterio
import xarray as xr

import fogmap
from tests.results import anomalies_of, at_points, at_two_limits, island, trend_of


def written(maps, folder):
    """The store as xarray sees it, its layers by name, and the GeoTIFF's bands and tags."""
    maps.fog.to_zarr(folder / "fog.zarr")
    maps.fog.to_geotiff(folder / "fog.tif")
    with rasterio.open(folder / "fog.tif") as file:
        bands, tags = dict(zip(file.descriptions, file.read(), strict=True)), file.tags()
    return xr.open_zarr(folder / "fog.zarr"), layers_in(folder), bands, tags


def layers_in(folder):
    layers = ElementTree.parse(folder / "fog.qlr").iter("maplayer")
    return {layer.findtext("layername"): layer for layer in layers}


def steps(layer):
    return [float(item.get("value")) for item in layer.iter("item")]


def test_the_year_has_a_scale_of_its_own_that_summits_do_not_stretch(tmp_path):
    seasons = xr.DataArray(np.ones(4), {"season": ["DJF", "MAM", "JJA", "SON"]})
    days = seasons * (island().fog_days / 10 + 10)  # From 11 to 19 in each season.
    days[:, 5, 28:32] = 90
    _, layers, _, _ = written(days.to_dataset(name="fog_days").assign_attrs(by="season"), tmp_path)
    assert steps(layers["DJF"]) == steps(layers["SON"]) == [0, 5, 10, 15, 20, 25]
    assert steps(layers["annual"]) == [40, 50, 60, 70, 80, 90, 100]
    assert steps(ElementTree.parse(tmp_path / "fog.qml")) == steps(layers["annual"])


def test_each_limit_has_its_layers_and_its_scale(small_map, tmp_path):
    maps = at_two_limits(small_map())
    store, layers, bands, _ = written(maps, tmp_path)
    assert store.fog_days_200m_MAM[0, 0] == bands["fog_days_200m_MAM"][0, 0] == 11 / 4
    assert bands["fog_days_1000m_2021_MAM"][0, 0] == 12
    dense, usual = (layers[f"DJF, fog days under {limit} m"] for limit in (200, 1000))
    assert steps(dense)[-1] < steps(usual)[-1] / 2
    assert "under 200 m" in dense.findtext("abstract")
    xr.testing.assert_equal(fogmap.open_maps(tmp_path / "fog.zarr"), maps)


def test_files_follow_a_selected_limit_and_not_stale_attributes(small_map, tmp_path):
    maps = at_two_limits(small_map()).assign_attrs(fog_visibility=1000.0).sel(visibility=200)
    store, layers, _, tags = written(maps, tmp_path)
    assert store.title == tags["title"] == "Fog days under 200 m by season"
    assert (store.fog_visibility, store.fog_days.long_name) == (200, "fog days under 200 m")
    assert "DJF, fog days under 200 m" in layers
    assert maps.fog_days.long_name == "fog days under 200 or 1000 m"


def test_every_hour_is_stored_and_one_hour_gets_layers(small_map, tmp_path):
    hours = small_map().rename(fog_days="fog_hours").expand_dims(hour=[5, 6])
    with pytest.warns(fogmap.FogmapWarning, match="Select one value of hour"):
        hours.fog.to_zarr(tmp_path / "each.zarr")
    xr.testing.assert_equal(fogmap.open_maps(tmp_path / "each.zarr"), hours)
    _, layers, _, tags = written(hours.sel(hour=6), tmp_path)
    assert "DJF, fog hours at 06 h" in layers and tags["quantity"] == "fog hours at 06 h"


def test_a_trend_is_switched_on_together_with_its_veil(small_map, tmp_path):
    trend = trend_of(small_map().fog_days.isel(year=0, drop=True) - 5)
    store, layers, bands, _ = written(trend, tmp_path)
    np.testing.assert_array_equal(store.slope_MAM, bands["slope_MAM"])
    assert "slope_annual" not in store and "difference" not in store.attrs
    scale = steps(layers["DJF, fog days per decade"])
    assert scale[0] == -scale[-1] <= -35
    group = ElementTree.parse(tmp_path / "fog.qlr").find(".//*[@mutually-exclusive]")
    (shown,) = group.findall("*[@checked='Qt::Checked']")
    sources = [layer.get("source").rpartition("/")[2] for layer in shown]
    assert sources == ["significant_SON", "slope_SON"]
    xr.testing.assert_equal(fogmap.open_maps(tmp_path / "fog.zarr"), trend)


def test_anomalies_have_layers_for_single_years(small_map, tmp_path):
    anomalies = anomalies_of(small_map().fog_days.isel(year=0, drop=True), range(2005, 2021))
    store, layers, bands, _ = written(anomalies, tmp_path)
    assert store.fog_days_anomaly_2020_annual[0, 0] == 300
    assert bands["fog_days_anomaly_2005_MAM"][0, 0] == -100
    assert (len(layers), min(layers)) == (50, "2011 DJF")
    band = ElementTree.parse(tmp_path / "fog.qml").find(".//rasterrenderer").get("band")
    assert [*bands][int(band) - 1] == "fog_days_anomaly_2020_annual"


def test_points_get_a_vector_file_in_their_store(tmp_path):
    counts = at_points(3).assign_coords(name=("station", ['<a> & "b"', "안개", "=1"]))
    counts.fog.to_zarr(tmp_path / "fog.zarr")
    table = geopandas.read_file(tmp_path / "fog.zarr/points.geojson")
    assert table.name.tolist() == counts.name.values.tolist()
    assert table.fog_days_annual.tolist() == [8, 12, 16]
    np.testing.assert_allclose(table.geometry.x, counts.longitude)
    assert [*layers_in(tmp_path)] == ["DJF", "MAM", "JJA", "SON", "annual"]
    xr.testing.assert_equal(fogmap.open_maps(tmp_path / "fog.zarr"), counts)
