"""Values get the unit, sign and period that they really have, or are refused."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.ranges import check_sample
from fogmap.read.reanalysis import open_reanalysis, standardise


@pytest.fixture(params=["open_reanalysis", "plain xarray", "in memory", "chunked"])
def opened(request, save):
    """Takes a cube through one of the ways in."""

    def through(ds, **options):
        if request.param == "open_reanalysis":
            return open_reanalysis(save(a=ds), **options).load()
        if request.param == "plain xarray":
            ds = xr.open_dataset(save(a=ds) / "a.nc")
        if request.param == "chunked":
            return standardise(ds.chunk(time=50), **options).load()
        return standardise(ds, **options)

    return through


@pytest.mark.parametrize("accumulations", [None, "hourly"])
def test_rain_in_unstated_millimetres_is_refused_after_a_dry_start(weather, opened, accumulations):
    ds = weather(hours=24 * 60)
    ds.tp[: 24 * 55] = 0
    with pytest.raises(InputError, match="tp averages.*'units' attribute"):
        opened(ds.assign(tp=(ds.tp * 1000).drop_attrs()), accumulations=accumulations)


@pytest.mark.parametrize(
    ("name", "factor"), [("tp", 1000), ("ssrd", 1 / 3600), ("ssrd", 1e-6), ("sshf", 1 / 3600)]
)
@pytest.mark.parametrize("as_totals", [False, True])
def test_amounts_in_other_unstated_units_are_refused(
    weather, running, opened, name, factor, as_totals
):
    ds = running(weather()) if as_totals else weather()
    with pytest.raises(InputError, match=f"{name} averages.*'units' attribute"):
        opened(ds.assign({name: (ds[name] * factor).drop_attrs()}))


def test_rain_rescaled_under_fogmaps_own_attributes_is_refused(weather):
    ds = standardise(weather()).load()
    with pytest.raises(InputError, match="tp averages"):
        standardise(ds.assign(tp=ds.tp.copy(data=ds.tp.values * 1000)))


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("sp", 990, 1020), ("msl", 99, 102), ("lcc", 0, 100), ("tcc", 0, 8), ("skt", -20, -5)]
    + [("ishf", -4e5, 1e5), ("cbh", 0.1, 8), ("wd10", 0, 6.28), ("u10", -900, 900)],
)
def test_one_file_among_many_in_another_unit_is_named(weather, save, name, low, high):
    ds = weather("2020-02-01")[["t2m"]]
    ds[name] = (ds.t2m.dims, np.random.default_rng(0).uniform(low, high, ds.t2m.shape))
    folder = save(a=weather("2020-01-27")[["t2m"]], b=ds)
    with pytest.raises(InputError, match=rf"b\.nc: {name} averages"), pytest.warns(UserWarning):
        open_reanalysis(folder).load()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("tp", np.zeros(48)),
        ("tp", [0.001, 0.06, 0.08, 0.02]),  # a cloudburst
        ("ssrd", [0, 0, 30, 900]),  # dawn
        ("ssrd", np.outer(range(9), np.arange(24) == 11).ravel() * 100),  # the polar night ends
        ("ssrd", np.full(48, 12.5)),  # the polar night, as packing leaves it
        ("lcc", [-1e-5, 0.5, 1.00001]),
        ("cbh", np.full(48, 20_000)),
        ("sp", [33_000, 34_000]),
        ("t2m", [np.nan, np.nan]),
        ("t2m", [*range(270, 290), -999]),
    ],
)
def test_unusual_weather_is_no_false_alarm(name, values):
    check_sample(name, np.array(values, "float32"))


def test_a_typhoons_running_total_is_no_false_alarm(weather, running, opened, assert_same):
    truth = weather()[["tp"]]
    truth.tp.values[:] += 0.03
    assert_same(opened(running(truth)), truth)


@pytest.mark.parametrize("as_totals", [False, True])
def test_an_upward_heat_flux_is_negated_once(weather, running, opened, assert_same, as_totals):
    truth = weather()
    truth["ishf"] = (truth.sshf / 3600).assign_attrs(units="W m-2")
    stored = running(truth) if as_totals else truth.copy()
    for name in ("sshf", "ishf"):
        stored[name] = stored[name].copy(data=-stored[name].values).assign_attrs(positive="up")
    once = opened(stored)
    assert_same(once, truth)
    assert_same(standardise(once), truth)
    assert once.sshf.positive == "down"


@pytest.mark.parametrize(
    "names", [("avg_tprate", "avg_ishf", "avg_sdswrf"), ("mtpr", "msshf", "msdwswrf")]
)
@pytest.mark.parametrize("with_units", [True, False])
def test_mean_rates_become_the_hours_amounts(weather, opened, assert_same, names, with_units):
    truth = weather()
    rates = [
        (truth.tp * 1000 / 3600).assign_attrs(units="kg m**-2 s**-1"),
        (truth.sshf / 3600).assign_attrs(units="W m**-2"),
        (truth.ssrd / 3600).assign_attrs(units="W m**-2"),
    ]
    stored = truth[["t2m"]].assign(dict(zip(names, rates, strict=True)))
    assert_same(opened(stored if with_units else stored.drop_attrs()), truth)


def since_forecast_start(amounts, first_hour, cycle):
    hours = np.arange(amounts.sizes["time"]) + int(amounts.time.dt.hour[0])
    forecast = (hours - first_hour - 1) // cycle if cycle else np.zeros_like(hours)
    totals = pd.DataFrame(amounts.values.reshape(len(hours), -1)).groupby(forecast).cumsum()
    return amounts.copy(data=totals.values.reshape(amounts.shape)).to_dataset()


@pytest.mark.parametrize("accumulations", [None, "running", "hourly"])
@pytest.mark.parametrize(
    ("name", "first_hour", "cycle"),
    [("tp", 12, 24), ("tp", 6, 12), ("tp", 0, 12), ("tp", 0, 6), ("tp", 0, 3), ("tp", 0, None)]
    + [("ssrd", 6, 12), ("ssrd", 0, 6), ("sshf", 6, 12), ("sshf", 18, 24)],
)
def test_totals_since_a_forecasts_start_are_refused_whatever_the_option(
    weather, save, name, first_hour, cycle, accumulations
):
    ds = since_forecast_start(weather()[name], first_hour, cycle)
    for read, source in ((standardise, ds), (open_reanalysis, save(a=ds))):
        with pytest.raises(InputError, match=f"{name} holds totals since the start of a forecast"):
            read(source, accumulations=accumulations)


@pytest.mark.parametrize(("hours", "cycle"), [(24, None), (48, 24), (36, 12)])
def test_a_short_record_of_forecasts_is_not_taken_for_running_totals(weather, hours, cycle):
    ds = since_forecast_start(weather("2020-01-01 13:00", hours).tp, 12, cycle)
    with pytest.raises(InputError, match="since the start of a forecast"):
        standardise(ds, accumulations="running")


def test_one_cells_showers_that_all_end_at_one_hour_are_no_forecast(weather, opened):
    truth = weather()
    truth.tp[:, 0, 0] = 0
    for day, hour in product((1, 2, 3), range(11, 17)):
        truth.tp[:, 0, 0].loc[f"2020-02-0{day}T{hour}"] = (hour - 10) * 1e-4
    cell = {"latitude": truth.latitude[0], "longitude": truth.longitude[0]}
    np.testing.assert_allclose(opened(truth).tp.sel(cell), truth.tp.sel(cell))


def test_a_first_hour_as_wet_as_the_day_before_is_no_forecast(weather, running):
    truth = weather("2020-02-01 01:00", 48)[["tp"]] * 0
    for time, metres in (("01T10", 1e-4), ("01T15", 1e-4), ("02T01", 2.4e-4)):
        truth.tp.loc[f"2020-02-{time}"] = metres
    found = standardise(running(truth), accumulations="running")
    np.testing.assert_allclose(found.tp, truth.tp, atol=1e-9)


def test_hourly_amounts_are_not_differenced_on_request(weather, opened):
    with pytest.raises(InputError, match="do not restart at 00 UTC"):
        opened(weather(), accumulations="running")


def write_grib(path, versions, edition):
    eccodes = pytest.importorskip("eccodes")
    with path.open("wb") as stream:
        for version, hours, kelvin in versions:
            for hour in hours:
                message = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
                keys = {"setLocalDefinition": 1, "localDefinitionNumber": 1, "paramId": 167}
                keys |= {"experimentVersionNumber": version, "dataTime": hour * 100}
                for key, value in keys.items():
                    eccodes.codes_set(message, key, value)
                cells = eccodes.codes_get_size(message, "values")
                eccodes.codes_set_values(message, np.full(cells, kelvin))
                eccodes.codes_write(message, stream)
                eccodes.codes_release(message)


@pytest.mark.filterwarnings("ignore:Files overlap")
@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize("one_file", [True, False])
def test_final_grib_wins_over_preliminary(tmp_path, edition, one_file):
    preliminary, final = ("0005", range(4), 270.0), ("0001", range(2), 280.0)
    files = [[preliminary, final]] if one_file else [[preliminary], [final]]
    for number, versions in enumerate(files):
        write_grib(tmp_path / f"{number}.grib", versions, edition)
    assert open_reanalysis(tmp_path).t2m[:, 0, 0].values.tolist() == [280, 280, 270, 270]


@pytest.mark.filterwarnings("ignore:Files overlap")
def test_final_hours_win_hour_by_hour(weather, save):
    def download(versions):
        ds = weather(hours=len(versions))[["t2m"]]
        ds.t2m.values[:] = np.where(np.array(versions) == 1, 280, 270)[:, None, None]
        return ds.assign_coords(expver=("time", [f"{version:04}" for version in versions]))

    older, newer = download([1, 5]), download([1, 1, 5, 5, 5, 5])
    joined = standardise(xr.concat([older, newer], "time"))
    for ds in (open_reanalysis(save(a=older, b=newer)), joined):
        assert ds.t2m[:3, 0, 0].values.tolist() == [280, 280, 270]


@pytest.mark.parametrize("name", ["tp", "ssrd", "sshf"])
def test_no_stretch_of_real_weather_is_taken_for_a_forecasts_totals(data, running, name):
    amounts = open_reanalysis(data / "grids/london")[[name]].load().drop_attrs()
    for start in range(1, 2100, 48):
        for hours in (30, 96):
            stretch = amounts.isel(time=slice(start, start + hours), latitude=[3], longitude=[3])
            standardise(stretch, accumulations="hourly")
            standardise(running(stretch), accumulations="running")
