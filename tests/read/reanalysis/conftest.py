"""Small simulated cubes in the layouts of the Climate Data Store."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

AXES = ("time", "latitude", "longitude")


def _weather(start="2020-01-30 01:00", hours=120, latitude=(52.2, 52.1, 52.0), longitude=(4, 4.1)):
    time = pd.date_range(start, periods=hours, freq="h").as_unit("ns")
    shape = (hours, len(latitude), len(longitude))
    random = np.random.default_rng(1)
    sun = np.cos((time.hour.values - 12) * np.pi / 12)[:, None, None] * np.ones(shape)
    fields = {
        "t2m": (278 + 4 * sun + random.random(shape), "K"),
        "tp": (2e-3 * random.random(shape) * (random.random(shape) < 0.3), "m"),
        "ssrd": (1e6 * sun.clip(0), "J m-2"),
        "sshf": (1e5 - 6e5 * sun.clip(0), "J m-2"),
    }
    return xr.Dataset(
        {name: (AXES, v.astype("float32"), {"units": unit}) for name, (v, unit) in fields.items()},
        {
            "time": time,
            "latitude": np.array(latitude, float),
            "longitude": np.array(longitude, float),
        },
    )


def _running(ds):
    ds = ds.copy(deep=True)
    day = (ds.indexes["time"] - pd.Timedelta("1h")).floor("D")
    for name in {"tp", "ssrd", "sshf"} & set(ds):
        columns = pd.DataFrame(ds[name].values.reshape(len(day), -1))
        ds[name].values = columns.groupby(day).cumsum().values.reshape(ds[name].shape).copy()
    return ds


def _assert_same(actual, expected):
    assert set(actual) == set(expected)
    for name in expected:
        spread = float(expected[name].max() - expected[name].min())
        xr.testing.assert_allclose(actual[name], expected[name], rtol=1e-6, atol=5e-4 * spread)


@pytest.fixture(scope="session")
def weather():
    """Makes a cube of hourly amounts, which is also the right answer."""
    return _weather


@pytest.fixture(scope="session")
def running():
    """Restates a cube's amounts as ERA5-Land's running totals."""
    return _running


@pytest.fixture(scope="session")
def assert_same():
    return _assert_same


@pytest.fixture
def save(tmp_path):
    """Writes datasets as NetCDF files, and gives their folder."""

    def write(**datasets):
        for name, ds in datasets.items():
            ds.to_netcdf(tmp_path / f"{name}.nc")
        return tmp_path

    return write
