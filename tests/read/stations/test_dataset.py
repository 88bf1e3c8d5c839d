"""The hourly rule, the checks and the positions, on simulated reports."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import FogmapWarning, InputError
from fogmap.read.stations import read_stations

START = pd.Timestamp("2020-01-01", tz="UTC")


def chosen_minutes(minutes, **more):
    """The minute of the hour of the report that stands for each hour."""
    minutes = np.array(minutes)
    time = START + pd.to_timedelta(minutes, "min")
    reports = pd.DataFrame({"time": time, "visibility": 1000 + minutes % 60, **more})
    return (read_stations(reports).visibility[0].fillna(999) - 1000).values.tolist()


def every_hour(*minutes, hours=range(6)):
    return [60 * hour + minute for hour in hours for minute in minutes]


@pytest.mark.parametrize(
    ("schedule", "chosen"),
    [((0, 30), 0), ((20, 50), 50), ((51,), 51), ((3,), 3), ((3, 53), 53), ((10, 40), 40)],
)
def test_the_last_routine_report_stands_for_the_hour(schedule, chosen):
    assert set(chosen_minutes(every_hour(*schedule))[1:-1]) == {chosen}


def test_specials_neither_replace_a_routine_report_nor_fill_a_gap():
    routine = every_hour(51, hours=(0, 1, 3, 4))
    assert chosen_minutes([*routine, 58, 60, 135, 178]) == [51, 51, -1, 51, 51]


def test_a_report_just_off_its_minute_counts_unless_it_is_marked_special():
    minutes = [0, 60, 119, 180]
    assert chosen_minutes(minutes) == [0, 0, 59, 0]
    assert chosen_minutes(minutes, special=[False, False, True, False]) == [0, 0, -1, 0]


def test_a_logger_without_a_schedule_is_still_hourly():
    assert chosen_minutes([60 * hour + 10 + 2 * hour for hour in range(12)]) == [*range(10, 34, 2)]


def weather(hours=1000, station="A"):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "station": station,
            "time": pd.date_range(START, periods=hours, freq="h"),
            "visibility": random.uniform(2000, 20000, hours),
            "t2m": random.uniform(280, 290, hours),
            "relative_humidity": random.uniform(50, 75, hours),
        }
    )


def test_the_dataset_survives_netcdf(tmp_path):
    reports = weather(5).drop(index=2).assign(t2m=293.15, relative_humidity=50, present_weather=3)
    obs = read_stations(reports)
    assert obs.visibility.isnull().values.tolist() == [[False, False, True, False, False]]
    assert obs.d2m[0, 0] == pytest.approx(282.4, abs=0.1)
    assert {variable.dtype for variable in obs.values()} == {np.dtype("float32")}
    obs.to_netcdf(tmp_path / "obs.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "obs.nc"), obs)


def test_period():
    assert read_stations(weather(), period=("2020-01-02", "2020-01-03")).sizes["time"] == 48


@pytest.mark.parametrize(
    ("rows", "value", "reason"),
    [
        (range(5, 7), -999, "2 visibility impossible"),
        (range(100, 160), 300, "60 visibility from a stuck sensor"),
        (range(100, 300), 4321, "200 visibility from a stuck sensor"),
        (range(100, 400, 10), 0, "30 visibility at or among false zeros"),
    ],
)
def test_false_visibility_is_set_aside_and_accounted_for(rows, value, reason):
    reports = weather()
    reports.loc[rows, "visibility"] = value
    with pytest.warns(FogmapWarning, match=reason):
        obs = read_stations(reports)
    assert obs.set_aside == f"A: {reason}"
    assert np.flatnonzero(obs.visibility[0].isnull()).tolist() == list(rows)
    assert read_stations(reports, checks=False).visibility.notnull().all()


def test_real_extremes_stay():
    reports = weather()
    reports.loc[100:170, ["visibility", "relative_humidity"]] = 0, 100  # days in cloud
    reports.loc[200, "visibility"] = 400  # dust
    reports.loc[300:800, "visibility"] = 20000  # the top of the scale
    obs = read_stations(reports)
    assert obs.set_aside == "" and obs.visibility.notnull().all()


def test_repeats_and_a_stuck_thermometer():
    reports = weather()
    reports.loc[10:69, "t2m"] = 281
    obs = read_stations(pd.concat([reports, reports[:3]]))
    assert obs.set_aside == "A: 3 repeated reports; 60 t2m from a stuck sensor"


def test_locations_from_a_table_in_the_folder_of_reports(write, tmp_path):
    pd.concat([weather(3, "06240"), weather(3, "B")]).to_csv(tmp_path / "reports.csv")
    listed = write("Stations\nID;Name;Lat;Lon;Height (ft)\n6240;Bay;49,195;236,816;100\n")
    with pytest.warns(FogmapWarning, match="No position for station B"):
        obs = read_stations(tmp_path, listed)
    assert obs.name.values.tolist() == ["Bay", "B"]
    place = [obs[name][0] for name in ("longitude", "latitude", "elevation")]
    assert place == pytest.approx([-123.184, 49.195, 30.48])
    assert obs.day_offset == -8


def test_locations_from_a_projected_vector_file(tmp_path):
    points = geopandas.GeoDataFrame(
        {"station": ["A"]}, geometry=geopandas.points_from_xy([127], [37]), crs=4326
    )
    points.to_crs(5179).to_file(tmp_path / "stations.gpkg")
    obs = read_stations(weather(3), tmp_path / "stations.gpkg")
    assert (obs.longitude.item(), obs.latitude.item()) == pytest.approx((127, 37))
    assert obs.elevation.isnull().all() and obs.day_offset == 8


def test_a_station_that_moved_is_where_it_stood_for_these_reports():
    listed = pd.DataFrame({"station": "A", "longitude": [1, 2, 3], "latitude": 50})
    with pytest.raises(InputError, match="several positions for station A"):
        read_stations(weather(3), listed)
    listed["start"] = ["2022-01-01", "2010-01-01", "1990-01-01"]
    assert read_stations(weather(3), listed).longitude.item() == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("list.csv", "station,lon,lat\nA,37.5,127\n", "list.csv: line 2.*swapped"),
        ("list.csv", "station,x,y\nA,1,2\n", "list.csv.*needs columns"),
        ("list.gpkg", "not a map", "Cannot read .*list.gpkg"),
    ],
)
def test_bad_locations(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_stations(weather(3), write(text, name))
