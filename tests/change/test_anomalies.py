import numpy as np
import pytest
import xarray as xr

from fogmap.errors import InputError, TooLittleData
from fogmap.simulate.records import simulated_counts
from tests.change.records import as_cells, long_map, with_swing


def test_each_period_is_less_its_mean_over_the_reference():
    maps = long_map()
    found = maps.fog.anomaly(reference=(1991, 2000), years=[2019, 2020])
    expected = maps.fog_days.sel(year=[2019, 2020]) - maps.fog_days[:10].mean("year")
    xr.testing.assert_allclose(found.fog_days_anomaly, expected, atol=1e-5)
    assert set(found) == {"fog_days_anomaly", "years_used", "applicable"}
    assert (found.reference, found.years) == ([1991, 2000], [2019, 2020])
    assert found.fog_days_anomaly.rio.crs == maps.rio.crs


def test_a_place_needs_half_of_the_reference():
    found = as_cells([[2, np.nan, 4, np.nan, 9], [2, np.nan, np.nan, np.nan, 9]]).fog.anomaly(
        (1951, 1954)
    )
    expected = [[-1, np.nan, 1, np.nan, 6], [np.nan] * 5]
    np.testing.assert_array_equal(found.fog_days_anomaly, expected)


@pytest.mark.parametrize("by", ["season", "year"])
def test_months_add_up_as_fog_days_adds_them(by):
    counts = simulated_counts(3, 5)
    totals = counts.fog.fog_days(by=by).fog_days
    found = counts.fog.anomaly(by=by).fog_days_anomaly
    xr.testing.assert_allclose(
        found.transpose(*totals.dims), totals - totals.mean("year"), atol=1e-4
    )


def test_a_missing_month_is_not_a_clear_one():
    counts = simulated_counts(3, 5)
    counts.fog_days.loc["S00", 2017, 12] = np.nan
    found = counts.fog.anomaly(by="season").fog_days_anomaly.sel(station="S00")
    assert found.sel(season="DJF").isnull().values.tolist() == [True, False, True, False, False]
    winters = counts.sel(month=[12, 1, 2, 3])
    assert winters.fog.anomaly(by="season").season.values.tolist() == ["DJF"]
    with pytest.raises(InputError, match="every month"):
        winters.fog.anomaly(by="year")


def test_rescaled_anomalies_imply_no_negative_count():
    maps = with_swing(as_cells([[9, 7, 8, 8], [6, 0, 1, 1]]), year=(0.5, 0, 1))
    found = maps.fog.anomaly()
    assert found.fog_days_anomaly.values.tolist() == [[2, -2, 0, 0], [8, -2, -2, -2]]
    assert found.fog_days_anomaly_upper[0, 2] == pytest.approx(1.2816 * 3, abs=1e-3)
    assert found.fog_days_anomaly_lower[1].min() == -2
    assert maps.fog.anomaly(rescale=False).fog_days_anomaly[1].values.tolist() == [4, -2, -1, -1]


def test_the_interval_holds_four_in_five_of_the_observed_anomalies():
    rng = np.random.default_rng(0)
    weather = 5 * rng.standard_normal((200, 30))
    observed = weather + 0.5 * np.sqrt(41) * rng.standard_normal(weather.shape)
    observed -= observed.mean(axis=1, keepdims=True)
    found = with_swing(as_cells(40 + 0.6 * weather), year=(0.6, 0.02, 0.5)).fog.anomaly()
    inside = (found.fog_days_anomaly_lower <= observed) & (found.fog_days_anomaly_upper >= observed)
    assert inside.mean() == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("hours", "most"), [([6, 7], 2 * 365), (6, 365), (None, 24 * 365)])
def test_no_anomaly_implies_more_fog_than_the_counted_hours(hours, most):
    usual = 0.75 * most
    maps = as_cells([[most, most / 2, usual]]).rename(fog_days="fog_hours")
    if isinstance(hours, list):
        maps = maps.assign_attrs(local_hours=hours)
    elif hours:
        maps = maps.expand_dims(hour=[hours]).assign_attrs(local_hours=list(range(24)))
    found = with_swing(maps, year=(0.5, 0, 1)).fog.anomaly()
    assert found.fog_hours_anomaly.max() == most - usual
    assert found.fog_hours_anomaly_upper.max() == most - usual


def test_what_is_refused():
    maps = long_map()
    with pytest.raises(InputError, match="only from 1991 to 2020"):
        maps.fog.anomaly((1961, 1990))
    with pytest.raises(InputError, match="first and the last"):
        maps.fog.anomaly(range(1991, 2001))
    with pytest.raises(TooLittleData, match="too short"):
        maps.fog.anomaly((2000, 2000))
    with pytest.raises(InputError, match="mixed"):
        maps.assign_coords(blended=maps.year > 2010).fog.anomaly((1991, 2000), years=2020)
