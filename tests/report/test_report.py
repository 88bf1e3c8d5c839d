from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from fogmap import FogmapError
from fogmap.report import write_report

NAME = "<b>전주</b> & $x$"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.figures, self.text, self.headings = [], [], {}, "", []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append(tag)
        self.links += [attrs[key] for key in ("src", "href") if key in attrs]
        if tag == "img":
            svg = ElementTree.fromstring(b64decode(attrs["src"].partition(",")[2]))
            self.figures[attrs["alt"]] = "".join(svg.itertext())

    def handle_data(self, data):
        self.text += data
        if self.tags[-1:] == ["h2"] and data.strip():
            self.headings.append(data)


@pytest.fixture
def report(tmp_path):
    def write(**given):
        write_report(tmp_path / "report.html", **given)
        return Page(tmp_path / "report.html")

    return write


def test_a_whole_report(report, maps, model, obs, cube, dem):
    calls, lazy = [], maps.chunk()
    lazy.fog_days.data = lazy.fog_days.data.map_blocks(
        lambda block: calls.append(1) or block, meta=np.empty((0,) * 4, "f4")
    )
    obs = obs.assign_coords(name=("station", [NAME, *"bcdefghi"]))
    page = report(
        maps=lazy, model=replace(model, notes=("S10 is at sea.",)), weather=cube, dem=dem,
        obs=obs.assign_attrs(set_aside="S01: 3 <stuck>"), title="<script>туман",
    )  # fmt: skip
    assert len(calls) == 1
    assert page.headings[:7] == [
        "Findings",
        "Maps",
        "How far to trust it",
        "What makes a place foggy",
        "Fog at the stations",
        "Data used",
        "Data left out",
    ]
    for text in (model.skill.verdict, "are simulated", "S10 is at sea.", "3 <stuck>", NAME):
        assert text in page.text
    assert not {"script", "b", "link"} & set(page.tags)
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert NAME in page.figures["Hourly skill by station"]
    assert {"Importance by gain", "Permutation importance"} <= set(page.figures)
    assert any(title.startswith("The score at") for title in page.figures)


def test_stations_alone_lead_with_their_climatology_and_name_the_rare_reporter(report, obs):
    obs = obs[["visibility"]].isel(station=[0, 1, 2]).copy(deep=True).assign_attrs(source="KMA")
    obs.visibility[0, obs.time.dt.hour.values % 12 > 0] = np.nan
    page = report(obs=obs)
    assert page.headings == [
        "Findings", "Fog at the stations", "Data used", "Data left out", "How it was made",
    ]  # fmt: skip
    assert "It is the foggiest station" in page.text and "fog usually forms by" in page.text
    assert "left out of the counts: S01" in page.text
    assert "is undetermined" in page.text
    assert "are simulated" not in page.text


def test_an_ordinal_model_and_a_comparison(report, obs):
    obs = obs.isel(station=[8]).sel(time=slice("2020-07", "2020-09"))
    options = {"features": ["dewpoint_depression", "wind_speed"], "target": "visibility"}
    model = obs.fog.fit(classifier="lat", lead=1, **options)
    comparison = obs.fog.compare(classifiers=["ridge"], seeds=1, **options)
    page = report(model=model, obs=obs, comparison=comparison)
    assert "Coefficients" in page.figures
    assert "up to 500 m" in page.figures["Observed classes along the model's projection"]
    assert "ridge" in page.text


def test_nothing_to_show_or_a_wrong_suffix_is_refused(obs, tmp_path):
    with pytest.raises(FogmapError, match="needs maps"):
        write_report(tmp_path / "a.html")
    with pytest.raises(FogmapError, match="must end in"):
        write_report(tmp_path / "fog.model", obs=obs)


def test_it_opens_with_findings_that_the_maps_bear_out(report, small_map):
    page = report(maps=small_map().drop_vars("applicable"))
    findings = page.text.partition("Over 2020")[2]
    assert page.headings[0] == "Findings" and "a typical place has 84 fog days a year" in findings
    assert "The highest count is 104, at 51.75° N, 5.25° E" in findings
    assert "lies mostly in the south" in findings and "have no interval" in findings
    assert "foggiest season is September to November, with 36 days" in findings


def test_each_limit_gets_a_finding_and_scores_are_explained(report, cube, model, dem):
    hours = cube.fog.fog_hours(model, dem[::2, ::2], hours="each", visibility=[550, 1000])
    page = report(maps=hours, model=model)
    assert "fog hours under 550 m a year" in page.text and "(visibility under 1000 m)" in page.text
    assert page.headings.index("How it was made") < page.headings.index("Skill")
    assert "The typical error of one season's count" in page.text


def test_one_cell_makes_a_report(report, maps):
    assert "this place has" in report(maps=maps.isel(x=20, y=5)).text
