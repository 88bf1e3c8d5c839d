import csv
import json

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely

from fogmap import FogmapError
from fogmap.write.table import write_table

NAMES = ["전주", "=1+1", " @SUM(A1)", "a;=B1", 'Барнаул, "x"', "-3"]


@pytest.fixture
def frame():
    columns = {"name": NAMES, "=days": [-1.5, np.nan, 0, 1, 2, 3], "fid": 7}
    return geopandas.GeoDataFrame(columns, geometry=[shapely.box(0, 0, 1, 1)] * 6, crs=4326)


def test_csv_holds_no_formula_and_tells_excel_its_encoding(frame, tmp_path):
    write_table(frame, tmp_path / "a.csv")
    text = (tmp_path / "a.csv").read_text("utf-8")
    header, *rows = csv.reader(text.splitlines())
    assert header == ["\ufeffname", "'=days", "fid"]
    assert [row[0] for row in rows] == ["전주", "'=1+1", "' @SUM(A1)", "a;'=B1", NAMES[4], "'-3"]
    assert [row[1] for row in rows[:3]] == ["-1.5", "", "0.0"]
    assert frame["name"].tolist() == NAMES


def test_json_keeps_text_a_named_index_and_missing_values(tmp_path):
    times = pd.DatetimeIndex(["2020-01-01 06:00"], tz="UTC", name="time")
    write_table(pd.DataFrame({"name": "=전주", "days": np.nan}, times), tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text("utf-8")) == [
        {"time": "2020-01-01T06:00:00.000Z", "name": "=전주", "days": None}
    ]


def test_a_geopackage_keeps_everything_and_can_be_written_again(frame, tmp_path):
    write_table(frame[:1], tmp_path / "a.gpkg")
    write_table(frame, tmp_path / "a.gpkg")
    back = geopandas.read_file(tmp_path / "a.gpkg")
    assert (back["name"].tolist(), back.crs, set(back.fid)) == (NAMES, "EPSG:4326", {7})


def test_a_geopackage_with_other_layers_is_left_alone(frame, tmp_path):
    frame.drop(columns="fid").to_file(tmp_path / "a.gpkg", layer="roads")
    with pytest.raises(FogmapError, match="roads"):
        write_table(frame, tmp_path / "a.gpkg")
    assert len(geopandas.read_file(tmp_path / "a.gpkg", layer="roads")) == 6


def test_bad_paths_are_refused(frame, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    for path, reason in (
        ("a.xls", "must end"),
        ("folder.csv", "folder"),
        ("file/a.csv", "cannot"),
    ):
        with pytest.raises(FogmapError, match=reason):
            write_table(frame, tmp_path / path)
