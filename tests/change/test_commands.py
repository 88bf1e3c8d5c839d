import shlex
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import fogmap
from fogmap.cli import app
from tests.change.records import jumping_counts, long_map, with_swing
from tests.helpers import make_dem

MAPS = with_swing(long_map(), season=(0.5, 0.1, 0.6))


@pytest.fixture(autouse=True)
def in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jumping_counts().to_dataframe().to_csv("counts.csv")


def run(line, status=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_trends_and_anomalies_of_maps():
    MAPS.fog.to_zarr("fog.zarr")
    assert "divided by 0.50" in run("trend --maps fog.zarr --out trend.zarr --figure trend.png")
    xr.testing.assert_equal(
        fogmap.open_maps("trend.zarr").slope.variable, MAPS.fog.trend().slope.variable
    )
    assert Path("trend.png").read_bytes().startswith(b"\x89PNG")
    run("trend --maps fog.zarr --by year --out trend.tif")

    run("anomaly --maps fog.zarr --reference 1991-2000 --years 2020 --no-rescale --out a.nc")
    expected = MAPS.fog.anomaly((1991, 2000), 2020, rescale=False).fog_days_anomaly
    written = xr.load_dataset("a.nc").fog_days_anomaly
    assert float(written.mean()) == pytest.approx(float(expected.mean()))
    assert "are a grid" in run("trend --maps fog.zarr --out trend.csv", 1)


def test_tables_of_stations():
    printed = run("trend --counts counts.csv --by year --out trend.csv")
    assert "--skip-check breaks" in printed
    assert pd.read_csv("trend.csv").breaks.tolist() == [1] * 6 + [0] * 12
    run("trend --counts counts.csv --by year --out naive.csv --skip-check breaks")
    assert (pd.read_csv("naive.csv").slope[:6] > 5).all()
    run("anomaly --counts counts.csv --by season --years 2020 --out anomaly.xlsx")
    assert len(pd.read_excel("anomaly.xlsx")) == 18 * 4

    assert "Jumps found: 6" in run("breaks --counts counts.csv")
    run("breaks --counts counts.csv --out breaks.gpkg")
    assert geopandas.read_file("breaks.gpkg").geometry.y.between(46, 49).all()


@pytest.mark.parametrize("command", ["trend", "anomaly", "breaks"])
def test_no_file_is_lost(command):
    Path("mine.csv").write_text("mine")
    assert "already exists" in run(f"{command} --counts counts.csv --out mine.csv", 1)
    assert "is the input" in run(f"{command} --counts counts.csv --out counts.csv --overwrite", 1)
    assert "must end in" in run(f"{command} --counts counts.csv --out result.tif", 1)
    assert "--counts" in run(f"{command} --out result.csv", 1)
    assert Path("mine.csv").read_text() == "mine"


@pytest.mark.parametrize("command", ["trend", "anomaly", "breaks"])
def test_a_table_names_its_fog_and_its_credit(command):
    run(f"{command} --counts counts.csv --credit 'Our observers' --out result.csv")
    table = pd.read_csv("result.csv")
    assert set(table.data_credits) == {"Our observers"}
    assert table.fog_definition.str.contains("under 1000 m").all()


def test_a_table_gives_its_unit_and_years():
    run("trend --counts counts.csv --by year --years 1995-2020 --out trend.json")
    row = pd.read_json("trend.json").iloc[0]
    assert (row.unit, row.period) == ("fog days a year, per decade", "1995 to 2020")
    run("anomaly --counts counts.csv --reference 1991-2000 --out anomaly.csv")
    row = pd.read_csv("anomaly.csv").iloc[0]
    assert (row.unit, row.reference) == ("fog days a month", "1991 to 2000")


@pytest.mark.parametrize("command", ["trend", "breaks"])
def test_a_workbook_tells_of_readings_set_aside(command):
    counts = jumping_counts()
    counts.fog_days.loc["S10", 2000, 1] = 40
    counts.to_dataframe().to_csv("counts.csv")
    run(f"{command} --counts counts.csv --out result.xlsx")
    about = pd.read_excel("result.xlsx", "About", engine="openpyxl")
    assert about.text.str.contains("set readings aside at 1 of .*: S10").any()


@pytest.mark.parametrize("command", ["trend", "anomaly"])
def test_maps_take_a_credit(command):
    MAPS.assign_attrs(credits="Their weather").fog.to_zarr("fog.zarr")
    run(f"{command} --maps fog.zarr --credit 'Our terrain' --out result.nc")
    assert fogmap.open_maps("result.nc").credits == "Their weather\nOur terrain"


@pytest.mark.parametrize("name", ["trend.nc", "trend.zarr"])
def test_stations_go_into_netcdf_and_zarr(name):
    run(f"trend --counts counts.csv --by year --out {name}")
    assert fogmap.open_maps(name).breaks.values.tolist() == [1] * 6 + [0] * 12


@pytest.mark.parametrize("command", ["trend", "anomaly"])
def test_terrain_is_the_base_of_a_figure(command):
    heights = np.random.default_rng(0).uniform(0, 500, (30, 42))
    make_dem(heights, west=-0.05, south=45.9, step=0.1).rio.to_raster("dem.tif")
    run(f"{command} --counts counts.csv --by year --dem dem.tif --figure relief.svg")
    assert "<image" in Path("relief.svg").read_text()
    assert "without --figure" in run(f"{command} --counts counts.csv --dem dem.tif --out a.csv", 1)


def test_a_figure_of_each_hour_is_refused_before_the_work():
    MAPS.rename(fog_days="fog_hours").expand_dims(hour=[5, 6]).fog.to_netcdf("each.nc")
    printed = run("trend --maps each.nc --out trend.nc --figure trend.png", 1)
    assert "--hours 6-9" in printed and ".sel" not in printed
    assert not Path("trend.nc").exists()
