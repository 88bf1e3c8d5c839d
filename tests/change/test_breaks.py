"""Jumps are found, are not imagined, and come out in no trend or map."""

import runpy
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import fogmap
from fogmap.calendar.periods import Periods
from fogmap.count.stations import StationCounts
from fogmap.errors import InputError, TooLittleData
from fogmap.geo.points import as_places
from fogmap.place.homogenise import homogenised, in_line
from fogmap.place.tally import Tally
from fogmap.simulate.records import simulated_counts
from tests.change.records import jumping_counts, long_map
from tests.helpers import make_dem

JUMPING = [f"S0{number}" for number in range(6)]


def after_over_before(counts):
    after, before = (counts.sel(year=slice(*ends)) for ends in ((2010, None), (None, 2007)))
    return float(after.mean() / before.mean())


@pytest.mark.parametrize("ratio", [2.5, 0.35])
def test_a_third_of_the_network_jumps_at_once(ratio):
    table = jumping_counts(ratio=ratio).fog.breaks()
    assert table.station.tolist() == JUMPING
    assert (abs(table.year - 2009) <= 1).all()
    assert table.ratio.median() == pytest.approx(ratio, rel=0.15)
    assert table.p_value.median() < 1e-3


@pytest.mark.parametrize("climate", ["steady", "falling", "stepping"])
def test_what_all_stations_share_is_no_jump(climate):
    time = np.linspace(0, 1, 40)
    factor = {"steady": 1.0, "falling": 0.4**time, "stepping": 1 + (time > 0.5)}[climate]
    found = [len(simulated_counts(25, factor=factor, seed=seed).fog.breaks()) for seed in range(4)]
    assert sum(found) <= 2


def test_records_that_start_stop_and_lack_months_make_no_jump():
    counts, rng = (
        simulated_counts(40, factor=0.5 ** np.linspace(0, 1, 40)),
        np.random.default_rng(0),
    )
    opens = xr.DataArray(rng.integers(1965, 2010, 40), dims="station")
    counts = counts.where((counts.year >= opens) & (counts.year < opens + 28))
    counts = counts.where((counts.year < 2000) | (counts.month != 11) | (opens % 2 == 0))
    assert len(counts.fog.breaks()) <= 1


def test_a_city_keeps_its_own_gradual_decline():
    factor = np.ones((20, 60))
    factor[0] = 0.15 ** np.linspace(0, 1, 60)
    city = simulated_counts(20, 60, factor=factor).fog.trend(by="year").isel(station=0)
    assert city.breaks == 0 and city.slope < -3 and city.significant == 1


def test_a_rise_in_waves_is_not_taken_for_a_steeper_one_with_jumps():
    years = np.arange(68)
    factor = np.ones((20, 68))
    factor[0] = 0.8 * np.exp(0.025 * years + 0.7 * (years % 17 / 17 - 0.5))
    for seed in range(4):
        counts = simulated_counts(20, 68, factor=factor, seed=seed)
        with warnings.catch_warnings(action="ignore"):
            found = counts.fog.trend(by="year").slope[0]
        with fogmap.skip_checks("breaks"):
            plain = counts.fog.trend(by="year").slope[0]
        assert found < 1.3 * plain


@pytest.mark.filterwarnings("ignore::fogmap.FogmapWarning")
def test_the_years_beside_a_jump_do_not_count_toward_min_years():
    found = jumping_counts().fog.trend(by="year", min_years=29)
    assert found.years_used.values.tolist() == [28] * 6 + [30] * 12
    assert found.slope.notnull().values.tolist() == [False] * 6 + [True] * 12
    assert "S00 (2009" in found.comment


def test_a_jump_is_no_trend_unless_the_check_is_off():
    counts = jumping_counts()
    with pytest.warns(fogmap.FogmapWarning, match=r"S00 \(2009.*skip_checks\('breaks'\)"):
        found = counts.fog.trend(by="year")
    with fogmap.skip_checks("breaks"):
        naive = counts.fog.trend(by="year")
    assert not found.significant.any() and "S00" in found.comment
    assert found.breaks.values.tolist() == [1] * 6 + [0] * 12
    assert (
        naive.slope[:6].min() > 5 and abs(found.slope[:6].median()) < 0.3 * naive.slope[:6].median()
    )


@pytest.mark.filterwarnings("ignore::fogmap.FogmapWarning")
def test_one_station_alone_and_seasons_and_lazy_counts(no_computing):
    counts = jumping_counts(ratio=4)
    alone = counts.sel(station="S00")
    assert alone.fog.breaks()[["year", "neighbours"]].values.tolist() == [[2009, 0]]
    assert alone.fog.trend(by="year").significant == 0
    assert counts.fog.fog_days().fog.breaks().station.tolist() == JUMPING
    with no_computing():
        lazy = counts.chunk(station=5, year=7).fog.trend(), counts.chunk(year=7).fog.anomaly()
    xr.testing.assert_equal(lazy[0].compute(), counts.fog.trend())
    xr.testing.assert_equal(lazy[1].compute(), counts.fog.anomaly())


def test_anomalies_are_at_the_level_of_the_reference():
    counts = jumping_counts()
    with pytest.warns(fogmap.FogmapWarning, match="reference years"):
        found = counts.fog.anomaly((1991, 2005), by="year").fog_days_anomaly
    totals = counts.fog_days.sum("month")
    usual = totals[:, :15].mean("year")
    xr.testing.assert_allclose(found[:, :15], (totals - usual)[:, :15], atol=1e-4)
    of_others = after_over_before(totals[6:])
    assert after_over_before((found + usual)[:6]) == pytest.approx(of_others, rel=0.1)


def test_interpolated_maps_keep_the_latest_level_and_no_jump():
    counts = jumping_counts()
    dem = make_dem(np.full((30, 42), 100.0), west=-0.05, south=45.9, step=0.1)
    at = counts.isel(station=slice(6))
    with pytest.warns(fogmap.FogmapWarning, match=r"brought to one level.*S00"):
        maps = counts.fog.interpolate(dem, at, by="year").fog_days
    with fogmap.skip_checks("breaks"):
        naive = counts.fog.interpolate(dem, at, by="year").fog_days
    climate = after_over_before(counts.fog_days[6:])
    assert after_over_before(maps) == pytest.approx(climate, rel=0.1)
    assert after_over_before(naive) > 1.3 * climate
    recent = counts.sel(year=slice(2011, None)).fog.interpolate(dem, at, by="year").fog_days
    assert float(maps.sel(year=recent.year).mean()) == pytest.approx(float(recent.mean()), rel=0.1)


@pytest.mark.filterwarnings("ignore::fogmap.FogmapWarning")
def test_an_interpolated_map_and_its_trend_say_what_was_done():
    counts = jumping_counts()
    twins = counts.isel(station=slice(12, None))
    twins = twins.assign(fog_days=twins.fog_days / 2).assign_coords(station=list("abcdef"))
    counts = xr.concat([counts, twins], "station")
    counts = counts.assign_coords(network=("station", ["staff"] * 18 + ["volunteers"] * 6))
    dem = make_dem(np.full((30, 42), 100.0), west=-0.05, south=45.9, step=0.1)
    maps = counts.fog.interpolate(dem, counts.isel(station=slice(2)), by="year")
    for account in (maps.methods, maps.history):
        assert "brought to one level" in account and "S00 (2009" in account
        assert "volunteers were multiplied by 2.00" in account
    comment = maps.fog.trend().comment
    assert "interpolated from stations' counts" in comment
    assert "model" not in comment and "blended" not in comment


def test_a_jump_is_not_blended_into_a_models_map(cube, model, dem, obs, monkeypatch):
    """A jump after the years in which the model learnt its levels is undone."""
    steady = simulated_counts(9, 12).assign_coords(year=np.arange(2009, 2021))
    steady = steady.assign_coords(
        {name: ("station", obs[name].values) for name in ("longitude", "latitude", "elevation")}
    )
    jumps = steady.station.isin(JUMPING[:3]) & (steady.year >= 2017)
    jumped = steady.assign(fog_days=(steady.fog_days * (1 + 2 * jumps)).clip(max=28))
    earlier = replace(model, period=("2010-01-01", "2014-12-31"))

    def blended(counts):
        maps = cube.fog.fog_days(earlier, dem, at=steady.isel(station=slice(3)), counts=counts)
        return float(maps.fog_days.mean())

    notes, blends = [], StationCounts.blends

    def noting(stations, *arguments):
        notes.extend(stations.notes)
        return blends(stations, *arguments)

    monkeypatch.setattr(StationCounts, "blends", noting)
    with pytest.warns(fogmap.FogmapWarning, match=r"brought to one level.*S00"):
        mended = blended(jumped)
    assert any("brought to one level" in note and "S00" in note for note in notes)
    with fogmap.skip_checks("breaks"):
        naive = blended(jumped)
    true = blended(steady)
    assert abs(mended - true) < 0.3 * (naive - true)


def test_a_jump_before_the_mapped_years_changes_nothing_and_is_not_named():
    counts = jumping_counts()
    stations = Tally.of_counts(counts, as_places(counts))
    with warnings.catch_warnings(action="error"):
        same, notes = homogenised(
            stations, range(2015, 2019), Periods("season", np.arange(2017, 2021))
        )
    assert same is stations and not notes


def test_a_record_that_missed_nearly_all_fog_is_set_aside_and_not_scaled():
    factor = np.full((12, 30), 1.5)
    factor[0, :15] = 0.02
    counts = simulated_counts(12, 30, factor=factor)
    with pytest.warns(fogmap.FogmapWarning, match="S00"):
        stations, _ = homogenised(Tally.of_counts(counts, as_places(counts)))
    assert not stations.days[: 15 * 12, 0].any() and stations.days[15 * 12 :].all()


def with_foggy_months(jump, fog_days, months):
    """The first station jumps in 2009, and has so many fog days in these months of 1995."""
    factor = np.ones((18, 30))
    factor[0, :18] = 1 / jump
    counts = simulated_counts(18, 30, factor=factor)
    counts.fog_days.loc["S00", 1995, months] = fog_days
    return counts


@pytest.mark.filterwarnings("ignore::fogmap.FogmapWarning")
@pytest.mark.parametrize(
    ("jump", "fog_days", "months", "lost"), [(2.5, 16, [1], 1), (6, 20, [1, 12], 18 * 12)]
)
def test_what_would_be_scaled_beyond_its_days_is_missing(jump, fog_days, months, lost):
    """A little too much costs that month, and far too much all the years at that level."""
    counts = with_foggy_months(jump, fog_days, months)
    found = counts.fog.anomaly((2011, 2020)).fog_days_anomaly
    assert found.isnull().sum() == lost and found.max() < 31
    assert found.sel(station="S00", year=1995, month=1).isnull()
    assert counts.fog.anomaly((2011, 2020), by="year").fog_days_anomaly.loc["S00", 1995].isnull()

    stations, notes = homogenised(Tally.of_counts(counts, as_places(counts)))
    assert (stations.days == 0).sum() == lost
    assert f"{lost} in all, at S00." in notes[-1]


def test_a_networks_factor_fills_no_month_to_the_brim():
    counts = simulated_counts(3, 30)
    counts.fog_days[:] = 2
    counts.fog_days[0, 0, 0] = 20
    with pytest.warns(fogmap.FogmapWarning, match="1 in all, at S00"):
        stations, _ = in_line(Tally.of_counts(counts, as_places(counts)), {"counts": 2.0})
    assert stations.days[0, 0] == 0 and stations.fog.max() == 4


def test_what_is_refused():
    with pytest.raises(InputError, match="stations observed"):
        long_map().fog.breaks()
    with pytest.raises(TooLittleData, match="6 years or more"):
        simulated_counts(5, 4).fog.breaks()


@pytest.mark.filterwarnings("ignore::fogmap.FogmapWarning")
class TestOnRealRecords:
    def test_romorantin_and_pau_jump_and_paris_does_not(self, data):
        counts = fogmap.read_counts(data / "france" / "fog_days_1950_2023.csv.gz")
        table = counts.isel(station=counts.fog_days.count(["year", "month"]) > 300).fog.breaks()
        recent = table[table.year > 2005].set_index("station")
        assert 2012 <= recent.year["41-ROMORANTIN"] <= 2015 and recent.ratio["41-ROMORANTIN"] > 3
        assert 2015 <= recent.year["64-PAU-UZEIN"] <= 2016 and recent.ratio["64-PAU-UZEIN"] > 1.7
        assert "75-PARIS-MONTSOURIS" not in table.station.values

    def test_long_records_alone_give_no_sawtooth(self, data):
        counts = fogmap.read_counts(data / "france" / "fog_days_1950_2023.csv.gz")
        whole_years = (counts.fog_days.count("month") == 12).sum("year")
        found = counts.isel(station=whole_years >= 40).fog.trend((1960, 2023), "year")
        assert found.breaks.sel(station=["29-LANVEOC", "75-PARIS-MONTSOURIS"]).max() == 0
        assert found.breaks.sel(station=["41-ROMORANTIN", "64-PAU-UZEIN"]).min() >= 1
        assert found.slope.sel(station="29-LANVEOC") == pytest.approx(10, abs=1)

    def test_the_french_example(self, data, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        example = Path(__file__).parents[2] / "examples" / "french_trend.py"
        table = runpy.run_path(example)["main"](data)
        assert -3 < table.slope.median() < -1
        assert table.slope_upper["75-PARIS-MONTSOURIS"] < -1
        assert table.breaks["75-PARIS-MONTSOURIS"] == 0
        assert (table.slope_lower[["41-ROMORANTIN", "64-PAU-UZEIN"]] < 0).all()
        assert (tmp_path / "french_trend.png").stat().st_size > 50_000

    def test_dutch_reports(self, data):
        folder = data / "netherlands"
        obs = fogmap.read_stations(folder / "stations", folder / "stations.csv")
        assert len(obs.fog.breaks()) <= 1
        found = obs.fog.trend(by="year")
        xr.testing.assert_equal(found, obs.fog.fog_days(by="year").fog.trend())
        assert found.slope.count() > 10 and not found.significant.max()
