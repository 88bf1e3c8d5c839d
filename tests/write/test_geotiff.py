import numpy as np
import pytest
import rasterio

from fogmap import FogmapError, FogmapWarning
from fogmap.write import geotiff


def test_bands_are_named_and_placed(small_map, tmp_path):
    maps = small_map(28992, 100_000, 450_000, 1000)
    maps.transpose("x", "y", ...).fog.to_geotiff(tmp_path / "fog.tif")
    with rasterio.open(tmp_path / "fog.tif") as file:
        bands = dict(zip(file.descriptions, file.read(), strict=True))
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (file.crs.to_epsg(), file.bounds) == (28992, (100_000, 447_000, 104_000, 450_000))
        assert np.isnan(file.nodata)
    assert [*bands][3:6] == ["fog_days_SON", "fog_days_annual", "fog_days_2020_DJF"]
    np.testing.assert_array_equal(bands["fog_days_2021_MAM"], maps.fog_days[1, 1])
    assert (bands["fog_days_annual"][0, 0], bands["applicable_JJA"][0, 1]) == (64, 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fog.qml", "fog.tif"]


def test_small_windows_give_the_same_file_and_compute_each_chunk_once(
    small_map, tmp_path, monkeypatch
):
    maps, calls = small_map().drop_vars("applicable"), []
    maps.fog.to_geotiff(tmp_path / "whole.tif")
    lazy = maps.chunk(y=2, x=3)
    lazy.fog_days.data = lazy.fog_days.data.map_blocks(
        lambda block: calls.append(1) or block, meta=np.empty((0,) * 4, "f4")
    )
    monkeypatch.setattr(geotiff, "WINDOW_BYTES", 1)
    lazy.fog.to_geotiff(tmp_path / "parts.tif")
    assert (tmp_path / "parts.tif").read_bytes() == (tmp_path / "whole.tif").read_bytes()
    assert len(calls) == 4


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(small_map, tmp_path):
    path, maps = tmp_path / "fog.tif", small_map()
    path.write_text("old")
    with pytest.raises(FogmapError, match="overwrite"):
        maps.fog.to_geotiff(path)
    broken = maps.chunk().map_blocks(lambda _: 1 / 0, template=maps.chunk())
    with pytest.raises(ZeroDivisionError):
        broken.fog.to_geotiff(path, overwrite=True)
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("old", [path])
    maps.fog.to_geotiff(path, overwrite=True)
    assert path.read_bytes().startswith(b"II")


def test_what_is_no_map_or_no_file_is_refused(small_map, obs, tmp_path):
    for maps, path, reason in (
        (obs.fog.fog_days(), tmp_path / "a.tif", "on a grid"),
        (obs, tmp_path / "a.tif", "fog_days or fog_hours"),
        (small_map().drop_vars("spatial_ref"), tmp_path / "a.tif", "no CRS"),
        (small_map(), tmp_path / "a.qml", "must end in"),
        (small_map(), "memory://a.tif", "not on a disk"),
    ):
        with pytest.raises(FogmapError, match=reason):
            maps.fog.to_geotiff(path)


def test_a_restyled_style_is_replaced_only_on_request(small_map, tmp_path):
    path, style = tmp_path / "fog.tif", tmp_path / "fog.qml"
    small_map().fog.to_geotiff(path)
    restyled = style.read_text("utf-8").replace('opacity="1"', 'opacity="0.5"')
    style.write_text(restyled, "utf-8")
    path.unlink()
    with pytest.warns(FogmapWarning, match="is kept"):
        small_map().fog.to_geotiff(path)
    assert style.read_text("utf-8") == restyled
    small_map().fog.to_geotiff(path, overwrite=True)
    assert style.read_text("utf-8") != restyled


def test_gdals_side_file_is_removed_only_on_request(small_map, tmp_path):
    side_file = tmp_path / "fog.tif.aux.xml"
    side_file.write_text("<PAMDataset/>")
    with pytest.raises(FogmapError, match="aux.xml already exists"):
        small_map().fog.to_geotiff(tmp_path / "fog.tif")
    assert list(tmp_path.iterdir()) == [side_file]
    small_map().fog.to_geotiff(tmp_path / "fog.tif", overwrite=True)
    assert not side_file.exists()
