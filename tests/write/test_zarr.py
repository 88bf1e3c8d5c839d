import json
import os

import dask.array as da
import numpy as np
import pytest
import xarray as xr

import fogmap
from fogmap.write.destination import Destination


def failing(maps, error):
    def fail(block):
        raise error

    values = da.from_array(maps.fog_days.values).map_blocks(fail, meta=np.empty((0,) * 4, "f4"))
    return maps.assign(fog_days=maps.fog_days.copy(data=values))


@pytest.fixture
def store(maps, tmp_path):
    maps.fog.to_zarr(tmp_path / "fog.zarr")
    return tmp_path / "fog.zarr"


def test_what_was_written_comes_back(maps, store):
    back = xr.open_zarr(store)
    xr.testing.assert_equal(back[list(maps)], maps)
    assert back.fog_days.rio.crs == maps.rio.crs and back.correction == "expected"
    assert sorted(path.name for path in store.parent.iterdir()) == ["fog.qlr", "fog.zarr"]
    described = json.loads((store / "fog_days/.zarray").read_text())
    assert (described["zarr_format"], described["compressor"]["id"], described["fill_value"]) == (
        2,
        "zlib",
        "NaN",
    )


def test_hourly_results_with_uneven_chunks_can_be_written(cube, model, dem, obs, tmp_path):
    day = cube.isel(time=slice(40))
    results = [
        day.fog.predict(model, dem=dem),
        day.fog.downscale(dem),
        day.fog.predict(model, at=obs),
    ]
    for number, result in enumerate(results):
        result.chunk(time=(7, 30, 3)).fog.to_zarr(tmp_path / f"{number}.zarr")
        xr.testing.assert_equal(xr.open_zarr(tmp_path / f"{number}.zarr"), result)


def test_a_store_is_replaced_only_on_request_and_only_by_a_whole_one(maps, store):
    with pytest.raises(fogmap.FogmapError, match="overwrite"):
        maps.fog.to_zarr(store)
    with pytest.raises(fogmap.FogmapError, match="fog.zarr cannot be written.*No space"):
        failing(maps, OSError(28, os.strerror(28))).fog.to_zarr(store, overwrite=True)
    xr.testing.assert_equal(xr.open_zarr(store).fog_days, maps.fog_days)
    xr.open_zarr(store).sel(season=["SON"])[list(maps)].fog.to_zarr(store, overwrite=True)
    assert xr.open_zarr(store).season.values.tolist() == ["SON"]


def test_a_failed_first_write_leaves_nothing(maps, tmp_path):
    with pytest.raises(ZeroDivisionError):
        failing(maps, ZeroDivisionError()).fog.to_zarr(tmp_path / "fog.zarr")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["fog.zarr/thesis.txt", "fog.zarr", "fog.zarr.partial/thesis.txt"])
def test_what_is_not_fogmaps_is_never_deleted(maps, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("years of work")
    with pytest.raises(fogmap.FogmapError, match="left alone"):
        maps.fog.to_zarr(tmp_path / "fog.zarr", overwrite=True)
    assert (tmp_path / name).read_text() == "years of work"


def test_a_second_run_is_kept_out(maps, store):
    with Destination(store).held(), pytest.raises(fogmap.FogmapError, match="Another run"):
        maps.fog.to_zarr(store, overwrite=True)


def test_a_death_between_the_two_renames_loses_nothing(maps, store):
    work = store.with_name("fog.zarr.partial")
    work.mkdir()
    (work / "lock").touch()
    store.rename(work / "old")
    with pytest.raises(fogmap.FogmapError, match="already exists"):
        maps.fog.to_zarr(store)
    xr.testing.assert_equal(fogmap.open_maps(store).fog_days, maps.fog_days)


def test_masked_clipped_and_averaged_maps_can_be_written(maps, tmp_path):
    changed = [maps.where(maps.applicable == 1), maps.rio.clip_box(126.3, 35.1, 126.6, 35.4)]
    for number, each in enumerate([*changed, maps.mean("year", keep_attrs=True)]):
        each.fog.to_zarr(tmp_path / f"{number}.zarr")
        np.testing.assert_allclose(
            xr.open_zarr(tmp_path / f"{number}.zarr").fog_days_SON,
            each.fog_days.sel(season="SON").squeeze(),
        )


def test_a_restyled_layer_file_is_kept(maps, tmp_path):
    (tmp_path / "fog.qlr").write_text("my colours")
    with pytest.warns(fogmap.FogmapWarning, match="is kept"):
        maps.fog.to_zarr(tmp_path / "fog.zarr")
    assert (tmp_path / "fog.qlr").read_text() == "my colours"
