"""Forecasts from the newest reports, on Santiago de Compostela's real METAR."""

import numpy as np
import pandas as pd
import pytest

import fogmap

BOUNDS = (550, 1500)


@pytest.fixture(scope="module")
def ahead(data):
    obs = fogmap.read_stations(data / "stations/lest/LEST.zip", period=("2018", "2020"))
    return obs.fog.fit(target="visibility", lead=1, bounds=BOUNDS)


def reports(*newest, usual="22004KT 9999 SCT020 12/11"):
    """A day of half-hourly reports up to 09:00, and then these (clock, text) pairs."""
    routine = pd.date_range("2021-01-09 06:00", "2021-01-10 09:00", freq="30min")
    rows = [(time, usual) for time in routine]
    rows += [(pd.Timestamp(f"2021-01-10 {clock}"), text) for clock, text in newest]
    table = [(time, f"LEST {time:%d%H%M}Z {text} Q1020") for time, text in rows]
    return fogmap.read_stations(pd.DataFrame(table, columns=["time", "metar"]))


def test_the_newest_report_counts_and_gives_its_time(ahead):
    (clear,) = reports().fog.forecast(ahead).to_dict("records")
    fog = reports(
        ("09:13", "22003KT 0500 FG VV001 11/11"), ("09:30", "22003KT 0300 FG VV001 11/11")
    )
    (foggy,) = fog.fog.forecast(ahead).to_dict("records")
    assert (str(clear["issued"]), str(foggy["issued"])) == (
        "2021-01-10 09:00:00",
        "2021-01-10 09:30:00",
    )
    assert str(foggy["time"]) == "2021-01-10 10:00:00"
    assert clear["above 1500 m"] > 0.8 and foggy["above 1500 m"] < 0.5


def test_an_earlier_selection_does_not_see_the_newest_report(ahead):
    fog = reports(("09:30", "22003KT 0300 FG VV001 11/11")).sel(time=slice("2021-01-10 07:00"))
    (row,) = fog.fog.forecast(ahead).to_dict("records")
    assert str(row["issued"]) == "2021-01-10 07:00:00" and row["above 1500 m"] > 0.8


def test_a_lone_report_is_too_little_and_six_hours_are_enough(ahead):
    with pytest.raises(fogmap.FogmapError, match="last 6 hours or more.*lacking at LEST"):
        reports().isel(time=[-1]).fog.forecast(ahead)
    short, whole = (each.fog.forecast(ahead) for each in (reports().tail(time=7), reports()))
    assert short["above 1500 m"][0] == pytest.approx(whole["above 1500 m"][0], abs=0.05)


@pytest.mark.parametrize("wind", ["VRB04KT", "00000KT"])
def test_a_wind_with_no_direction_gets_a_forecast(ahead, wind):
    table = reports(usual=f"{wind} 9999 SCT020 12/08").fog.forecast(ahead)
    assert table.predicted.tolist() == ["above 1500 m"]


def test_classes_say_what_they_hold_and_caution_is_marked(ahead):
    classes = ["up to 550 m", "550 to 1500 m", "above 1500 m"]
    row = reports(("09:30", "22003KT 2000 BR BKN002 11/11")).fog.forecast(ahead).iloc[0]
    chances = row[classes].to_numpy(float)
    assert row.predicted == classes[chances.argmax()]
    assert classes.index(row.cautious) <= classes.index(row.predicted)
    np.testing.assert_allclose(
        row[["chance of 550 m or less", "chance of 1500 m or less"]].to_numpy(float),
        chances.cumsum()[:2],
    )


def test_reports_without_a_position_take_the_one_that_the_model_knows(obs, quick):
    airport = obs.sel(station=["S09"], time=slice("2020-08", None))
    model = airport.fog.fit(lead=1, classifier=quick)
    unplaced = airport.drop_vars(["longitude", "latitude"])
    pd.testing.assert_frame_equal(unplaced.fog.forecast(model), airport.fog.forecast(model))
    with pytest.raises(fogmap.FogmapError, match="position of elsewhere"):
        unplaced.assign_coords(station=["elsewhere"]).fog.forecast(model)


def test_local_time_and_the_skill_at_each_lead(obs):
    airport = obs.sel(station=["S09"])
    model = airport.fog.fit(target="visibility", lead=[1, 48], seasons="SON")
    table = airport.fog.forecast(model)
    assert table.time.dt.tz is None and str(table.local_time.dt.tz) == "Asia/Seoul"
    assert (table.local_time.dt.tz_localize(None) - table.time == pd.Timedelta(hours=9)).all()
    in_london = airport.fog.forecast(model, timezone="Europe/London").local_time
    assert in_london.dt.hour.tolist() == table.time.dt.hour.tolist()

    errors = model.skill.summary()["hour rps"].unstack()
    np.testing.assert_allclose(table.skill, 1 - errors.model / errors.baseline)
    assert table.skill[0] > 0.2 and model.skill.useful_leads.startswith("From 48 h ahead")
