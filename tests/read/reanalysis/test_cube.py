import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import FogmapWarning, InputError
from fogmap.read.reanalysis import NO_CLOUD_BASE, open_reanalysis

pytestmark = pytest.mark.filterwarnings("error::fogmap.errors.FogmapWarning")


def packed(ds):
    ds = ds.copy()
    for array in ds.data_vars.values():
        low, high = float(array.min()), float(array.max())
        array.encoding = {"dtype": "int16", "_FillValue": -32767}
        array.encoding |= {"scale_factor": (high - low) / 65000, "add_offset": (high + low) / 2}
    return ds.assign_coords(
        {axis: ds[axis].astype("float32") for axis in ("latitude", "longitude")}
    )


def clouds(time, latitude=(52.25, 52.0), longitude=(4.0, 4.25)):
    ds = xr.Dataset(coords={"time": time, "latitude": list(latitude), "longitude": list(longitude)})
    ones = xr.DataArray(np.ones(list(ds.sizes.values())), ds.coords)
    return ds.assign(lcc=ones * (ds.longitude - 4 + ds.latitude - 52), cbh=200 * ones)


def test_legacy_and_new_layouts_join(weather, running, assert_same, tmp_path):
    truth = weather()
    stored = running(truth)
    packed(stored.isel(time=slice(47))).to_netcdf(tmp_path / "b.nc", format="NETCDF3_64BIT")
    new = stored.isel(time=slice(47, None)).rename(time="valid_time")
    new = new.assign_coords(number=0, expver=("valid_time", ["0001"] * 73))
    new.assign_coords(latitude=new.latitude - 1e-14).to_netcdf(tmp_path / "a.nc")
    ds = open_reanalysis(tmp_path)
    assert_same(ds, truth)
    assert ds.chunks["time"] == (47, 73)
    starts = {name: first for name, _, first, _ in ds.encoding["files"]}
    assert starts == {f"{tmp_path}/a.nc": truth.time[47], f"{tmp_path}/b.nc": truth.time[0]}
    assert {array.dtype for array in ds.data_vars.values()} == {np.dtype("float32")}


def test_files_split_by_variable_and_by_area_and_overlapping(weather, save, assert_same):
    truth = weather()
    rest = truth.drop_vars("t2m")
    folder = save(
        north=truth[["t2m"]].isel(latitude=[0]),
        south=truth[["t2m"]].isel(latitude=[2, 1]),
        early=rest.isel(time=slice(80)),
        late=rest.isel(time=slice(60, None)),
    )
    assert_same(open_reanalysis(folder), truth)


def test_overlapping_files_that_disagree_are_reported_and_final_data_win(weather, save):
    truth = weather()[["t2m"]]
    folder = save(a=(truth + 3).assign_coords(expver="0005"), b=truth.assign_coords(expver="0001"))
    with pytest.warns(FogmapWarning, match="disagree on t2m"):
        np.testing.assert_array_equal(open_reanalysis(folder).t2m, truth.t2m)


def test_expver_is_combined_value_by_value(weather, save, assert_same):
    truth = weather()
    hour = xr.DataArray(np.arange(120), dims="time")
    final = truth.where(hour < 50).assign(tp=truth.tp.where(hour < 57))
    preliminary = truth.where(final.isnull(), truth + 1)
    both = xr.concat([preliminary, final], pd.Index([5, 1], name="expver"))
    assert_same(open_reanalysis(save(a=both.transpose("time", "expver", ...))), truth)


def test_gaps_are_reported_and_cost_the_next_running_amount(weather, running, save):
    truth = weather()
    with pytest.warns(FogmapWarning, match="1 gap.*3 hours.*2020-01-31T07:00 to 2020-01-31T09:00"):
        ds = open_reanalysis(save(a=running(truth).drop_isel(time=[30, 31, 32])))
    assert ds.sizes["time"] == 117
    assert np.flatnonzero(ds.tp.isnull().all(["latitude", "longitude"])).tolist() == [30]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([0, 1, 358, 359], [-2, -1, 0, 1]),
        ([-180, -179, 178, 179], [178, 179, 180, 181]),
        ([200, 201, 202, 203], [-160, -159, -158, -157]),
        ([0, 90, 180, 270], [-180, -90, 0, 90]),
    ],
)
def test_longitudes_rise_without_a_jump(weather, save, stored, expected):
    ds = weather(longitude=stored)[["t2m"]]
    ds["t2m"] = ds.t2m * 0 + 250 + ds.longitude % 360 / 10
    opened = open_reanalysis(save(a=ds))
    assert opened.longitude.values.tolist() == expected
    np.testing.assert_allclose(opened.t2m[0, 0], 250 + np.array(expected) % 360 / 10, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:Consolidated")
@pytest.mark.parametrize("west, east", [(-20, 10), (170, -170)])
def test_a_global_store_with_long_names_is_cut(weather, running, tmp_path, west, east):
    truth = weather(latitude=range(80, -90, -10), longitude=range(0, 360, 10))[["t2m", "tp"]]
    store = running(truth).rename(t2m="2m_temperature", tp="total_precipitation")
    store.to_zarr(tmp_path / "era5.zarr")
    ds = open_reanalysis(tmp_path, bbox=(west, 40, east, 60), period=("2020-02-01", "2020-02-02"))
    assert dict(ds.sizes) == {"time": 48, "latitude": 3, "longitude": (east - west) % 360 // 10 + 1}
    expected = truth.sel(time=ds.time, latitude=ds.latitude, longitude=ds.longitude % 360)
    np.testing.assert_allclose(ds.tp, expected.tp, atol=1e-8)
    np.testing.assert_array_equal(ds.t2m, expected.t2m)


def test_coarser_clouds_are_interpolated_and_their_terrain_ignored(weather, save):
    land = weather(longitude=(4, 4.1, 4.2, 4.3))
    coarse = clouds(land.time[:100])
    coarse["cbh"] = coarse.cbh.where(coarse.longitude == 4)
    with pytest.warns(FogmapWarning, match="lcc, cbh: missing for 20 of 120 hours"):
        ds = open_reanalysis(save(land=land, clouds=coarse.assign(z=coarse.lcc))).load()
    assert "z" not in ds
    np.testing.assert_allclose(ds.lcc[0, 1], [0.1, 0.2, 0.3, 0.35], rtol=1e-5)
    np.testing.assert_allclose(ds.cbh[0, 1], [200, 200, NO_CLOUD_BASE, NO_CLOUD_BASE], rtol=1e-5)
    assert ds.cbh[100:].isnull().all()


@pytest.mark.parametrize("longitude", [(20, 20.25), (-176, -175.75)])
def test_clouds_of_another_place_are_not_stretched(weather, save, longitude):
    land = weather()
    elsewhere = clouds(land.time, longitude=longitude)[["cbh"]]
    with pytest.warns(FogmapWarning, match="cbh covers only 0%"):
        assert open_reanalysis(save(land=land, clouds=elsewhere)).cbh.isnull().all()


def test_terrain_is_cut_from_a_wider_file_of_another_date(weather, save):
    wide = weather("2013-08-09", 1, np.arange(53, 51, -0.1), np.arange(3, 5, 0.1))
    ds = open_reanalysis(
        save(a=weather(), z=(wide.t2m * 0 + wide.longitude).drop_attrs().to_dataset(name="z"))
    )
    assert ds.sizes["time"] == 120
    np.testing.assert_allclose(ds.z, [[4, 4.1]] * 3, rtol=1e-6)


@pytest.mark.parametrize("names", [{"T": "t2m", "rain": "tp"}, {"t2m": "T", "tp": "rain"}])
def test_another_source_through_names_and_units(weather, save, assert_same, names):
    truth = weather()[["t2m", "tp"]]
    other = xr.Dataset(attrs={"source": "A regional model"})
    other["T"] = (truth.t2m - 273.15).assign_attrs(units="degC")
    other["rain"] = (truth.tp / 3.6).assign_attrs(units="kg m-2 s-1")
    other = other.rename(latitude="lat", longitude="lon").transpose("lon", "lat", "time")
    ds = open_reanalysis(save(a=other), variables=names)
    assert_same(ds, truth)
    assert (ds.t2m.units, ds.tp.units, ds.source) == ("K", "m", "A regional model")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda ds: ds.isel(time=slice(None, None, 3)), "not hourly.*3 hours"),
        (lambda ds: ds.assign_coords(time=ds.time + pd.Timedelta("30min")), "not on the hour"),
        (lambda ds: ds.rename(time="when"), r"No time axis.*'when'.*accepted.*'valid_time'"),
        (lambda ds: ds.rename(latitude="y"), r"No latitude axis.*'y'.*accepted.*'lat'"),
        (lambda ds: ds.assign(t2m=ds.t2m.assign_attrs(units="blobs")), "t2m.*blobs"),
        (lambda ds: ds.assign(t2m=(ds.t2m - 273).drop_attrs()), "t2m averages.*impossible"),
        (lambda ds: ds.assign_coords(time=[pd.Timestamp("1802"), *ds.time.values[1:]]), "limit"),
    ],
)
def test_refusals_name_the_file_and_the_cause(weather, save, spoil, message):
    with pytest.raises(InputError, match=f"spoilt.nc.*{message}"):
        open_reanalysis(save(spoilt=spoil(weather())))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bbox": (52, 4, 53, 5)}, "holds no cell"),
        ({"bbox": (4, 53, 5, 52)}, "west, south, east, north"),
        ({"period": "2019"}, "holds none"),
        ({"period": "spring"}, "period must be"),
        ({"variables": {"temp": "d2m"}}, "No file has.*temp"),
        ({"accumulations": "daily"}, "'hourly' or 'running'"),
    ],
)
def test_wrong_options(weather, save, options, message):
    with pytest.raises(InputError, match=message):
        open_reanalysis(save(a=weather()), **options)


def test_two_regions_are_not_one_cube(weather, save):
    with pytest.raises(InputError, match="one even grid"):
        open_reanalysis(save(a=weather(), b=weather(longitude=(9, 9.1))))


def test_geopotential_aloft_is_not_terrain(weather, save):
    ds = weather()
    aloft = ds.t2m.expand_dims(pressure_level=[850], axis=1)
    with pytest.warns(FogmapWarning, match="left out.*: t"):
        assert set(open_reanalysis(save(a=ds.assign(z=aloft, t=aloft)))) == set(ds)


def test_one_task_a_chunk_and_no_values_in_the_graph(weather, running, save):
    truth = weather(latitude=np.arange(57, 50, -0.1), longitude=np.arange(0, 7, 0.1))[["tp"]]
    tp = open_reanalysis(save(a=running(truth))).tp.data
    assert tp.chunks == ((47, 73), (35, 35), (35, 35))
    assert len(tp.dask) == tp.npartitions + 1
    sent = pickle.dumps(tp)
    assert len(sent) < 30_000
    np.testing.assert_allclose(pickle.loads(sent), truth.tp, atol=1e-8)
    np.testing.assert_allclose(tp[50:5:-7, 40, [3, 60]], truth.tp[50:5:-7, 40, [3, 60]], atol=1e-8)
