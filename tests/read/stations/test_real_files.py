"""Agencies' own files, against answers that were worked out without fogmap."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import FogmapError, FogmapWarning
from fogmap.read.stations import read_reports, read_stations
from fogmap.read.stations.locations import read_locations

ZONES = {"17060.*": "Europe/Istanbul", "29866.*": "UTC+7", "en_climate_*": -8}


def test_every_sample_gives_its_expected_values(data):
    expected = pd.read_csv(data / "stations/expected.csv").dropna()
    assert len(expected) > 30
    for row in expected.itertuples():
        reports = read_reports(data / "stations" / row.file, ZONES)
        spot = reports[reports.time == row.spot_utc].iloc[0]
        assert (
            reports.station.nunique(),
            len(reports),
            reports.time.min(),
            reports.time.max(),
            (reports.visibility < 1000).sum(),
            reports.duplicated(["station", "time"]).sum(),
            round(spot.visibility),
            round(float(spot.t2m) - 273.15, 1),
        ) == (
            row.stations,
            row.rows,
            pd.Timestamp(row.first_utc),
            pd.Timestamp(row.last_utc),
            row.below_1km,
            row.repeated_times,
            row.spot_visibility_m,
            row.spot_temperature_c,
        ), row.file


def test_the_korean_station_list(data):
    listed = read_locations(data / "stations/kma-stations")
    assert (len(listed), listed.station.nunique()) == (232, 145)


def test_gwangju_loses_march_2019_and_nothing_else(data):
    path = data / "stations/kma-api/kma_2019_gwangju.csv.gz"
    with pytest.warns(FogmapWarning, match="156: .* visibility at or among false zeros"):
        obs = read_stations(path, data / "stations/kma-stations")
    with pytest.warns(FogmapWarning, match="5 repeated reports"):
        unchecked = read_stations(path, checks=False)
    lost = unchecked.visibility.notnull() & obs.visibility.isnull()
    assert obs.visibility.sel(time=slice("2019-03-01", "2019-03-31 14:00")).count() == 0
    assert lost.sum() == lost.sel(time=slice("2019-02-28", "2019-04-01")).sum()
    assert (obs.day_offset, obs.name.item()) == (9, "광주")
    assert obs.latitude.item() == pytest.approx(35.17, abs=0.01)


def test_half_hourly_metar_gives_the_report_on_the_hour(data):
    reports = read_reports(data / "stations/lest/LEST.zip")
    classes = pd.cut(reports.visibility, [-1, 500, 1000, 5000, np.inf]).value_counts(sort=False)
    assert classes.tolist() == [2423, 1627, 16787, 123019]
    hourly = read_stations(reports).visibility.squeeze().to_series().dropna().tz_localize("UTC")
    on_the_hour = reports[reports.time.dt.minute == 0].groupby("time").visibility.last().dropna()
    assert (hourly[on_the_hour.index] == on_the_hour).all()
    assert len(hourly) - len(on_the_hour) < 0.001 * len(hourly)  # sent a minute or two late


def test_istanbul_weather_is_that_at_the_time_of_observation(data):
    weather = read_reports(data / "stations/rp5/17060*", ZONES).present_weather
    assert weather.value_counts().to_dict() == {0: 2690, 1: 9, 2: 220, 4: 2, 6: 3}


def test_reports_give_the_same_stations_as_their_files(data):
    files = [data / "stations" / name for name in ("isd-csv", "iem", "kma-portal", "rp5", "eccc")]
    with pytest.warns(FogmapWarning, match="No position for station 131, 17060, 29866, JFK"):
        direct = read_stations(files, timezone=ZONES)
        xr.testing.assert_identical(read_stations(read_reports(files, ZONES)), direct)


def test_a_dutch_station(data):
    folder = data / "netherlands"
    obs = read_stations(folder / "stations/uurgeg_240_*", folder / "stations.csv")
    assert obs.visibility.shape == (1, 87672)
    assert (obs.name.item(), obs.elevation.item(), obs.day_offset) == ("Schiphol", -3.3, 0)
    assert obs.set_aside == ""
    assert obs.visibility.where(obs.present_weather == 1).quantile(0.95) < 1000


def test_a_short_range_is_told_from_tens_of_metres(data):
    obs = read_stations(next((data / "netherlands/stations").glob("*240*")))
    by_a_road = obs.assign(visibility=obs.visibility.clip(max=2000))
    np.testing.assert_array_equal(by_a_road.fog.fog_days().fog_days, obs.fog.fog_days().fog_days)
    in_tens = obs.assign(visibility=obs.visibility.clip(max=20_000) / 10)
    with pytest.raises(FogmapError, match="not in metres"):
        in_tens.fog.fog_days()
