"""Files that a released version wrote must open, whole, for good. Never write these two again."""

import shutil
from pathlib import Path

import numpy as np
import xarray as xr

import fogmap
from tests.helpers import make_cube, make_dem

FOLDER = Path(__file__).parent / "formats"


def features_cube():
    hours = np.arange(24 * 368)[:, None, None]
    dry = 2.2 + np.sin(hours * np.pi / 12) + np.sin(hours / 100)
    ds = make_cube(len(hours), "2019-12-31", t2m=285.0, d2m=285 - dry, u10=1.0, v10=0.0, z=0.0)
    return ds.assign_attrs(source="simulated data"), make_dem([[0, 100], [200, np.nan]])


def test_a_model_of_format_1_still_makes_its_map_of_format_1(tmp_path):
    model = fogmap.load_model(FOLDER / "simulated_1.fogmodel")
    shutil.unpack_archive(FOLDER / "simulated_1.zarr.zip", tmp_path / "fog.zarr")
    saved, (ds, dem) = fogmap.open_maps(tmp_path / "fog.zarr"), features_cube()
    made = ds.fog.fog_days(model, dem=dem, by="year", day_offset=saved.day_offset)
    xr.testing.assert_allclose(saved[list(made)], made, rtol=1e-4)
    assert saved.skill == model.skill.verdict and saved.fog_days.max() > 10
    assert len(model.stations) == 5 and len(model.importance) == 3 and saved.rio.crs == dem.rio.crs
