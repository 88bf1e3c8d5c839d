"""Trends and anomalies."""

import numpy as np
import pytest

from fogmap import FogmapError
from tests.plot.looking import collisions, drawn, key, titles
from tests.results import anomalies_of, at_points, island, trend_of


@pytest.fixture
def pattern(small_map):
    return small_map().fog_days.isel(year=0, drop=True)


def test_a_trend_diverges_and_is_stippled_where_significant():
    figure = trend_of(island().fog_days / 10 - 6).fog.plot()
    ax = figure.axes[0]
    bottom, top = ax.images[0].get_clim()
    assert bottom == -top and figure.get_suptitle() == "Trend in fog days, 1990–2020"
    assert "per decade" in figure.axes[-1].get_ylabel() and "Significant" in key(figure)
    box = drawn(ax, "significant")[0].get_paths()[0].get_extents()
    assert box.intervalx == pytest.approx([10.85, 10.95])


def test_a_trend_that_is_significant_nowhere_says_so():
    assert "Significant: no cell" in key(trend_of(island().fog_days / 100).fog.plot())


def test_significant_stations_stand_out_on_a_map_and_on_a_chart():
    trend = trend_of(at_points(8).fog_days - 5)  # From -3 to 4.
    ax = trend.fog.plot(kind="map", periods="DJF").axes[0]
    (full,), (lesser,) = drawn(ax, "stations"), drawn(ax, "lesser stations")
    np.testing.assert_allclose(full.get_offsets()[:, 0], trend.longitude[-2:])
    assert len(lesser.get_offsets()) == 6 and lesser.get_sizes() < full.get_sizes()

    figure = trend.fog.plot()
    filled = [line for line in figure.axes[0].lines[:-1] if line.get_markerfacecolor() != "white"]
    assert np.concatenate([line.get_xdata() for line in filled]).tolist() == [4, 3]
    assert "95% interval" in key(figure) and not collisions(figure)


def test_only_a_trend_of_the_stations_goes_on_a_trend(obs):
    trend = trend_of(island().fog_days / 10)
    of_stations = trend_of(at_points(3).fog_days)
    yearly = trend_of(at_points(3).fog_days.isel(season=0, drop=True))
    assert len(drawn(trend.fog.plot(yearly).axes[0], "stations")[0].get_offsets()) == 2
    for stations, reason in ((obs, "Pass their own"), (of_stations, "by='year'")):
        with pytest.raises(FogmapError, match=reason):
            trend.fog.plot(stations)


def test_the_trend_at_one_place_is_one_panel_about_zero(pattern):
    (ax,) = trend_of(pattern).isel(x=1, y=0).fog.plot().axes
    bottom, top = ax.get_ylim()
    assert bottom == -top <= -33
    assert np.array(ax.collections[0].get_segments())[:, 0, 1].tolist() == [-1, 9, 19, 29]


def test_anomalies_show_the_latest_whole_year_of_many(pattern):
    anomalies = anomalies_of(pattern, range(2000, 2022))
    anomalies.fog_days_anomaly[-1, 1:] = np.nan
    figure = anomalies.fog.plot()
    assert figure.get_suptitle() == "Anomaly in fog days, 2020, against the mean of 1991–2020"
    assert [title[:3] for title in titles(figure)] == ["Dec", "Mar", "Jun", "Sep"]
    np.testing.assert_array_equal(figure.axes[1].images[0].get_array(), 5 * pattern[1])


def test_years_of_anomalies_can_be_chosen(pattern):
    anomalies = anomalies_of(pattern, range(2000, 2022))
    figure = anomalies.fog.plot(years=[2003, 2014], periods="annual")
    assert titles(figure) == ["2003", "2014"]
    assert figure.axes[1].images[0].get_array()[0, 0] == -60
    assert len(titles(anomalies.sel(year=[2003, 2014]).fog.plot())) == 8
    with pytest.raises(FogmapError, match="among 2000 to 2021"):
        anomalies.fog.plot(years=1990)


def test_anomalies_at_one_place_show_every_year(pattern):
    place = anomalies_of(pattern, range(2000, 2022)).isel(x=1, y=0)
    less, more, _zero = place.fog.plot(periods="DJF").axes[0].lines
    assert less.get_xdata().tolist() == list(range(2000, 2015))
    assert more.get_ydata().tolist() == list(range(7)) and less.get_color() != more.get_color()
