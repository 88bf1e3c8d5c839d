import json
import shlex
import subprocess
import sys

import geopandas
import pandas as pd
import pytest
import shapely
import xarray as xr
from typer.testing import CliRunner

from fogmap.cli import app
from fogmap.cli.data import SUMMARY_TABLES
from fogmap.simulate import Simulation

STATIONS = "--stations stations.csv --locations locations.csv"
WEATHER = "--reanalysis 'weather/*.nc' --dem dem.tif --period 2020-08-29:"


@pytest.fixture(scope="module")
def folder(simulation, model, tmp_path_factory):
    folder = simulation.write(tmp_path_factory.mktemp("cli"))
    model.save(folder / "given.model")
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)

    def run(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return run


def test_help_imports_no_numerical_library_but_xarray():
    code = """
import sys, xarray
before = set(sys.modules)
import fogmap.cli
assert not {"dask", "numba", "scipy"} & (set(sys.modules) - before)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_demo_recovers_the_true_fog_days(run, folder):
    assert "simulated" in run("demo --out demo")
    assert "simulated" in (folder / "demo/report.html").read_text("utf-8")
    simulation = Simulation()
    true = simulation.true_fog_days(simulation.dem[::8, ::8])
    mapped = xr.open_zarr(folder / "demo/fog.zarr").fog_days.values[..., ::8, ::8]
    mapped = true.copy(data=mapped)
    assert xr.corr(mapped, true) > 0.9
    assert ((mapped - true) ** 2).mean() ** 0.5 < 0.4 * true.std()
    city = simulation.land_cover[::8, ::8] == 50
    assert mapped.where(city).mean() < 0.5 * mapped.mean()
    assert "What makes a place foggy" in (folder / "demo/report.html").read_text("utf-8")


def test_check_train_map_and_regions(run, folder):
    assert "Overlap: 9 stations, 2020-08-29" in run(f"check {STATIONS} {WEATHER}")
    assert "held-out stations" in run(f"train {STATIONS} {WEATHER} --out fog.model")
    assert "1 pieces computed" in run(f"map --model fog.model {STATIONS} {WEATHER} --out fog.zarr")
    maps = xr.open_zarr(folder / "fog.zarr").sel(season="SON")
    assert maps.blended.all()
    geopandas.GeoDataFrame(geometry=[shapely.box(125, 34, 127, 36)], crs=4326).to_file(
        folder / "all.gpkg"
    )
    assert maps.skill in run("regions --maps fog.zarr --regions all.gpkg --out regions.csv")
    assert pd.read_csv(folder / "regions.csv").verdict.item() == maps.skill
    assert pd.read_csv(folder / "regions.csv").fog_days_SON.item() == pytest.approx(
        maps.fog_days.mean().values, rel=0.01
    )
    run(f"map --model fog.model {WEATHER} --hours 5-8 --out rush.tif")
    assert xr.open_dataarray(folder / "rush.tif", engine="rasterio").max() > 1


def test_counts_and_land_cover_in_every_command(run, folder):
    places = f"--counts counts.csv --land-cover land_cover.tif {WEATHER}"
    assert "Counts: 60 stations" in run(f"check {STATIONS} {places}")
    assert "and the counts of 60" in run(f"train {STATIONS} {places} --out places.model")
    assert "As to where" in run(f"evaluate --model places.model {STATIONS} {places}")
    run(f"map --model places.model {places} --out places.zarr")
    assert xr.open_zarr(folder / "places.zarr").blended.sel(season="SON").all()
    assert "--land-cover" in run(f"map --model places.model {WEATHER} --out x.zarr", status=1)


@pytest.mark.parametrize(
    ("given", "out"),
    [("--counts counts.csv --extra cover=land_cover.tif", "quick.zarr"), (STATIONS, "quick.tif")],
)
def test_interpolate(run, folder, given, out):
    line = (
        f"interpolate {given} --dem dem.tif --land-cover land_cover.tif --legend 80=water,50=urban"
    )
    assert "left out in turn" in run(f"{line} --out {out} --report {out}.html")
    assert (folder / out).exists() and (folder / f"{out}.html").exists()
    assert "--overwrite" in run(f"{line} --out {out}", status=1)


def test_evaluate_compare_and_stations(run, folder):
    assert "own training data" in run(
        f"evaluate --model given.model {STATIONS} {WEATHER} --out scores"
    )
    assert {"model", "baseline"} <= set(pd.read_csv(folder / "scores/overall.csv").method)
    assert "roc_auc" in run(
        f"compare {STATIONS} --classifier logistic,knn --seeds 1 --seasons SON --max-rows 1000"
    )
    run(f"stations {STATIONS} --out climate --report climate.html")
    assert {path.stem for path in (folder / "climate").iterdir()} == set(SUMMARY_TABLES)
    assert (folder / "climate.html").exists()


def test_forecast(run):
    run(
        f"train {STATIONS} --only-stations S09 --seasons SON "
        "--target visibility --lead 1-2 --out ahead.model"
    )
    first, second, *_ = json.loads(run(f"forecast --model ahead.model {STATIONS} --json"))
    assert (first["time"], second["time"]) == ("2020-12-02T00:00:00Z", "2020-12-02T01:00:00Z")
    assert sum(list(first.values())[-4:]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"train --stations nothing.csv {WEATHER} --out x.model", "nothing.csv"),
        (f"train {STATIONS} {WEATHER} --out given.model", "--overwrite"),
        (f"train {STATIONS} {WEATHER} --years 2020-2019 --out x.model", "must rise"),
        (f"train --stations stations.csv {WEATHER} --day-offset 8 --out x.model", "no position"),
        (f"map --model dem.tif {WEATHER} --out x.zarr", "not a fogmap model"),
        (f"map --model given.model {WEATHER} --out weather --overwrite", "left alone"),
        (f"map --model given.model {WEATHER} --by week --out x.zarr", "by must be"),
        ("map --model given.model --reanalysis dem.tif --dem dem.tif --out x.zarr", "dem.tif"),
        (f"forecast --model given.model {STATIONS}", "needs"),
        ("regions --maps weather --regions x --out x.csv", "no finished"),
        (f"map --model given.model {WEATHER} --locations x --out x.zarr", "without --stations"),
        (f"map --model given.model {WEATHER} --columns a=b --out x.zarr", "--columns does nothing"),
        (f"map --model given.model {WEATHER} --units a=b --out x.zarr", "--units does nothing"),
        (f"train {STATIONS} --dem dem.tif --out x.model", "without --reanalysis"),
        (f"check {STATIONS} --bbox 1 2 3 4 --accumulations hourly", "--bbox and --accumulations"),
        (f"compare {STATIONS} --variables a=t2m", "--variables does nothing"),
        (f"check {STATIONS} --neighbours 8", "--neighbours does nothing"),
        (f"check {STATIONS} --reanalysis weather --resolution 0.1", "without --dem"),
        (f"evaluate {STATIONS} --test-years 2020 --test-share 0.3", "only one"),
        (f"evaluate {STATIONS} --model given.model --train-on inland", "--train-on does nothing"),
        (f"evaluate {STATIONS} --coastline coast.gpkg", "--coastline does nothing"),
        ("interpolate --dem dem.tif --out x.zarr", "either --counts or --stations"),
        (
            "interpolate --counts counts.csv --dem dem.tif --out counts.csv --overwrite",
            "counts.csv",
        ),
        (f"check {STATIONS} {WEATHER} --legend igbp", "without --land-cover"),
        (f"train {STATIONS} {WEATHER} --counts counts.csv --preset paper --out x.model", "preset"),
        (f"stations {STATIONS} --overwrite", "--overwrite does nothing"),
    ],
)
def test_bad_input_gets_one_line(run, line, cause):
    last = run(line, status=1).splitlines()[-1]
    assert last.startswith("Error: ") and cause in last


def test_sites_gives_a_workbook_and_a_page(run, folder):
    (folder / "sites.csv").write_text("Name;Lon;Lat\nHill;126,6;35,3\nPlain;126,3;35,2\n")
    line = f"sites --model given.model {WEATHER} --at sites.csv --visibility 550,1000"
    assert "has the most hours of fog under 550 m" in run(f"{line} --out sites.xlsx --credit Us")
    assert set(pd.read_excel(folder / "sites.xlsx")["name"]) == {"Hill", "Plain"}
    assert "<li>Us</li>" in (folder / "sites.html").read_text("utf-8")
    assert "is the input" in run(f"{line} --out sites.csv --overwrite", 1)


def test_a_road_from_a_netcdf_map(run, folder):
    run(f"map --model given.model {WEATHER} --hours 6-9 --visibility 550 --out rush.nc")
    line = shapely.LineString([(126.3, 35.1), (126.6, 35.4)])
    geopandas.GeoDataFrame(geometry=[line], crs=4326).to_file(folder / "a1.geojson")
    printed = run(
        "regions --maps rush.nc --regions a1.geojson --segment-km 10 --out a1.gpkg --figure a1.png"
    )
    assert "fog_hours_SON" in printed and (folder / "a1.qml").exists()
    assert (folder / "a1.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in run(f"map --model given.model {WEATHER} --out rush.nc", 1)


def test_the_remedy_for_another_source_is_a_command_that_works(run, folder, cube):
    other = cube.assign(t2m=cube.t2m + 1.5).sel(time=slice("2020-08-29", None))
    other.assign_attrs(source="other simulated data").to_netcdf(folder / "other.nc")
    inputs = "--reanalysis other.nc --dem dem.tif"
    refusal = run(f"map --model given.model {inputs} --out other.zarr", 1)
    assert "Run `fogmap calibrate` first" in refusal and "skip_checks" not in refusal
    run(f"calibrate --model given.model {inputs} {STATIONS} --out other.model")
    run(f"map --model other.model {inputs} --out other.zarr")
