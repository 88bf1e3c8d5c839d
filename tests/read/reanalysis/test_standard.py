import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from fogmap.read.reanalysis import NO_CLOUD_BASE, open_reanalysis, standardise


def refuse(*args, **kwargs):
    raise AssertionError("something was computed")


@pytest.fixture(scope="module")
def raw(weather, running):
    ds = running(weather()).drop_isel(time=[40, 41])
    ds["t2m"] = (ds.t2m - 273.15).assign_attrs(units="degC")
    ds["cbh"] = (ds.t2m * 100).where(ds.t2m > 5).assign_attrs(units="m")
    ds["z"] = xr.full_like(ds.t2m, 10).assign_attrs(units="m")
    return ds.rename(time="valid_time", latitude="lat", longitude="lon", t2m="2m_temperature")


@pytest.mark.filterwarnings("ignore:The weather has 1 gap")
def test_plain_xarray_gives_what_open_reanalysis_gives(raw, save, assert_same):
    path = save(a=raw) / "a.nc"
    ds = standardise(xr.open_dataset(path))
    assert_same(ds, open_reanalysis(path))
    assert ds.tp.chunks
    np.testing.assert_allclose(ds.z, np.full((3, 2), 98.0665))


@settings(max_examples=5, deadline=None)
@given(st.sets(st.integers(1, 117), max_size=5), st.integers(1, 3))
def test_chunking_changes_nothing(raw, cuts, rows):
    chunks = {"valid_time": tuple(np.diff([0, *sorted(cuts), 118]).tolist()), "lat": rows}
    xr.testing.assert_identical(standardise(raw.chunk(chunks)), standardise(raw))


@pytest.mark.filterwarnings("ignore:Consolidated")
def test_a_second_time_computes_and_changes_nothing(raw, tmp_path):
    once = standardise(raw)
    once.to_netcdf(tmp_path / "a.nc")
    once.chunk(time=-1).to_zarr(tmp_path / "a.zarr")
    stored = [xr.open_dataset(tmp_path / name, chunks={}) for name in ("a.nc", "a.zarr")]
    for ds in (once, once.isel(time=slice(22, 26)).chunk(time=1), *stored):
        with dask.config.set(scheduler=refuse):
            twice = standardise(ds)
        xr.testing.assert_identical(twice, ds)


def test_only_a_sample_is_read(weather, running):
    read = []
    ds = running(weather(hours=24 * 100)[["tp"]]).chunk(time=24)
    ds.tp.data = ds.tp.data.map_blocks(lambda block: read.append(1) or block, meta=ds.tp.data._meta)
    assert "accumulation" in standardise(ds).tp.attrs
    assert len(read) <= 4


def test_the_input_is_left_alone(raw):
    before = raw.copy(deep=True)
    standardise(raw).load()
    xr.testing.assert_identical(raw, before)


@pytest.mark.parametrize("time", [slice(None, None, 24), [5], 5])
def test_any_time_step_latitude_order_and_variable(weather, time):
    ds = weather().isel(time=time, latitude=slice(None, None, -1))
    ds["mine"] = ds.t2m.assign_attrs(units="blobs")
    xr.testing.assert_equal(standardise(ds), ds)
    if time == 5:
        xr.testing.assert_equal(standardise(ds.drop_vars("time")), ds.drop_vars("time"))


def test_times_become_sorted_utc(weather, assert_same):
    truth = weather()
    local = truth.indexes["time"].tz_localize("UTC").tz_convert("Asia/Seoul")
    assert_same(
        standardise(truth.assign_coords(time=local).isel(time=slice(None, None, -1))), truth
    )


def test_no_cloud_base_is_not_missing_data(weather):
    ds = weather(hours=3, latitude=[52], longitude=[4])[["t2m"]]
    ds["cbh"] = ds.t2m.copy(data=np.reshape([300, np.nan, np.nan], (3, 1, 1))).drop_attrs()
    ds["lcc"] = ds.cbh.copy(data=np.reshape([1, 0, np.nan], (3, 1, 1)))
    np.testing.assert_array_equal(standardise(ds).cbh.squeeze(), [300, NO_CLOUD_BASE, np.nan])


def test_forecast_starts_and_steps_become_hours(weather, running, assert_same, save):
    truth = weather()
    folded = running(truth).drop_vars("time").coarsen(time=24).construct(time=("start", "step"))
    folded = folded.rename(start="time").assign_coords(
        time=pd.date_range("2020-01-30", periods=5),
        valid_time=(("time", "step"), truth.time.values.reshape(5, 24)),
    )
    assert_same(standardise(folded), truth)
    assert_same(open_reanalysis(save(a=folded)), truth)
