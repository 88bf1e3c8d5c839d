import json
import os
import subprocess
from pathlib import Path

import geopandas
import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pytest
import shapely
import xarray as xr

from fogmap import FogmapError, plot
from fogmap.write.table import write_table

QGIS_PYTHON = os.environ.get("FOGMAP_QGIS_PYTHON", "/usr/bin/python3")
COLOURS_IN_QGIS = """
import json, sys
from qgis import core
application = core.QgsApplication([], False)
application.initQgis()
layer = core.QgsVectorLayer(sys.argv[1], "road", "ogr")
renderer, context = layer.renderer(), core.QgsRenderContext()
renderer.startRender(context, layer.fields())
symbols = [renderer.symbolForFeature(each, context) for each in layer.getFeatures()]
print(json.dumps([each.symbolLayers()[-1].color().lightness() for each in symbols]))
"""


@pytest.fixture
def maps(small_map):
    """Cells of a kilometre, whose first row has 64, 68, 72 and 76 fog days a year."""
    return small_map(28992, 100_000, 450_000, 1000)


@pytest.fixture
def road():
    line = shapely.LineString([(100_000, 449_500), (103_999, 449_500)])
    return geopandas.GeoDataFrame({"name": ["=A2 $x$"]}, geometry=[line], crs=28992)


def test_segments_are_ranked_and_placed(maps, road):
    segments = maps.fog.by_region(road, segment_km=1)
    assert segments["rank"].tolist() == [4, 3, 2, 1]
    middles = geopandas.GeoSeries.from_xy(segments.longitude, segments.latitude, crs=4326)
    np.testing.assert_allclose(middles.to_crs(28992).x, 100_500 + 1000 * np.arange(4), atol=3)


def test_each_limit_gets_its_columns_and_the_lowest_ranks(maps, road):
    dense = 50 - maps.fog_days
    both = xr.concat([maps.fog_days, dense], pd.Index([1000.0, 200.0], name="visibility"))
    segments = maps.assign(fog_days=both).fog.by_region(road, segment_km=1)
    np.testing.assert_allclose(segments.fog_days_1000m_annual, [64, 68, 72, 76], atol=0.01)
    assert segments["rank"].tolist() == [1, 2, 3, 4] and "fog_days_200m_DJF" in segments
    with pytest.raises(FogmapError, match="under 200 m"):
        plot.route(maps, segments)


def test_with_no_whole_year_the_foggiest_season_ranks(maps, road):
    segments = maps.sel(season=["DJF", "JJA"]).fog.by_region(road, segment_km=1)
    assert segments.attrs["main_column"] == "fog_days_JJA"


def test_the_figure_has_the_route_on_the_map_above_its_profile(maps, road):
    figure = plot.route(maps, maps.fog.by_region(road, segment_km=1).sort_values("rank"))
    profile = next(ax for ax in figure.axes if ax.get_xlabel() == "km along the route")
    np.testing.assert_allclose(profile.lines[0].get_ydata()[::2], [64, 68, 72, 76], atol=0.01)
    assert {"1", "2", "3", r"=A2 \$x\$"} <= {text.get_text() for text in profile.texts}
    assert figure.axes[0].images and figure.get_suptitle().startswith("Fog days, whole year")
    simulated = maps.assign_attrs(source="simulated data")
    figure = plot.route(simulated, simulated.fog.by_region(road, segment_km=1))
    assert "simulated" in figure.get_suptitle()
    with pytest.raises(FogmapError, match="segment_km"):
        plot.route(maps, maps.fog.by_region(road))


def test_files_keep_names_as_text_and_say_where_they_come_from(maps, road, tmp_path):
    segments = maps.assign_attrs(credits="A\nB").fog.by_region(road, segment_km=1)
    for name in ("road.xlsx", "road.gpkg"):
        write_table(segments, tmp_path / name)
    name = openpyxl.load_workbook(tmp_path / "road.xlsx")["Fog"]["A2"]
    assert (name.value, name.data_type) == ("=A2 $x$", "s")
    metadata = pyogrio.read_info(tmp_path / "road.gpkg")["layer_metadata"]
    assert "by_region(segment_km=1)" in metadata["history"] and metadata["credits"] == "A\nB"
    assert set(segments.data_credits) == {"A; B"}


def test_a_style_that_the_user_changed_is_kept(maps, road, tmp_path):
    (tmp_path / "road.qml").write_text("mine")
    with pytest.warns(UserWarning, match="is kept"):
        write_table(maps.fog.by_region(road), tmp_path / "road.gpkg")
    assert (tmp_path / "road.qml").read_text() == "mine"


def test_qgis_draws_foggier_segments_darker(maps, road, tmp_path):
    if not Path(QGIS_PYTHON).exists() or subprocess.call([QGIS_PYTHON, "-c", "import qgis"]):
        pytest.skip(f"QGIS is not installed for {QGIS_PYTHON}")
    write_table(maps.fog.by_region(road, segment_km=1), tmp_path / "road.gpkg")
    printed = subprocess.run(
        [QGIS_PYTHON, "-uc", COLOURS_IN_QGIS, tmp_path / "road.gpkg"],
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, capture_output=True, timeout=120,
    ).stdout  # fmt: skip
    lightness = json.loads(printed)
    assert len(lightness) == 4 and (np.diff(lightness) < 0).all()
