"""Reading from an S3 server on loopback."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.read.reanalysis import open_reanalysis
from fogmap.read.terrain import open_dem, standardise_dem

s3fs = pytest.importorskip("s3fs")
server = pytest.importorskip("moto.server")


@pytest.fixture
def s3(monkeypatch):
    moto = server.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    moto.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*moto.get_host_and_port()))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    s3fs.S3FileSystem.clear_instance_cache()
    yield s3fs.S3FileSystem()
    s3fs.S3FileSystem.clear_instance_cache()
    moto.stop()


@pytest.mark.filterwarnings("ignore:Consolidated")
def test_weather_and_terrain(s3, tmp_path):
    coords = {"time": pd.date_range("2020", periods=9, freq="h"), "lat": [1, 0], "lon": [0, 1]}
    t2m = xr.DataArray(270 + np.arange(36.0).reshape(9, 2, 2), coords, name="t2m")
    t2m[:3].to_netcdf(tmp_path / "a.nc")
    t2m[3:6].to_netcdf(tmp_path / "b.nc", format="NETCDF3_64BIT")
    t2m[6:].to_zarr(tmp_path / "c.zarr")
    standardise_dem(t2m[0]).rio.to_raster(tmp_path / "dem.tif")
    s3.mkdir("readers")
    s3.put(f"{tmp_path}/", "readers/in", recursive=True)
    np.testing.assert_array_equal(open_reanalysis("s3://readers/in").t2m, t2m)
    np.testing.assert_array_equal(open_dem("s3://readers/in/*.tif"), t2m[0])
