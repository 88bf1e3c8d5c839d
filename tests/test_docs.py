"""The manual's snippets and the examples run, and the folders are as it describes them."""

import ast
import os
import re
import runpy
from dataclasses import replace
from pathlib import Path

import geopandas
import pandas as pd
import pytest
import xarray as xr

import fogmap

ROOT = Path(__file__).parent.parent
# These pages open files that only their reader has.
NEED_FILES = {"grids.md", "stations.md"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def example(name):
    return runpy.run_path(ROOT / "examples" / f"{name}.py")["main"]


@pytest.mark.parametrize(
    "page",
    [p.name for p in sorted(ROOT.glob("docs/*.md")) if snippets(p) and p.name not in NEED_FILES],
)
def test_snippets_run(page, simulation, cube, dem, obs, model, maps):
    if page == "places.md":
        simulation.write(".")
    names = {"fogmap": fogmap, "ds": cube, "dem": dem, "obs": obs, "model": model, "maps": maps}
    for snippet in snippets(ROOT / "docs" / page):
        exec(snippet, names)


def test_the_readmes_example_runs(simulation):
    folder = simulation.write(".")
    (folder / "weather").rename("era5")
    (snippet,) = snippets(ROOT / "README.md")
    exec(snippet, {})
    assert fogmap.open_maps("fog.zarr").blended.all()


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_imports_run_one_way():
    order = re.findall(
        r"^\| `(\w+)/`", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    )
    assert set(order) == {path.parent.name for path in ROOT.glob("fogmap/*/__init__.py")}
    for rank, folder in enumerate(order):
        for file in ROOT.glob(f"fogmap/{folder}/**/*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("fogmap"):
                    named = {*node.module.split(".")[1:2]} or {alias.name for alias in node.names}
                    above = {*order[rank + 1 :], "accessor"} if folder != "cli" else {}
                    assert named.isdisjoint(above), file


def test_the_mapping_paper_on_simulated_files(simulation):
    simulation = replace(simulation, start="2019-01-01", end="2020-12-01", n_stations=4)
    simulation.write(".")
    # The stations as KMA's portal gives them: local time, tens of metres, and Korean headers.
    obs = (
        simulation.stations.assign_coords(station=[901, 902, 903, 904]).to_dataframe().reset_index()
    )
    portal = {
        "지점": obs.station,
        "일시": (obs.time + pd.Timedelta(hours=9)).dt.strftime("%Y-%m-%d %H:%M"),
        "기온(°C)": obs.t2m - 273.15,
        "이슬점온도(°C)": obs.d2m - 273.15,
        "풍속(m/s)": obs.wind_speed,
        "시정(10m)": obs.visibility // 10,
    }
    pd.DataFrame(portal).round(2).to_csv("kma.csv", index=False, encoding="cp949")
    obs[["station", "longitude", "latitude", "elevation"]].drop_duplicates().to_csv(
        "meta.csv", index=False
    )
    example("mapping_paper")("weather", "kma.csv", "meta.csv", "dem.tif", "2020", "lightgbm")
    assert len(list(Path().glob("figure_*.png"))) == 6
    assert xr.open_zarr("figure_10.zarr").fog_days.sel(season="SON").mean() > 2


def test_the_other_two_papers_on_simulated_reports(obs, capsys):
    reports = obs.sel(station=["S09"], time=slice("2020-08", "2020-10"))
    table = reports.drop_vars("present_weather").to_dataframe().reset_index()
    table["weather"] = reports.present_weather.values[0].astype(int)
    table["weather"] = table.weather.map(
        {0: "Cloudy", 1: "Fog", 2: "Rain", 3: "Rain,Fog", 4: "Snow", 5: "Snow,Fog"}
    )
    table.rename(columns={"time": "time (UTC)"}).to_csv("reports.csv", index=False)
    example("visibility_classes")("reports.csv")
    example("weather_types")("reports.csv", classifiers=["logistic", "knn"], seeds=1)
    printed = capsys.readouterr().out
    assert printed.count("persistence") > 3 and printed.count("roc_auc") == 2


def test_several_regions(simulation, model, maps):
    simulation.write(".")
    model.save("fog.model")
    simulation.dem[:10].rio.to_raster("north.tif")
    simulation.dem[10:].rio.to_raster("south.tif")
    example("several_regions")("fog.model", "weather", "north.tif", "south.tif", workers=None)
    joined = xr.concat(
        [xr.open_zarr(f"{name}.zarr").fog_days for name in ("north", "south")], "y", join="override"
    )
    assert abs(joined.values - maps.fog_days.values)[maps.fog_days.notnull().values].mean() < 0.05


@pytest.fixture
def dutch_folders(dutch, dutch_model, data, monkeypatch):
    """The examples' arguments. They get the model that other tests have trained already."""
    monkeypatch.setattr(fogmap, "fit", lambda *_, **__: dutch_model)
    return data / "netherlands", os.environ["FOGMAP_DUTCH_CUBE"] + "/*2020*"


def test_dense_fog_along_a_dutch_motorway(dutch_folders):
    example("road")(*dutch_folders)
    segments = geopandas.read_file("road.gpkg")
    assert len(segments) == 22 and sorted(segments["rank"])[0] == 1
    assert Path("road.png").exists() and Path("road.qml").exists()


def test_three_dutch_airfields(dutch_folders):
    example("airfields")(*dutch_folders)
    ranking = pd.read_excel("airfields.xlsx")
    assert (ranking.fog_hours_200m < ranking.fog_hours_550m).all() and len(ranking) == 3
    assert ranking.likeliest_at.between("04:00", "08:00").all()
