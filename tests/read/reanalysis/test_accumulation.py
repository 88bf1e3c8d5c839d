import numpy as np
import pytest

from fogmap.errors import InputError
from fogmap.read.reanalysis import open_reanalysis, standardise


def rain(weather, start, millimetres):
    ds = weather(start, len(millimetres))[["tp"]]
    ds.tp.values[:] = np.array(millimetres)[:, None, None] / 1000
    return ds


@pytest.mark.parametrize("name", ["tp", "ssrd", "sshf"])
def test_midnight_closes_the_day_before(weather, save, name):
    scale = 1 if name == "tp" else 1e8
    ds = (rain(weather, "2020-01-01 23:00", [5, 7, 1, 4]) * scale).drop_attrs().rename(tp=name)
    for result in (standardise(ds), open_reanalysis(save(a=ds))):
        np.testing.assert_allclose(result[name][:, 0, 0] * 1000 / scale, [np.nan, 2, 1, 3], 1e-5)


@pytest.mark.parametrize("name", ["tp", "ssrd", "sshf"])
@pytest.mark.parametrize("noon", [0, 6, 12, 20])
def test_each_variable_tells_by_itself_at_any_longitude(weather, running, assert_same, name, noon):
    truth = weather()[[name]].roll(time=noon - 12)
    assert_same(standardise(truth), truth)
    assert_same(standardise(running(truth)), truth)


def test_a_sunset_at_01_utc_is_not_taken_for_a_restart(weather, assert_same):
    truth = weather().roll(time=7)
    assert_same(standardise(truth), truth)
    with pytest.raises(InputError, match="sshf do not show"):
        standardise(truth[["sshf"]])


def test_variables_may_be_stored_differently(weather, running, assert_same):
    truth = weather()
    assert_same(standardise(running(truth).assign(tp=truth.tp)), truth)


def test_a_long_drought_is_searched_for_rain(weather, running, assert_same):
    truth = weather(hours=24 * 200)[["tp"]]
    truth.tp[:-100] = 0
    assert_same(standardise(running(truth)), truth)


@pytest.mark.parametrize("millimetres", [0, 0.3])
def test_constant_rain_stays(weather, assert_same, millimetres):
    ds = rain(weather, "2020-01-01", [millimetres] * 72)
    assert_same(standardise(ds), ds)


def test_undecidable_values_need_the_override(weather, save):
    folder = save(a=rain(weather, "2020-01-01 05:00", [1, 2, 4]))
    with pytest.raises(InputError, match="tp do not show.*accumulations="):
        open_reanalysis(folder)
    for said, expected in [("hourly", [1, 2, 4]), ({"tp": "running"}, [np.nan, 1, 2])]:
        tp = open_reanalysis(folder, accumulations=said).tp
        np.testing.assert_allclose(tp[:, 0, 0] * 1000, expected, rtol=1e-5)


def test_an_undecidable_variable_follows_the_others(weather, running, assert_same):
    truth = weather()
    truth.tp[:] = 0
    truth.tp[-2:] = 1e-3
    assert_same(standardise(running(truth)), truth)


@pytest.mark.parametrize("restart", [12, None])
def test_totals_with_another_start_are_refused(weather, running, restart):
    ds = weather()[["ssrd"]]
    totals = (
        running(ds).roll(time=restart)
        if restart
        else ds.copy(data={"ssrd": ds.ssrd.cumsum("time")})
    )
    with pytest.raises(InputError, match="ssrd holds totals since the start of a forecast"):
        standardise(totals)


def test_files_stored_both_ways_give_an_error_not_a_result(weather, running, save):
    january, march = weather("2020-01-01 01:00", 743), weather("2020-02-01", 696)
    folder = save(a=running(january)[["tp"]], b=march[["tp"]])
    with pytest.raises(InputError, match=r"\.nc: tp is stored as"):
        open_reanalysis(folder).load()


def test_a_running_total_labelled_as_a_rate_is_caught(weather, running, save, assert_same):
    truth = weather()[["ssrd"]]
    folder = save(a=(running(truth).ssrd / 3600).assign_attrs(units="W m-2"))
    with pytest.raises(InputError, match="ssrd is stored as 'running'"):
        open_reanalysis(folder).load()
    assert_same(open_reanalysis(folder, accumulations="running"), truth)
