from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fogmap import FogmapError
from fogmap.maps.climatology import annual
from fogmap.maps.contrast import chance_of_more_fog
from fogmap.maps.timing import Timing
from tests.report.test_report import Page

NAMES = ['=HYPERLINK("x")', "<script>alert(1)</script> $a$", "안개 #N/A"]


@pytest.fixture(scope="module")
def sites(maps):
    """The clearest cell, the foggiest, and the one that is next to that in fog."""
    cells = maps.fog_days.sum(["year", "season"], skipna=False).to_series().dropna().sort_values()
    latitude, longitude = zip(*cells.index[[0, -1, -2]], strict=True)
    return pd.DataFrame({"name": NAMES, "longitude": longitude, "latitude": latitude})


@pytest.fixture(scope="module")
def comparison(cube, model, dem, sites):
    return cube.fog.compare_sites(model, sites, dem, visibility=[550, 1000], hours=range(5, 23))


def test_the_ranking_holds_the_counts_of_fog_hours_and_fog_days(
    comparison, cube, model, dem, sites
):
    ranking = comparison.ranking.set_index("name")
    hours = annual(cube.fog.fog_hours(model, dem, sites, "month", range(5, 23), visibility=550))
    days = annual(cube.fog.fog_days(model, dem, sites, "month"))
    for column, counts in {
        "fog_hours_550m": hours.fog_hours,
        "fog_hours_550m_upper": hours.fog_hours_upper,
        "fog_days_1000m": days.fog_days,
    }.items():
        np.testing.assert_allclose(ranking.loc[NAMES, column], counts, atol=0.01)
    assert ranking["rank"].tolist() == [1, 2, 3] and ranking.index[-1] == NAMES[0]
    by_month = comparison.by_month.groupby("name").fog_hours_550m.sum()
    np.testing.assert_allclose(by_month[ranking.index], ranking.fog_hours_550m, atol=0.1)


def test_it_says_which_sites_truly_differ(comparison):
    pairs = comparison.differences
    assert pairs.clearly_differ.tolist() == (pairs.other_site == NAMES[0]).tolist()
    assert comparison.findings[1].count(f"is clearly foggier than {NAMES[0]}") == 2


def test_like_sites_do_not_differ_and_one_with_no_weather_is_named(cube, model, dem, sites):
    twins = pd.concat([sites[1:2], sites[1:2], sites[:1].assign(name="Far", longitude=120.0)])
    with pytest.warns(UserWarning):
        comparison = cube.fog.compare_sites(model, twins, dem)
    assert comparison.ranking["name"].tolist() == [NAMES[1], f"{NAMES[1]} (2)", "Far"]
    assert comparison.ranking["rank"].tolist() == [1, 1, pd.NA]
    assert comparison.ranking.filter(like="fog_").iloc[2].isna().all()
    assert "do not clearly differ" in str(comparison) and "no count at Far" in str(comparison)


def test_a_site_far_above_the_reports_gets_no_usual_hours(cube, model, dem, sites, tmp_path):
    lowland = replace(model, stations=model.stations.assign(elevation=0.0))
    comparison = cube.fog.compare_sites(lowland, sites[:2], dem)
    summit = comparison.ranking.iloc[0]
    assert summit.elevation > 300 and not summit.hours_known and pd.isna(summit.forms_by)
    assert comparison.by_month.forms_by[:12].isna().all() and summit.fog_hours > 0
    comparison.save(tmp_path / "sites.html")
    assert "clears here is not known" in Page(tmp_path / "sites.html").text


def test_part_of_a_year_is_not_called_a_year(cube, model, dem, sites):
    comparison = cube.sel(time=slice("2020-08-29", None)).fog.compare_sites(model, sites, dem)
    assert comparison.measure == "hours of fog in Sep, Oct, Nov"
    assert "cannot be told" in comparison.findings[1] and comparison.ranking.fog_hours.min() >= 0


def test_names_stay_text_in_the_workbook_the_table_and_the_page(comparison, tmp_path):
    for suffix in ("xlsx", "csv", "html"):
        comparison.save(tmp_path / f"sites.{suffix}")
    book = openpyxl.load_workbook(tmp_path / "sites.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n", "b", "inlineStr"}
    ranking = pd.read_excel(tmp_path / "sites.xlsx")
    assert ranking["name"].tolist() == comparison.ranking["name"].tolist()
    assert ranking.fog_hours_550m.tolist() == comparison.ranking.fog_hours_550m.tolist()
    assert {"methods", "history", "references"} <= {cell.value for cell in book["About"]["A"]}
    assert f"'{NAMES[0]}" in pd.read_csv(tmp_path / "sites.csv")["name"].tolist()

    page = Page(tmp_path / "sites.html")
    assert "script" not in page.tags and all(name in page.text for name in NAMES)
    assert page.tags.count("img") == 1 + len(NAMES) and "simulated" in page.text
    assert page.text.count("Fog usually forms by") == comparison.ranking.forms_by.count() > 0


def test_saving_replaces_nothing_unasked(comparison, tmp_path):
    (tmp_path / "sites.xlsx").write_text("mine")
    with pytest.raises(FogmapError, match="already exists"):
        comparison.save(tmp_path / "sites.xlsx")
    with pytest.raises(FogmapError, match="must end in"):
        comparison.save(tmp_path / "sites.xls")
    assert (tmp_path / "sites.xlsx").read_text() == "mine"


def test_the_chart_is_the_share_of_hours_with_fog(comparison):
    row = comparison.by_month_and_hour.query("month == 'Oct' and visibility == 550").iloc[0]
    hours = comparison.hourly.fog_hours.sel(visibility=550, month=10, hour=6, year=2020)
    assert row["06:00"] == pytest.approx(100 * float(hours[0]) / 31, abs=0.01)


@pytest.mark.parametrize(
    ("foggy_hours", "timing"),
    [([3, 4, 5, 6, 7], (5, 3, 8)), ([22, 23, 0, 1, 2], (0, 22, 3))],
)
def test_when_fog_forms_and_clears(foggy_hours, timing):
    cycle = np.ones(24)
    cycle[foggy_hours] = 7, 9, 10, 9, 7
    assert Timing.of(cycle) == timing
    assert "any hour" in Timing.of(cycle + 100).in_words
    assert "too rare" in Timing.of(cycle / 100).in_words


def test_the_chance_of_more_fog_agrees_with_drawing_from_the_intervals():
    roots, spreads = np.array([8.0, 6.5]), np.array([1.0, 0.6])
    draws = np.random.default_rng(0).normal(roots, spreads, (200_000, 2)) ** 2 - 1
    lower, upper = np.quantile(draws, [0.1, 0.9], axis=0)
    chance = chance_of_more_fog(roots**2 - 1, lower, upper)
    assert chance[0, 1] == pytest.approx((draws[:, 0] > draws[:, 1]).mean(), abs=0.005)
