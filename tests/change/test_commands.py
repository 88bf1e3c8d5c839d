import shlex
from pathlib import Path

import geopandas
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import fogmap
from fogmap.cli import app
from tests.change.records import jumping_counts, long_map, with_swing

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
    assert "must end in" in run(f"{command} --counts counts.csv --out result.zarr", 1)
    assert "--counts" in run(f"{command} --out result.csv", 1)
    assert Path("mine.csv").read_text() == "mine"
