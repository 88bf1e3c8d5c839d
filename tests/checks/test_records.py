"""A station's visibility and humidity against its own record, its weather and its neighbours."""

import numpy as np
import pytest
import xarray as xr

import fogmap
from fogmap import FogmapError, FogmapWarning

SPRING = slice("2020-03-01", "2020-05-31")


def changed(obs, name, change, station="S05", time=slice(None)):
    obs = obs.copy(deep=True)
    where = {"station": station, "time": time}
    obs[name].loc[where] = change(obs[name].loc[where])
    return obs


def as_read(obs):
    """The same stations, by way of a table."""
    reports = obs[["visibility", "t2m", "relative_humidity"]].to_dataframe().reset_index()
    return fogmap.read_stations(reports, timezone="UTC").assign_attrs(day_offset=obs.day_offset)


@pytest.mark.parametrize("route", [as_read, xr.Dataset.copy])
@pytest.mark.parametrize("factor", [1e-3, 1 / 1609.344, 0.01, 0.1, 1 / 0.3048, 10, 1000])
def test_a_season_in_another_unit_is_missing_and_the_rest_is_kept(obs, route, factor):
    faulty = changed(obs, "visibility", lambda metres: metres * factor, time=SPRING)
    with pytest.warns(FogmapWarning, match="S05: .* in another unit"):
        counts = route(faulty).fog.fog_days().fog_days
    expected = obs.fog.fog_days().fog_days
    expected.loc[{"station": "S05", "season": "MAM"}] = np.nan
    np.testing.assert_allclose(counts, expected, rtol=0.03)


@pytest.mark.parametrize("factor", [1 / 0.3048, 3.28])
def test_feet_show_by_their_round_metres_on_a_short_scale(obs, factor):
    rounded = changed(obs, "visibility", lambda metres: (metres.clip(max=10_000) // 100) * 100)
    in_feet = changed(rounded, "visibility", lambda metres: (metres * factor).round(), time=SPRING)
    with pytest.warns(FogmapWarning, match="S05: .* in another unit"):
        counts = in_feet.fog.fog_days().fog_days.sel(station="S05", year=2020)
    assert counts.isnull().values.tolist() == [False, True, False, False]


def test_reports_in_kilometres_among_those_in_metres_make_no_fog(obs):
    every_sixth = (obs.station == "S05") & (obs.time.dt.hour % 6 == 0)
    merged = obs.assign(visibility=obs.visibility.where(~every_sixth, obs.visibility / 1000))
    with pytest.warns(FogmapWarning, match="S05: .* in another unit"):
        counts = merged.fog.fog_days().fog_days
    assert not (counts > obs.fog.fog_days().fog_days + 1).any()


def test_one_dutch_station_in_kilometres_leaves_the_map_as_it_is_without_it(dutch, dutch_model):
    autumn = dutch.cube.sel(time=slice("2020-08-29", "2020-12-02"))
    faulty = changed(dutch.obs, "visibility", lambda metres: metres / 1000, station="260")
    with pytest.warns(FogmapWarning, match="260: .* in another unit"):
        found = autumn.fog.fog_days(dutch_model, at=dutch.obs, stations=faulty)
    others = dutch.obs.drop_sel(station="260")
    expected = autumn.fog.fog_days(dutch_model, at=dutch.obs, stations=others)
    np.testing.assert_allclose(found.fog_days, expected.fog_days, rtol=1e-5)


def test_training_names_what_it_set_aside(cube, obs, quick):
    autumn = cube.sel(time=slice("2020-08-29", None))
    faulty = changed(obs, "visibility", lambda metres: metres / 1000)
    with pytest.warns(FogmapWarning):
        model = autumn.fog.fit(faulty, classifier=quick)
    assert "S05" not in set(model.stations.station)
    assert "S05" in model.notes[0] and "visibility_units" in model.notes[0]


def test_every_station_in_another_unit_is_refused(obs):
    with pytest.raises(FogmapError, match="not in metres"):
        obs.assign(visibility=(obs.visibility / 100).drop_attrs()).fog.fog_days()


@pytest.mark.parametrize("route", [as_read, xr.Dataset.copy])
@pytest.mark.parametrize("metres", [9999, 20_000, (9999, 10_000)])
def test_half_a_year_of_frozen_visibility_is_missing(obs, route, metres):
    since = slice("2020-06-01", None)
    frozen = changed(obs, "visibility", lambda was: np.resize(metres, was.size), time=since)
    with pytest.warns(FogmapWarning, match="S05: .* frozen"):
        counts = route(frozen).fog.fog_days().fog_days.sel(station="S05", year=2020)
    assert counts.isnull().values.tolist() == [False, False, True, True]


@pytest.mark.parametrize("route", [as_read, xr.Dataset.copy])
@pytest.mark.parametrize(
    "fault",
    [
        lambda wet: wet.clip(max=87),
        lambda wet: 0.87 * wet,
        lambda wet: 50 + wet / 100,
        lambda wet: (0.87 * wet).where(np.arange(wet.size) % 200 > 0, 99),
    ],
    ids=["capped", "scaled", "dead", "with spikes"],
)
def test_a_hygrometer_that_reads_low_screens_nothing(obs, route, fault):
    faulty = changed(obs.drop_vars("d2m"), "relative_humidity", fault)
    with pytest.warns(FogmapWarning, match="S05: .* hygrometer"):
        counts = route(faulty).fog.fog_days().fog_days
    np.testing.assert_array_equal(counts, obs.fog.fog_days().fog_days)


@pytest.mark.filterwarnings("error::fogmap.FogmapWarning")
def test_a_desert_stays_dry_and_its_dust_is_no_fog(obs):
    desert = changed(obs.drop_vars("d2m"), "relative_humidity", lambda wet: 0.6 * wet)
    humidity = desert.relative_humidity.sel(station="S05")
    dusty = humidity < humidity.quantile(0.01).item()
    desert = changed(desert, "visibility", lambda _: np.where(dusty, 400, 10_000))
    assert desert.fog.fog_days().fog_days.sel(station="S05").values.tolist() == [[0, 0, 0, 0]]


@pytest.mark.filterwarnings("error::fogmap.FogmapWarning")
@pytest.mark.parametrize("dropped", [[], ["d2m", "relative_humidity"]])
def test_a_summit_may_be_in_cloud_for_a_fortnight(obs, dropped):
    fortnight = slice("2020-03-01", "2020-03-14")
    summit = changed(obs, "visibility", lambda metres: 20 + metres % 80, time=fortnight)
    summit = changed(summit, "relative_humidity", lambda _: 100, time=fortnight)
    counts = summit.drop_vars(dropped).fog.fog_days(by="month").fog_days
    assert counts.sel(station="S05", year=2020, month=3) >= 14


@pytest.mark.filterwarnings("error::fogmap.FogmapWarning")
def test_vlielands_two_days_of_fog_need_no_hygrometer_as_witness(data):
    obs = fogmap.read_stations(data / "netherlands/stations", data / "netherlands/stations.csv")
    assert obs[["visibility", "t2m"]].sel(station=["242"]).fog.fog_days().fog_days.count() > 15


def test_a_check_is_overruled_by_its_name(obs):
    frozen = changed(obs, "visibility", lambda _: 20_000, time=slice("2020-06-01", None))
    with fogmap.skip_checks("frozen_visibility"):
        read = as_read(frozen)
    assert read.fog.fog_days().fog_days.sel(station="S05", season="SON").item() == 0
    with (
        pytest.raises(FogmapError, match="no check frozen.* frozen_visibility"),
        fogmap.skip_checks("frozen"),
    ):
        pass


@pytest.mark.parametrize(
    "files",
    ["netherlands/stations", *(f"stations/{n}" for n in ("kma-api", "lest", "isd-csv", "iem"))],
)
def test_real_records_lose_no_period(data, files):
    obs = fogmap.read_stations(data / files)
    assert "(check '" not in obs.set_aside
