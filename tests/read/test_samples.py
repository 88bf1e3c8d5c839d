"""Real downloads, against the answers that come with them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.reanalysis import open_reanalysis, standardise
from fogmap.read.terrain import open_dem

FOLDERS = ["london", "limburg", "serbia", "cornwall", "finse", "rwanda", "norway", "iberia"]


def check_terrain(dem, row):
    assert "x".join(map(str, dem.shape)) == row.shape
    heights = f"{dem.min():.1f} to {dem.max():.1f} m; {100 * dem.isnull().mean():.1f} % empty"
    assert row.note in (f"{dem.rio.crs}; {heights}", f"elevation; mean {dem.mean():.2f} m")


def check_weather(ds, row):
    assert "x".join(str(ds.sizes[axis]) for axis in ("time", "latitude", "longitude")) == row.shape
    assert ds.time[0] == np.datetime64(row.first_utc)
    assert sorted(ds) == row.variables.split()
    if pd.notna(row.t2m_mean_k):
        t2m = ds["t2m" if "t2m" in ds else row.variables]
        assert float(t2m.astype(float).mean()) == pytest.approx(row.t2m_mean_k, abs=0.006)
    if pd.notna(row.tp_total_mm):
        total = ds.tp.sum("time", min_count=1).mean()
        assert 1000 * float(total) == pytest.approx(row.tp_total_mm, abs=0.006)


@pytest.mark.parametrize("folder", FOLDERS)
def test_expected_values(data, folder):
    table = pd.read_csv(data / "grids" / "expected.csv").fillna({"note": ""})
    rows = table[table.path.str.startswith(folder)]
    assert len(rows)
    for row in rows.itertuples():
        path = data / "grids" / row.path
        if pd.isna(row.hours):
            check_terrain(open_dem(path), row)
        elif "not hours" in row.note:
            with pytest.raises(InputError, match="not hourly"):
                open_reanalysis(path)
            check_weather(standardise(xr.open_dataset(path, decode_coords="all")), row)
        else:
            check_weather(open_reanalysis(path), row)


@pytest.mark.parametrize("name", ["sshf", "slhf", "ssrd", "strd", "str", "tp"])
def test_real_amounts_are_recovered_from_their_running_totals(data, name):
    amounts = xr.load_dataset(next((data / "grids" / "london").glob("*201312*")))[[name]]
    amounts = amounts.isel(time=slice(1, 721))
    totals = amounts[name].values.reshape(30, 24, 7, 7).cumsum(axis=1).reshape(720, 7, 7)
    for stored in (amounts, amounts.copy(data={name: totals})):
        tolerance = 1e-4 * np.abs(amounts[name].values).max()
        np.testing.assert_allclose(standardise(stored)[name], amounts[name], atol=tolerance)
