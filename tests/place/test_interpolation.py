"""Maps from counts and the surface alone."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fogmap
from fogmap.geo.points import as_places
from fogmap.maps.climatology import annual
from fogmap.place.networks import network_factors
from fogmap.place.tally import Tally
from fogmap.read.counts import as_counts
from tests.helpers import make_dem, make_points
from tests.plot.looking import drawn


@pytest.fixture(scope="module")
def quick_maps(world, surface):
    return world.counts.fog.interpolate(surface).compute()


def a_year(maps):
    return maps.fog_days.mean("year").sum("season", skipna=False)


def counts_at(points, days_a_year, years=range(2011, 2021)):
    """Drawn by chance, with the same fog in every month."""
    rate = np.broadcast_to(days_a_year, points.sizes["station"])[:, None, None] / 365
    days = np.random.default_rng(0).binomial(28, rate * 30.4 / 28, (len(rate), len(years), 12))
    coords = {"year": list(years), "month": range(1, 13)}
    return points.assign_coords(coords).assign(fog_days=(("station", *coords), days.astype("f4")))


@pytest.fixture(scope="module")
def plain():
    """Level ground with one summit in the north-east, and a dozen stations far from it."""
    dem = make_dem(np.full((100, 100), 100.0), west=10.0, south=0.0)
    km = 111 * np.hypot(dem.x - 11.6, dem.y - 1.6)
    east, north = np.meshgrid([10.2, 10.5, 10.8, 11.1], [0.2, 0.5, 0.8])
    return dem + 1100 * np.exp(-((km / 7) ** 2)), make_points(east.ravel(), north.ravel(), 100.0)


def test_the_maps_recover_the_true_fog(quick_maps, truth):
    mapped = quick_maps.isel(x=slice(None, None, 2), y=slice(None, None, 2))
    assert xr.corr(a_year(mapped), a_year(truth.to_dataset())) > 0.85
    assert float(mapped.fog_days.mean()) == pytest.approx(float(truth.mean()), rel=0.08)
    of_each_period = (each.mean(["x", "y"]) for each in (mapped.fog_days, truth))
    assert xr.corr(*of_each_period) > 0.98
    inside = (truth >= mapped.fog_days_lower) & (truth <= mapped.fog_days_upper)
    assert 0.72 < inside.where(truth.notnull()).mean() < 0.95


def test_they_are_laid_out_and_written_like_those_of_a_model(world, quick_maps, maps, tmp_path):
    assert list(quick_maps.data_vars) == list(maps.data_vars)
    assert set(quick_maps.coords) == {*maps.coords, "sea"}  # Only its surface has land cover.
    assert quick_maps.fog_days.dims == maps.fog_days.dims
    mean = annual(quick_maps)
    assert (mean.fog_days_upper > mean.fog_days).sum() == mean.fog_days.count()
    quick_maps.fog.to_zarr(tmp_path / "fog.zarr")
    quick_maps.fog.to_geotiff(tmp_path / "fog.tif")
    xr.testing.assert_allclose(
        fogmap.open_maps(tmp_path / "fog.zarr").fog_days, quick_maps.fog_days
    )
    figure = quick_maps.fog.plot(world.counts)
    assert "simulated" in figure.get_suptitle()
    (dots,) = drawn(figure.axes[0], "stations")
    assert len(dots.get_offsets()) == world.counts.sizes["station"]


def test_a_point_on_a_cell_gets_that_cells_fog_and_one_off_the_surface_none(
    world, surface, quick_maps
):
    cell = world.dem[20, 30]
    points = pd.DataFrame({"longitude": [cell.x.item(), 100.0], "latitude": cell.y.item()})
    found = world.counts.fog.interpolate(surface, at=points).fog_days
    np.testing.assert_allclose(found[..., 0], quick_maps.fog_days[..., 20, 30], rtol=1e-5)
    assert found[..., 1].isnull().all()


def test_months_add_up_to_about_their_season_and_an_uncounted_one_is_missing(
    world, surface, quick_maps
):
    counts = world.counts.where((world.counts.year != 2020) | (world.counts.month != 4))
    months = counts.fog.interpolate(surface, by="month").fog_days.sel(year=2020).compute()
    assert months.sel(month=4).isnull().all()
    autumn = quick_maps.fog_days.sel(year=2020, season="SON")
    assert abs(months.sel(month=[9, 10, 11]).sum("month") - autumn).mean() < 0.06 * autumn.mean()


def test_hourly_stations_serve_as_counts(world):
    from_reports = world.stations.fog.interpolate(world.dem)
    by_month = world.stations.fog.fog_days(by="month")
    xr.testing.assert_allclose(from_reports, by_month.fog.interpolate(world.dem))
    assert from_reports.day_offset == 8


def test_lowland_stations_give_a_foggy_summit_with_a_wide_interval(plain):
    dem, stations = plain
    mean = annual(counts_at(stations, 40).fog.interpolate(dem)).compute()
    summit, among, far = (
        mean.sel(x=x, y=y, method="nearest") for x, y in ((11.6, 1.6), (10.5, 0.5), (10.2, 1.9))
    )
    assert summit.fog_days > 130 and among.fog_days == pytest.approx(40, abs=4)
    assert summit.applicable == 0 and among.applicable == far.applicable == 1
    assert summit.place_uncertainty > far.place_uncertainty > among.place_uncertainty
    width = [each.fog_days_upper - each.fog_days_lower for each in (summit, far, among)]
    assert width[0] > 2 * width[1] and width[1] > width[2]


def test_a_desert_keeps_its_summit_nearly_clear(plain):
    dem, stations = plain
    assert a_year(counts_at(stations, 0.3).fog.interpolate(dem)).max() < 15


def test_a_city_is_drier_until_its_stations_say_otherwise(plain):
    dem, stations = plain
    is_built = ((dem.y > 1.1) & (dem.y < 1.4) & (dem.x < 11)).transpose("y", "x")
    surface = fogmap.open_surface(dem, xr.where(is_built, 50, 40).rio.write_crs(4326))
    downtown = make_points(10.5, 1.25, 100.0)
    assert a_year(counts_at(stations, 40).fog.interpolate(surface, at=downtown)) < 28

    in_city = make_points(np.linspace(10.1, 10.9, 8), 1.22, 100.0)
    both = xr.concat([stations, in_city.assign_coords(station=list("abcdefgh"))], "station")
    counts = counts_at(both, np.where(both.latitude > 1, 60, 40))
    assert a_year(counts.fog.interpolate(surface, at=downtown)) == pytest.approx(60, abs=6)


@pytest.mark.parametrize("odd_years", [range(2011, 2021), [2020]])
def test_one_odd_station_prints_no_bulls_eye(plain, odd_years):
    dem, stations = plain
    usual = counts_at(stations, 40)
    is_odd = (usual.station == "P5") & usual.year.isin(odd_years)
    odd = usual.assign(fog_days=usual.fog_days.where(~is_odd, usual.fog_days + 12))
    before, after = (
        a_year(each.fog.interpolate(dem, at=stations).sel(year=[2020])) for each in (usual, odd)
    )
    raised = (after - before).compute()
    assert raised.sel(station="P5") - raised.median() < 0.08 * 144 and raised.max() < 0.2 * 144


def test_a_station_of_foggy_years_alone_is_no_foggy_place(plain):
    dem, stations = plain
    counts = counts_at(stations, 30)
    counts["fog_days"] = counts.fog_days * xr.where(counts.year < 2014, 2, 1)
    in_the_west = counts.longitude < 10.6
    counts = counts.where(xr.where(in_the_west, counts.year < 2015, counts.year > 2012))
    found = a_year(counts.fog.interpolate(dem, at=stations).sel(year=[2012, 2019]))
    assert found[in_the_west].mean() / found[~in_the_west].mean() == pytest.approx(1, abs=0.12)


def test_an_own_raster_is_learnt(plain):
    dem, _ = plain
    soil = ((dem.x * 5).astype(int) + (dem.y * 5).astype(int)).T % 2
    soil = soil.rio.write_crs(4326)
    random = np.random.default_rng(1)
    cells = soil.stack(cell=("y", "x"))[random.choice(soil.size // 2, 40) + soil.size // 2]
    counts = counts_at(make_points(cells.x.values, cells.y.values, 100.0), 20 + 40 * cells.values)
    found = a_year(counts.fog.interpolate(fogmap.open_surface(dem, extra={"soil": soil})))
    by_soil = [float(found.where((soil == code) & (dem < 101)).mean()) for code in (0, 1)]
    assert by_soil == pytest.approx([20, 60], abs=5)


@pytest.mark.parametrize(("moved_degrees", "factor"), [(0, 0.5), (0.1, 0.5), (0.1, 1.0), (3, 1.0)])
def test_a_network_is_brought_into_line_where_it_overlaps(plain, moved_degrees, factor):
    _, stations = plain
    main = counts_at(stations, 60).assign_coords(network=("station", ["main"] * 12))
    other = counts_at(stations.isel(station=slice(8)), 60).isel(year=slice(None, None, -1))
    other = other.assign_coords(
        year=main.year,
        station=list("abcdefgh"),
        latitude=other.latitude.variable + moved_degrees,
        network=("station", ["other"] * 8),
    )
    other["fog_days"] = other.fog_days * (1 if (moved_degrees, factor) == (0.1, 1.0) else 2)
    counts = as_counts(xr.concat([main, other], "station"))
    found = network_factors(Tally.of_counts(counts, as_places(counts)))
    assert found == pytest.approx({"main": 1, "other": factor}, rel=0.05)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda counts: counts.isel(station=[0, 1]), "3 sites or more"),
        (lambda counts: counts.isel(month=[0]), "a shorter period"),
        (lambda counts: counts.assign_coords(longitude=counts.longitude - 90), "may be swapped"),
        (lambda counts: counts.mean("year"), "by station, year and month"),
        (lambda counts: counts.assign_coords(longitude=counts.longitude * np.nan), "no position"),
        (lambda counts: counts.assign_coords(elevation=counts.elevation / 0.3048), "feet"),
    ],
)
def test_counts_that_cannot_be_mapped_are_refused(world, change, cause):
    with pytest.raises(fogmap.FogmapError, match=cause):
        change(world.counts).fog.interpolate(world.dem)


def test_korea_with_each_station_left_out(data):
    folder = data / "korea"
    surface = fogmap.open_surface(folder / "dem.tif", folder / "land_cover.tif")
    counts = fogmap.read_counts(folder / "fog_hours_daily.csv.gz", folder / "stations.csv")
    errors = []
    for station in counts.station.values:
        left_out = counts.sel(station=[station])
        mapped = counts.drop_sel(station=station).fog.interpolate(surface, at=left_out)
        errors.append(4 * float((mapped.fog_days - left_out.fog.fog_days().fog_days).mean()))
    assert pd.Series(errors).pow(2).mean() ** 0.5 < 15
