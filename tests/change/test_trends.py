"""Trends against known answers, scipy and simulated records."""

import json

import dask
import numpy as np
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fogmap
from fogmap.errors import InputError, TooLittleData
from fogmap.simulate.records import persistent_noise
from tests.change.records import as_cells, long_map, with_swing
from tests.helpers import chunkings


def test_a_straight_line_gives_its_slope_a_decade():
    found = as_cells([50 - 0.5 * np.arange(20)]).fog.trend().isel(x=0)
    assert [found[name] for name in ("slope", "slope_lower", "slope_upper")] == [-5, -5, -5]
    assert found.significant == 1 and found.years_used == 20


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_slopes_and_intervals_are_scipys(level):
    rng = np.random.default_rng(0)
    counts = (rng.gamma(4, 5, (40, 25)) + 0.4 * np.arange(25)).astype("f4")
    counts[rng.random(counts.shape) < 0.2] = np.nan
    found = as_cells(counts).fog.trend(level=level, autocorrelation=False)
    for cell, record in enumerate(counts):
        years = np.flatnonzero(np.isfinite(record))
        slope, _, lower, upper = stats.theilslopes(record[years], years, level)
        ours = found[["slope", "slope_lower", "slope_upper"]].isel(x=cell).to_array()
        np.testing.assert_allclose(ours, 10 * np.array([slope, lower, upper]), atol=1e-4)
    assert f"{level:.0%}" in found.slope_lower.long_name and found.confidence_level == level


def test_p_values_allow_for_ties_as_scipys_do():
    counts = np.random.default_rng(0).poisson(np.linspace(2, 1, 60), (30, 60))
    found = as_cells(counts).fog.trend(autocorrelation=False)
    expected = [stats.kendalltau(np.arange(60), record).pvalue for record in counts]
    np.testing.assert_allclose(found.p_value, expected, atol=0.006)  # Scipy's lack continuity.


def test_each_season_has_scipys_control_of_false_discoveries():
    found = long_map(shape=(12, 15)).fog.trend(false_discovery_rate=0.1)
    assert 0 < found.significant.sum() < (found.p_value < 0.1).sum()
    for _, season in found.groupby("season"):
        known = season.p_value.notnull().values
        adjusted = stats.false_discovery_control(season.p_value.values[known])
        np.testing.assert_array_equal(season.significant.values[known], adjusted <= 0.1)
        assert np.isnan(season.significant.values[~known]).all()


@pytest.mark.parametrize("years", [10, 30, 70])
@pytest.mark.parametrize("noise", ["white", "persistent", "counts", "rare counts"])
def test_intervals_hold_the_true_slope(years, noise):
    rng, shape = np.random.default_rng(years), (2000, years)
    mean = np.linspace(0.6, 0.3, years) if noise == "rare counts" else np.linspace(30, 20, years)
    if noise.endswith("counts"):
        counts = rng.poisson(mean, shape)
    else:
        counts = mean + 4 * persistent_noise(rng, shape, 0.4 if noise == "persistent" else 0)
    found, true = as_cells(counts).fog.trend(), 10 * (mean[1] - mean[0])
    assert 0.92 < ((found.slope_lower <= true) & (true <= found.slope_upper)).mean() < 0.99


def test_persistent_noise_is_not_taken_for_a_trend():
    noise = as_cells(30 + 5 * persistent_noise(np.random.default_rng(0), (2000, 40), 0.6))
    found = noise.fog.trend()
    assert found.significant.mean() < 0.005 and (found.p_value < 0.05).mean() < 0.08
    assert noise.fog.trend(autocorrelation=False).significant.mean() > 0.1


def test_zeros_gaps_and_freak_years():
    fading = np.r_[3, 0, 2, 1, 0, 2, 0, 1, 1, 0, 0, 1, np.zeros(28)]
    gappy = np.where(np.arange(40) % 3, 20 + 0.2 * np.arange(40), np.nan)
    freak = np.r_[np.zeros(39), 60]
    short = np.r_[np.arange(9), np.full(31, np.nan)]
    found = as_cells([np.zeros(40), fading, gappy, freak, short]).fog.trend()
    assert found.isel(x=0).to_array().values.tolist() == [0, 0, 0, 1, 0, 40]
    assert found.slope[1] < 0 and found.significant[1] == 1
    assert found.slope[2] == pytest.approx(2, abs=1e-4) and found.years_used[2] == 26
    assert abs(found.slope[3]) < 0.1 and found.significant[3] == 0
    assert found.drop_vars("years_used").isel(x=4).to_array().isnull().all()


def test_years_may_be_skipped_or_out_of_order():
    years = np.array([1990, 1960, 1962, 1965, 1970, 1971, 1980, 2000, 2005, 2020])
    counts = xr.Dataset({"fog_hours": ("year", 0.3 * (years - 1900))}, {"year": years})
    found = fogmap.trend(counts)
    assert found.slope == pytest.approx(3, abs=1e-4)
    assert found.quantity == "fog_hours" and "hours a decade" in found.slope.long_name


def test_a_models_trend_is_rescaled_and_its_interval_widened():
    maps = with_swing(long_map(), season=(0.5, 0.2, 0.6))
    plain, found = maps.fog.trend(rescale=False), maps.fog.trend()
    xr.testing.assert_equal(plain.slope, long_map().fog.trend().slope)
    xr.testing.assert_allclose(found.slope, 2 * plain.slope)
    xr.testing.assert_equal(found.significant, plain.significant)
    widening = (found.slope_upper - found.slope_lower) / (plain.slope_upper - plain.slope_lower)
    assert widening.min() >= 2 - 1e-5 and widening.max() > 2.5
    assert not (found.slope_lower * plain.slope_lower < 0).any()
    assert found.rescaled_by == 2 and "divided by 0.50" in found.comment
    assert "not rescaled" in plain.comment and "swing" not in found.attrs


def test_rescaled_intervals_hold_when_the_swing_is_itself_in_doubt():
    rng = np.random.default_rng(0)
    real = np.linspace(60, 30, 31) + 4 * rng.standard_normal((2000, 31))
    shares = 0.6 * np.exp(0.2 * rng.standard_normal((2000, 1)))
    found = with_swing(as_cells(shares * real), year=(0.6, 0.2, 0.5)).fog.trend()
    assert 0.93 < ((found.slope_lower <= -10) & (found.slope_upper >= -10)).mean() < 0.975


def test_the_swing_is_that_of_the_period_and_of_blending():
    swings = {"season": (0.5, 0.1, 1), "season blended": (0.8, 0.1, 1), "year": (0.01, 0.1, 1)}
    maps = with_swing(long_map(), **swings)
    assert maps.assign_coords(blended=True).fog.trend().rescaled_by == 1.25
    assert maps.fog.trend(by="year").rescaled_by == 3  # And not 100.
    unmeasured = long_map().assign_attrs(model="a model").fog.trend()
    assert "not measured" in unmeasured.comment and "rescaled_by" not in unmeasured.attrs


def test_short_and_mixed_records_are_refused():
    maps = long_map()
    with pytest.raises(TooLittleData, match="10 years or more, and it has 9"):
        maps.fog.trend(years=range(2001, 2010))
    with pytest.raises(TooLittleData, match="it has 4"):
        maps.where(maps.year < 1995).fog.trend()
    mixed = maps.assign_coords(blended=(maps.year > 2005) & (maps.season == maps.season))
    with pytest.raises(InputError, match="mixed"):
        mixed.fog.trend()
    assert "blended in" in mixed.fog.trend(years=slice(2006, None)).comment
    for options in ({"level": 95}, {"min_years": 3}, {"by": "month"}, {"years": range(1900, 2000)}):
        with pytest.raises(InputError):
            maps.fog.trend(**options)
    with pytest.raises(InputError, match="no years"):
        maps.fog.climatology().fog.trend()


@pytest.mark.parametrize("change", [fogmap.trend, fogmap.anomaly])
def test_a_pair_of_years_is_the_first_and_the_last(change):
    maps = long_map()
    assert change(maps, years=(2001, 2015)).years == list(range(2001, 2016))
    for text in ("2001-2015", "2020", ("2001", "2015"), slice("2001", None)):
        with pytest.raises(InputError, match="takes whole numbers"):
            change(maps, years=text)
    with pytest.raises(InputError, match="first and then the last"):
        change(maps, years=(2015, 2001))
    with pytest.raises(InputError, match=r"1991 to 2020, but runs from 1940 to 2020\.$"):
        change(maps, years=list(range(1940, 2021)))


def test_the_result_keeps_what_still_holds(tmp_path):
    maps = long_map().assign_attrs(source="simulated", interval_offsets=json.dumps({}))
    maps = maps.expand_dims(visibility=[200, 1000])
    found = maps.fog.trend(years=slice(2001, None))
    assert found.slope.dims == ("visibility", "season", "y", "x") and "year" not in found.coords
    assert found.slope.rio.crs == maps.rio.crs and "elevation" in found.coords
    assert found.applicable[0, 0, 0, :2].values.tolist() == [1, 0]
    assert found.years == list(range(2001, 2021)) and found.by == "season"
    assert found.source == "simulated" and "interval_offsets" not in found.attrs
    assert "trend(" in found.history and "Sen" in found.references
    found.to_netcdf(tmp_path / "trend.nc")
    xr.testing.assert_equal(
        xr.load_dataset(tmp_path / "trend.nc").slope.variable, found.slope.variable
    )


def test_nothing_is_computed(no_computing):
    maps = with_swing(long_map(), season=(0.5, 0.2, 0.6)).chunk(year=1, x=2)
    with no_computing():
        results = maps.fog.trend(), maps.fog.trend(by="year"), maps.fog.anomaly((1991, 2010))
    assert all(values.chunks for result in results for values in result.values())


@given(st.data())
def test_chunks_change_no_result(data):
    maps = with_swing(long_map(), season=(0.5, 0.2, 0.6))
    lazy = maps.chunk(data.draw(chunkings(maps)))
    for change in (fogmap.trend, fogmap.anomaly):
        xr.testing.assert_identical(*dask.compute(change(lazy)), change(maps))
