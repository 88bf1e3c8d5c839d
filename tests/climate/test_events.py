import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap import FogDefinition, FogmapError, FogmapWarning
from fogmap.climate import TypeRules, fog_types


def fog_from(hour):
    return dict.fromkeys(range(hour, hour + 3), 300)


def test_an_event_runs_from_its_first_low_hour_to_its_last(station):
    obs = station(visibility={22: 1500, 23: 200, 26: 900, 27: 1200, 28: 1200})
    (event,) = obs.fog.events(day_offset=3).itertuples()
    assert event.onset == pd.Timestamp("2020-03-20 22:00Z")
    assert event.end == pd.Timestamp("2020-03-21 04:00Z")
    assert (event.local_hour, event.duration_hours, event.fog_hours) == (1, 7, 2)
    assert (event.lowest_visibility, event.complete) == (200, True)


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({"visibility": {5: 100, 6: 100}}, 0),
        ({"visibility": dict.fromkeys(range(9), 1200)}, 0),
        ({"visibility": fog_from(5), "d2m": 270}, 0),
        ({"visibility": fog_from(5) | fog_from(10)}, 1),
        ({"visibility": fog_from(5) | fog_from(11)}, 2),
    ],
)
def test_what_makes_one_event(station, changes, count):
    events = station(**changes).fog.events()
    assert len(events) == count == fog_types(events).iloc[:, 1:].to_numpy().sum()


def test_gaps_and_the_ends_of_the_record_make_events_incomplete(station):
    first = station(visibility=fog_from(0) | fog_from(20) | {23: np.nan} | fog_from(45))
    second = station(visibility=fog_from(0) | fog_from(9)).assign_coords(station=["B"])
    events = xr.concat([first, second], "station").fog.events()
    assert events.station.tolist() == list("AAABB")
    assert events.complete.tolist() == [False, False, False, False, True]


NIGHT, COOLING = {"visibility": fog_from(26)}, {"t2m": {25: 281}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (NIGHT | COOLING | {"tp": {25: 0.001}}, "precipitation"),
        (NIGHT | {"tp": None, "present_weather": 3}, "precipitation"),
        (NIGHT | COOLING, "radiation"),
        (NIGHT | COOLING | {"cbh": None, "tcc": 0.25}, "radiation"),
        (NIGHT | COOLING | {"wind_speed": 2.5, "cbh": None}, "advection"),
        (NIGHT | COOLING | {"cbh": {21: 800, 25: 100}}, "cloud-base lowering"),
        ({"visibility": fog_from(31), "t2m": {30: 279.8}, "d2m": {30: 279}}, "morning evaporation"),
        ({"visibility": fog_from(36), "t2m": {35: 281}}, "unknown"),
        ({"visibility": fog_from(26) | {25: 2000}, "wind_speed": 5}, "unknown"),
    ],
)
def test_types(station, changes, expected):
    assert station(**changes).fog.events()["type"].tolist() == [expected]


@pytest.mark.parametrize(
    ("absent", "possible", "missing"),
    [
        ({"tp": None}, "precipitation", "precipitation"),
        ({"cbh": None}, "radiation", "cloud base"),
        ({"cbh": None, "wind_speed": {26: np.nan}}, "radiation", "wind, cloud base"),
    ],
)
def test_a_type_is_not_guessed(station, absent, possible, missing):
    (event,) = station(**NIGHT, **COOLING, **absent).fog.events().itertuples()
    assert (event.type, event.possible_type) == ("undetermined", possible)
    assert event.not_observed == missing


def test_limits_are_options(station):
    obs = station(**NIGHT, **COOLING)
    assert obs.fog.events(rules=TypeRules(wind_speed=0.5))["type"].tolist() == ["advection"]
    with pytest.raises(FogmapError, match="would miss fog"):
        obs.fog.events(definition=FogDefinition(visibility=2000), rules=TypeRules(1600))


def test_a_station_that_is_not_hourly_is_named(station):
    with pytest.warns(FogmapWarning, match="fog events: A"):
        assert station(visibility=100).isel(time=slice(None, None, 2)).fog.events().empty
