import geopandas
import numpy as np
import pandas as pd
import pytest

from fogmap import FogmapError
from fogmap.read.points import read_points

SITES = pd.DataFrame(
    {"id": [7, 8], "Name": ["Zürich", "=A1"], "Lon": [8.55, 5.25], "Lat": [47.45, 52.5]}
)


def located():
    points = geopandas.points_from_xy(SITES.Lon, SITES.Lat)
    return geopandas.GeoDataFrame(SITES[["id", "Name"]], geometry=points, crs=4326)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.csv", lambda path: SITES.to_csv(path, index=False)),
        ("german.csv", lambda path: SITES.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")),
        ("unicode.txt", lambda path: SITES.to_csv(path, sep="\t", encoding="utf-16", index=False)),
        ("titled.xlsx", lambda path: SITES.replace("=A1", "B").to_excel(path, startrow=2)),
        ("projected.gpkg", lambda path: located().to_crs(3035).to_file(path)),
        ("sites.geojson", lambda path: located().to_file(path)),
    ],
)
def test_files_as_people_save_them(name, save, tmp_path):
    save(tmp_path / name)
    points = read_points(tmp_path / name)
    assert points.station.values.tolist() == ["Zürich", "B" if "xlsx" in name else "=A1"]
    np.testing.assert_allclose([points.longitude, points.latitude], [SITES.Lon, SITES.Lat])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("station,name,lon,lat\n007,A,5,52\n", ["007"]),
        ("id,lon,lat\nX,5,52\nX,6,52\n", ["X", "X (2)"]),
        ("No,Type,Airfield,lon,lat\n1,civil,Teuge,5,52\n2,civil,Budel,6,51\n", ["Teuge", "Budel"]),
        ("lon,lat\n5,52\n\n6,52\n", ["1", "2"]),
    ],
)
def test_ids(text, ids, tmp_path):
    (tmp_path / "sites.csv").write_text(text)
    assert read_points(tmp_path / "sites.csv").station.values.tolist() == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y\nA,155000,463000\n", "needs the columns longitude and latitude"),
        ("name,lon,lat\nA,5,52\nB,,52\n", "line 3.*no position"),
        ("name,lon,lat\nA,37,127\n", "swapped"),
    ],
)
def test_bad_files_name_the_cause(text, message, tmp_path):
    (tmp_path / "sites.csv").write_text(text)
    with pytest.raises(FogmapError, match=message):
        read_points(tmp_path / "sites.csv")
