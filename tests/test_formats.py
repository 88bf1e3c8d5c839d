"""Files that a released version wrote must open, whole, for good. Never write them again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import fogmap
from fogmap.model.file import schema
from tests.helpers import make_cube, make_dem, make_obs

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
    xr.testing.assert_allclose(saved[list(made)], made.drop_vars("elevation"), rtol=1e-4)
    assert saved.skill == model.skill.verdict and saved.fog_days.max() > 10
    assert len(model.stations) == 5 and len(model.importance) == 3 and saved.rio.crs == dem.rio.crs


@pytest.mark.parametrize(
    ("name", "hours_in_each_class"),
    [("ensemble_1", [33, 15]), ("skops_1", [34, 14]), ("ordinal_1", [12, 22, 14])],
)
def test_other_models_of_format_1_choose_as_they_did(name, hours_in_each_class, tmp_path):
    """The counts are those that the release which wrote the files gave, on air that dries."""
    drying = make_obs(t2m=285.0, d2m=285 - np.arange(48) / 16, wind_speed=1.0)
    fogmap.load_model(FOLDER / f"{name}.fogmodel").save(tmp_path / "again.model")
    for path in (FOLDER / f"{name}.fogmodel", tmp_path / "again.model"):
        predicted = drying.fog.predict(fogmap.load_model(path))
        chosen = predicted.is_fog if "is_fog" in predicted else predicted.predicted_class[1]
        assert np.bincount(chosen.to_series().dropna().astype(int)).tolist() == hours_in_each_class


def test_classes_of_format_1_get_their_honest_names():
    model = fogmap.load_model(FOLDER / "ordinal_1.fogmodel")
    assert model.target.categories[1] == "500 to 1000 m" and model.leads == (1, 3)
    assert set(model.skill.confusion.observed) == set(model.target.categories)


@pytest.mark.parametrize("number", [2, 3])
def test_later_formats_count_as_they_did_and_know_their_source(number):
    model, (ds, dem) = fogmap.load_model(FOLDER / f"ensemble_{number}.fogmodel"), features_cube()
    counts = ds.fog.fog_days(model, dem=dem).fog_days.sel(year=2020).mean(["x", "y"])
    np.testing.assert_allclose(counts, [np.nan, 52, 46.333, 51.333], rtol=1e-4)
    assert model.members == ("boosted", "forest") and model.source.sample.values.size
    for correction in model.predictors[0].corrections:
        (training_days,) = correction.adjustments
        assert training_days.edges[0] < np.datetime64("2020-10-01") < training_days.edges[1]


def test_a_place_model_of_format_4_counts_as_it_did():
    model, (ds, dem) = fogmap.load_model(FOLDER / "places_4.fogmodel"), features_cube()
    maps = ds.fog.fog_days(model, dem=dem).sel(year=2020, season="SON").compute()
    np.testing.assert_allclose(maps.fog_days, [[28.466, 33.157], [48.755, np.nan]], rtol=1e-4)
    np.testing.assert_allclose(maps.fog_days_upper, [[46.653, 52.115], [71.065, np.nan]], rtol=1e-4)
    assert model.count_stations == 8 and "exposure_5km" in set(model.trait_effects.trait)


def test_a_model_of_format_5_counts_other_limits_as_it_did():
    model, (ds, dem) = fogmap.load_model(FOLDER / "limits_5.fogmodel"), features_cube()
    hours, days = (
        count(model, dem, visibility=[550, 2000]).sel(year=2020, season="SON").isel(x=0, y=0)
        for count in (ds.fog.fog_hours, ds.fog.fog_days)
    )
    np.testing.assert_allclose(hours.fog_hours, [10.97, 68.02], rtol=1e-3)
    np.testing.assert_allclose(hours.fog_hours_upper, [39.22, 151.08], rtol=1e-3)
    np.testing.assert_allclose(days.fog_days, [3.228, 33.15], rtol=1e-3)
    assert model.intervals["season"].swing.share == pytest.approx(0.6789, rel=1e-3)
    assert "fit(" in model.provenance.history[0] and model.training in model.methods


def test_a_model_of_format_1_says_how_to_gain_other_limits_and_writes_its_methods():
    model, (ds, dem) = fogmap.load_model(FOLDER / "simulated_1.fogmodel"), features_cube()
    with pytest.raises(fogmap.FogmapError, match="only fog under 1000 m.*calibrate"):
        ds.fog.fog_days(model, dem, visibility=200)
    assert "5 stations" in model.methods and "Gaussian" not in model.methods


def test_the_schema_is_still_that_of_its_format():
    """Any other field needs a new number, a migration, and a new pair of files here."""
    pinned = json.loads((FOLDER / f"schema_{schema.FORMAT}.json").read_text())
    records = [each for each in vars(schema).values() if isinstance(each, type(schema.Record))]
    fields = {each.__name__: list(each.__struct_fields__) for each in records}
    assert {name: names for name, names in fields.items() if names} == pinned
