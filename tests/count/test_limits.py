"""Several limits of visibility, and each hour of the clock, from one model."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from scipy.special import expit, logit

import fogmap
from fogmap import FogmapError
from fogmap.correct.ladder import rungs_around
from fogmap.maps.selection import as_selected
from fogmap.train.limits import _shares
from tests.helpers import make_obs

LIMITS = [400, 550, 1000, 3000]


@pytest.fixture(scope="module")
def days(cube, model, dem, obs):
    return cube.fog.fog_days(model, dem, obs, visibility=LIMITS).compute()


@pytest.fixture(scope="module")
def each_hour(cube, model, dem, obs):
    return cube.fog.fog_hours(model, dem, obs, "month", "each", visibility=LIMITS).compute()


def test_the_models_own_limit_is_its_usual_count(cube, model, dem, obs, days):
    usual = cube.fog.fog_days(model, dem, obs).compute()
    for name in usual:
        np.testing.assert_array_equal(days.sel(visibility=1000)[name], usual[name])
    assert "visibility" not in usual.coords and days.fog_days.dims[0] == "visibility"


def test_one_limit_is_a_slice_of_several_and_says_what_it_is(cube, model, dem, obs, days):
    one = cube.fog.fog_days(model, dem, obs, visibility=550).compute()
    xr.testing.assert_equal(one, days.sel(visibility=550))
    assert one.fog_visibility == 550 and "under 550 m" in one.fog_definition
    assert "400, 550, 1000 or 3000 m" in days.fog_definition and "fog_visibility" not in days.attrs


@pytest.mark.parametrize("count", [fogmap.fog_days, fogmap.fog_hours])
@pytest.mark.parametrize("blended", [False, True])
def test_limits_never_cross(count, blended, cube, model, dem, obs):
    limits = [350, 549, 550, 551, 999, 1000, 1001, 1100, 4999, 5000]
    # Stations that saw no fog pull the model's own count down as far as it can go.
    clear = obs.assign(visibility=obs.visibility.where(obs.time.dt.month > 5, 9000))
    with fogmap.skip_checks("stuck_sensors", "frozen_visibility"):
        maps = count(
            cube, model, dem[::3, ::3], visibility=limits, stations=clear if blended else None
        )
    counts = maps[count.__name__].compute()
    assert counts.diff("visibility").min() >= 0
    assert maps[f"{count.__name__}_upper"].diff("visibility").min() >= -1e-4
    at_own_limit = counts.sel(visibility=[999, 1000, 1001]).sum(set(counts.dims) - {"visibility"})
    np.testing.assert_allclose(at_own_limit, at_own_limit[1], rtol=0.005)  # No step there.
    assert counts.sel(visibility=350).sum() < 0.8 * counts.sel(visibility=1000).sum()


def test_the_totals_under_each_limit_are_those_of_the_stations(obs, days, each_hour):
    seen_days = obs.fog.fog_days(visibility=LIMITS).fog_days
    seen_hours = obs.fog.fog_hours(by="month", hours="each", visibility=LIMITS).fog_hours
    for predicted, seen in ((days.fog_days, seen_days), (each_hour.fog_hours, seen_hours)):
        others = set(seen.dims) - {"visibility"}
        np.testing.assert_allclose(predicted.sum(others), seen.sum(others), rtol=0.2)


def test_each_hour_adds_up_to_any_window(cube, model, dem, obs, each_hour):
    rush = cube.fog.fog_hours(model, dem, obs, "month", range(6, 10), visibility=LIMITS)
    added = each_hour.fog_hours.sel(hour=slice(6, 9)).sum("hour", skipna=False)
    np.testing.assert_allclose(added, rush.fog_hours, rtol=0.02, atol=0.02)
    assert each_hour.fog_hours.dims == ("visibility", "hour", "year", "month", "station")


def test_fog_hours_have_intervals_that_hold_and_survive_a_mean(cube, model, dem, obs):
    hours = cube.fog.fog_hours(model, dem, obs, visibility=[550, 1000]).compute()
    seen = obs.fog.fog_hours(visibility=[550, 1000]).fog_hours
    inside = (seen >= hours.fog_hours_lower) & (seen <= hours.fog_hours_upper)
    assert 0.7 < inside.mean() < 1
    mean = hours.sel(visibility=550).fog.climatology()  # Of one year, so the same.
    np.testing.assert_allclose(mean.fog_hours_upper, hours.fog_hours_upper[0, 0], rtol=1e-5)


def test_no_hour_of_the_clock_can_have_more_fog_than_days(each_hour):
    assert each_hour.fog_hours_upper.sel(month=2).max() <= 29
    assert each_hour.fog.climatology().fog_hours_upper.sel(month=2).max() <= 29


def test_a_sum_over_hours_loses_its_bounds_and_says_so(each_hour):
    morning = each_hour.sel(visibility=550, hour=slice(6, 9)).sum("hour", keep_attrs=True)
    assert "fog_hours_upper" not in morning.fog.climatology()
    assert "chosen hours combined" in morning.fog.plot().get_suptitle()


def test_observed_hours_by_limit_and_clock():
    visibility = np.full(24 * 31, 9000.0)
    visibility[5::24], visibility[6 : 24 * 10 : 24] = 150, 700  # In UTC, an hour before the clock.
    with fogmap.skip_checks("stuck_sensors", "frozen_visibility", "visibility_units"):
        seen = make_obs(visibility=visibility).fog.fog_hours(
            by="month", hours="each", visibility=[200, 1000]
        )
    january = seen.fog_hours.sel(year=2020, month=1).squeeze("station")
    assert january.sel(hour=[5, 6, 7]).values.tolist() == [[0, 31, 0], [0, 31, 10]]
    assert january.sum() == 72


def test_the_ladder_recovers_known_shares():
    random = np.random.default_rng(0)
    chance = expit(random.normal(-2, 2, (200_000, 1)))
    is_fog = random.random(chance.shape) < chance
    # Log-logistic visibility on either side of 1000 m is the ladder's own model.
    noise = random.logistic(size=chance.shape)
    in_fog = 1000 * expit(noise - 0.5 * logit(chance))
    visibility = np.where(is_fog, in_fog, 1000 * (1 + np.exp(noise - 0.8 * logit(chance))))
    shares = _shares([logit(chance)], lambda limit: (visibility < limit).astype(float), 1000.0)
    assert shares.slopes_below == pytest.approx([0.5], abs=0.03)
    assert shares.slopes_above == pytest.approx([0.8], abs=0.03)
    rungs = rungs_around(1000.0)
    intercepts = dict(zip(rungs, shares.intercepts, strict=True))
    assert intercepts[200] == pytest.approx(logit(0.2), abs=0.05)
    assert intercepts[3000] == pytest.approx(np.log(2), abs=0.05)


@pytest.mark.parametrize("cap", [2000, 3500])
def test_sensors_that_stop_short_count_fog_and_nothing_beyond_their_range(cap, obs):
    capped = obs.assign(visibility=obs.visibility.clip(max=cap))
    with pytest.warns(UserWarning, match="No reading reaches 4000 m"):
        seen = capped.fog.fog_days(visibility=[1000, 4000]).fog_days
    np.testing.assert_array_equal(seen[0], obs.fog.fog_days().fog_days)
    assert seen[1].isnull().all()


def test_a_model_of_such_sensors_refuses_limits_beyond_them(cube, obs, dem, quick):
    capped = obs.assign(visibility=obs.visibility.clip(max=2000))
    model = cube.fog.fit(capped, dem=dem, classifier=quick, seasons="SON")
    cube.fog.fog_days(model, dem, visibility=2000)
    with pytest.raises(FogmapError, match="0 hours under 2200 m"):
        cube.fog.fog_days(model, dem, visibility=2200)


def test_a_selection_of_limits_says_which_it_holds(days):
    assert "under 550 or 1000 m" in as_selected(days.sel(visibility=[550, 1000])).fog_definition
    assert "not recorded" in days.sel(visibility=550, drop=True).fog.plot().get_suptitle()


def test_a_limit_that_was_seldom_seen_is_refused(cube, model, dem):
    seen = tuple(12 if rung <= 200 else 500 for rung in model.ladder.rungs)
    model = replace(model, ladder=replace(model.ladder, hours_seen=seen))
    with pytest.raises(FogmapError, match="12 hours under 200 m"):
        cube.fog.fog_hours(model, dem, visibility=[200, 1000])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"visibility": 50}, "from 100 to 5000"),
        ({"visibility": [0.2, 1]}, "in metres"),
        ({"visibility": []}, "in metres"),
        ({"visibility": "550"}, "in metres"),
        ({"visibility": np.nan}, "in metres"),
        ({"visibility": 550, "correction": "threshold"}, "only the model's own fog"),
        ({"visibility": [550, 1000], "members": True}, "one limit"),
    ],
)
def test_bad_limits_are_refused(options, message, cube, model, dem):
    with pytest.raises(FogmapError, match=message):
        cube.fog.fog_days(model, dem, **options)


def test_limits_are_lazy_and_batch_maps_have_them(cube, model, dem, no_computing, tmp_path):
    small = dem[:6, -6:]
    options = {"visibility": [1000, 550], "hours": "each"}
    lazy = cube.fog.fog_hours(model, small, **options)
    with no_computing():
        lazy.fog.climatology()
    written = fogmap.map_to(cube, tmp_path / "fog.zarr", model, small, **options).maps
    np.testing.assert_array_equal(written.fog_hours, lazy.fog_hours)
    with pytest.raises(FogmapError, match="options have changed"):
        fogmap.map_to(cube, tmp_path / "fog.zarr", model, small, **options | {"visibility": 550})


def test_at_held_out_dutch_stations_hours_and_their_peak_are_right(dutch):
    held_out = np.arange(dutch.obs.sizes["station"]) % 3 == 0
    model = dutch.cube.fog.fit(dutch.obs.isel(station=~held_out), dem=dutch.dem)
    unseen, options = dutch.obs.isel(station=held_out), {"visibility": [200, 550, 1000]}
    seen = unseen.fog.fog_hours(hours="each", **options).fog_hours
    predicted = dutch.cube.fog.fog_hours(model, dutch.dem, unseen, hours="each", **options)
    both = xr.Dataset({"seen": seen, "predicted": predicted.fog_hours.reset_coords(drop=True)})
    cycle = both.where((both.seen + both.predicted).notnull()).sum(["year", "season", "station"])
    np.testing.assert_allclose(cycle.predicted.sum("hour"), cycle.seen.sum("hour"), rtol=0.25)
    assert abs(cycle.predicted.idxmax("hour") - cycle.seen.idxmax("hour")).max() <= 1
