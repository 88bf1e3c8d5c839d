"""NetCDF, held against the IOOS compliance checker, and the provenance that results carry."""

import numpy as np
import pytest
import xarray as xr
from compliance_checker.runner import CheckSuite, ComplianceChecker

import fogmap
from fogmap import FogmapError


def check_cf(path):
    CheckSuite.load_all_available_checkers()
    report = path.with_suffix(".txt")
    passed, crashed = ComplianceChecker.run_checker(
        str(path), ["cf:1.8"], 0, "strict", output_filename=str(report)
    )
    assert passed and not crashed, report.read_text()


@pytest.fixture(scope="module")
def results(cube, model, dem, obs, maps):
    named = obs.assign_coords(name=("station", np.array(["안개", *[None] * 8], object)))
    small = dem[:4, -4:]
    return {
        "maps": maps,
        "one season": maps.fog.climatology().sel(season="SON"),
        "one cell": maps.isel(x=20, y=5),
        "projected": cube.fog.fog_days(model, dem.rio.reproject(32652, resolution=9000), by="year"),
        "limits and hours": cube.fog.fog_hours(model, small, hours="each", visibility=[1000, 550]),
        "points": cube.fog.fog_days(model, dem, named, "month", visibility=550),
        "observed": obs.fog.fog_days(),
        "hourly": cube.fog.predict(model, dem, obs).isel(time=slice(48)),
    }


@pytest.mark.parametrize(
    "name",
    [
        "maps",
        "one season",
        "one cell",
        "projected",
        "limits and hours",
        "points",
        "observed",
        "hourly",
    ],
)
def test_results_pass_a_cf_checker_and_read_back(name, results, tmp_path):
    result = results[name]
    result.fog.to_netcdf(tmp_path / "fog.nc")
    check_cf(tmp_path / "fog.nc")
    with xr.open_dataset(tmp_path / "fog.nc") as back:
        for variable, values in result.data_vars.items():
            labels = {dim: values[dim].values for dim in values.dims}
            np.testing.assert_array_equal(back[variable].sel(labels).transpose(*labels), values)


def test_the_dutch_grid_passes_and_keeps_its_crs(small_map, tmp_path):
    small_map(28992, 100_000, 450_000, 1000).fog.to_netcdf(tmp_path / "fog.nc")
    check_cf(tmp_path / "fog.nc")
    assert fogmap.open_maps(tmp_path / "fog.nc").rio.crs.to_epsg() == 28992


def test_maps_read_back_work_as_they_did(maps, tmp_path):
    maps.fog.to_netcdf(tmp_path / "fog.nc")
    mean, again = (each.fog.climatology() for each in (maps, fogmap.open_maps(tmp_path / "fog.nc")))
    np.testing.assert_allclose(again.fog_days_upper, mean.fog_days_upper)
    assert again.fog.plot().get_suptitle() == mean.fog.plot().get_suptitle()


def test_a_lazy_mean_of_a_store_is_written(maps, tmp_path):
    maps.fog.to_zarr(tmp_path / "fog.zarr")
    fogmap.open_maps(tmp_path / "fog.zarr").fog.climatology().fog.to_netcdf(tmp_path / "fog.nc")
    np.testing.assert_allclose(fogmap.open_maps(tmp_path / "fog.nc").fog_days, maps.fog_days[0])


def test_a_difference_is_written_without_intervals(maps, tmp_path):
    (maps.sel(season="JJA", drop=True) - maps.sel(season="SON", drop=True)).fog.to_netcdf(
        tmp_path / "fog.nc"
    )
    with xr.open_dataset(tmp_path / "fog.nc") as back:
        assert "fog_days_lower" not in back and back.attrs["difference"] == 1


def test_no_file_is_replaced_unasked(maps, tmp_path):
    (tmp_path / "fog.nc").write_text("mine")
    with pytest.raises(FogmapError, match="already exists"):
        maps.fog.to_netcdf(tmp_path / "fog.nc")
    assert (tmp_path / "fog.nc").read_text() == "mine"


def test_a_map_names_its_steps_files_stations_and_credits(simulation, quick, tmp_path):
    folder = simulation.write(tmp_path / "private")
    ds = fogmap.open_reanalysis(folder / "weather", period=("2020-08-29", "2020-12"))
    obs = fogmap.read_stations(folder / "stations.csv", folder / "locations.csv")
    obs.attrs["credits"] = "Our own stations"
    surface = fogmap.open_surface(folder / "dem.tif", folder / "land_cover.tif")
    ds.fog.fit(obs, dem=surface, classifier=quick, resample="smote").save(tmp_path / "fog.model")
    model = fogmap.load_model(tmp_path / "fog.model")
    attrs = ds.fog.fog_hours(model, surface, stations=obs, visibility=550).attrs

    steps = [line.split(": ")[1].partition("(")[0] for line in attrs["history"].splitlines()]
    assert steps == ["fit", "fog_hours"] and attrs["credits"] == "Our own stations"
    assert all(name in attrs["inputs"] for name in ("stations.csv", "dem.tif", "land_cover.tif"))
    assert "S09" in attrs["stations"] and "private" not in str(attrs)
    for done in ("SMOTE", "land cover", "continuation-ratio", "were blended in", "9 stations"):
        assert done in attrs["methods"]
    assert "mist" not in attrs["methods"] and "Chawla" in attrs["references"]


def test_the_methods_say_only_what_was_done(cube, model, obs, dem, maps):
    assert "mist counted" in model.methods and "SMOTE" not in model.methods
    assert "land cover" not in model.methods and "were blended" not in maps.attrs["methods"]
    by_threshold = cube.fog.fog_days(model, dem, correction="threshold").attrs["methods"]
    assert "reaches a threshold" in by_threshold and "80% intervals" not in by_threshold
    again = cube.fog.calibrate(model, obs, dem, seasons="SON")
    assert (
        again.methods.startswith("The model was calibrated on") and "in SON only" in again.methods
    )
    assert "had been trained before, on 9 stations from 2019-11-29" in again.methods
    assert len(again.provenance.history) == 2


def test_an_agencys_files_bring_its_credit(data):
    obs = fogmap.read_stations(next((data / "netherlands/stations").glob("*240*")))
    assert "KNMI" in obs.fog.fog_days(day_offset=0).attrs["credits"]
