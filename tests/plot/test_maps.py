"""What is on a map besides its values."""

import geopandas
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import fogmap
from fogmap import FogmapError, FogmapWarning
from fogmap.plot.ground import NO_DATA, SEA
from tests.plot.looking import collisions, colour_at, drawn, key, names, titles
from tests.results import at_points, at_two_limits, island

AT_SEA, ABROAD = (10.36, 60.7), (11.42, 60.7)


def test_sea_differs_from_no_data_and_has_a_coast():
    figure = island().fog.plot()
    ax = figure.axes[0]
    assert colour_at(ax, *AT_SEA) == pytest.approx(to_rgb(SEA), abs=0.01)
    assert colour_at(ax, *ABROAD) == pytest.approx(to_rgb(NO_DATA), abs=0.01)
    (coast,) = drawn(ax, "coast")
    np.testing.assert_allclose(coast.get_paths()[0].vertices[:, 0], 10.49)
    assert key(figure) == ["Sea", "No data"]


@pytest.mark.parametrize("lacking", [["sea"], ["sea", "elevation"]])
def test_no_sea_is_claimed_where_nothing_tells(lacking):
    figure = island().drop_vars(lacking).fog.plot()
    assert key(figure) == ["No data"] and not drawn(figure.axes[0], "coast")


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1)])
def test_the_light_comes_from_the_north_west(rows):
    maps = island().isel(y=rows)
    maps["fog_days"] = 0 * maps.fog_days + 5
    ax = maps.fog.plot(highest=10).axes[0]
    assert colour_at(ax, 10.7, 60.7).sum() > colour_at(ax, 11.1, 60.7).sum() + 0.3
    rising_northward = maps.assign_coords(elevation=0 * maps.elevation + 4000 * (maps.y - 60))
    in_shade = rising_northward.fog.plot(highest=10).axes[0]
    assert colour_at(in_shade, 10.7, 60.7).sum() < colour_at(ax, 10.7, 60.7).sum() - 0.3


def test_a_dem_in_any_crs_gives_a_bare_map_its_ground(simulation, maps):
    surface = fogmap.open_surface(simulation.dem, simulation.land_cover)
    bare = maps[["fog_days"]].drop_vars("elevation").isel(year=0, season=0).rio.reproject(32652)
    assert not drawn(bare.fog.plot().axes[0], "ground")
    figure = bare.fog.plot(dem=surface)
    assert drawn(figure.axes[0], "ground") and "Sea" in key(figure)
    with pytest.raises(FogmapError, match="nowhere under the map"):
        island().fog.plot(dem=surface)


@pytest.mark.parametrize(("crs", "units_a_km"), [(4326, 1 / 54.43), (32632, 1000), (3857, 2043)])
def test_the_scale_bar_is_true_on_the_ground(crs, units_a_km):
    (bar,) = drawn(island().rio.reproject(crs).fog.plot().axes[0], "scale bar")
    km = float(bar.txt_label.get_text().removesuffix(" km"))
    assert bar.size_bar.get_children()[0].get_width() == pytest.approx(km * units_a_km, rel=0.01)


def test_a_few_summits_do_not_squeeze_the_scale():
    maps = island()
    maps.fog_days[5, 28:32] = 5000
    image = maps.fog.plot().axes[0].images[0]
    assert 90 <= image.get_clim()[1] <= 120


def test_the_mark_of_doubt_leaves_the_map_seen():
    maps = island()
    clear = maps.fog.plot().axes[0]
    marked = maps.assign(applicable=0 * maps.fog_days).fog.plot().axes[0]
    along = np.linspace(10.6, 11.2, 12)
    changes = [abs(colour_at(marked, x, 60.7) - colour_at(clear, x, 60.7)).max() for x in along]
    assert drawn(marked, "unreliable") and np.median(changes) < 0.05


@pytest.mark.parametrize("size", [(7, 6), (5, 5)])
def test_no_labels_collide_at_any_size(size):
    figure = at_points(120).fog.plot(periods="DJF", names=True)
    figure.set_size_inches(size)
    assert 3 < len(names(figure.axes[0])) < 120
    assert not collisions(figure)


@pytest.mark.parametrize("cut", [{}, {"x": slice(8, 11)}, {"y": slice(3)}])
def test_no_labels_collide_among_panels(maps, obs, cut):
    assert not collisions(maps.isel(cut).fog.plot(obs))


def test_names_can_be_chosen_changed_or_left_off(maps, obs):
    def shown(**options):
        return names(maps.fog.plot(obs, periods="annual", **options).axes[0])

    assert {*shown()} == {*obs.station.values}
    assert shown(names=["S02"]) == ["S02"] and shown(names=False) == []
    assert shown(names={"S03": r"$\oops^$"})[0] == r"\$\oops^\$"
    with pytest.raises(FogmapError, match="S99 is none"):
        shown(names=["S99"])


def test_overlays_of_any_crs_land_in_their_place(tmp_path):
    road = geopandas.GeoSeries([shapely.LineString([(10.6, 60.5), (11.0, 60.9)])], crs=4326)
    road.to_crs(32632).to_file(tmp_path / "road.gpkg")
    shapes = [shapely.Point(10.8, 60.5), shapely.box(10.7, 60.6, 10.9, 60.8), None]
    town = geopandas.GeoDataFrame({"Name": ["Oslo", "", ""]}, geometry=shapes, crs=4326)
    figure = island().fog.plot(overlays={"E6": tmp_path / "road.gpkg", "Town": town.to_crs(3857)})
    line, border, point = drawn(figure.axes[0], "overlay")
    np.testing.assert_allclose(line.get_segments()[0][[0, -1]], road.get_coordinates(), atol=1e-6)
    np.testing.assert_allclose(border.get_segments()[0].min(axis=0), [10.7, 60.6], atol=1e-6)
    np.testing.assert_allclose(point.get_xydata(), [[10.8, 60.5]], atol=1e-6)
    assert key(figure)[-2:] == ["E6", "Town"] and names(figure.axes[0]) == ["Oslo"]
    assert figure.axes[0].get_xlim() == pytest.approx((10.29, 11.49))


def test_overlays_that_cannot_be_drawn_say_why(tmp_path):
    far = geopandas.GeoSeries([shapely.Point(0, 0)])
    with pytest.warns(FogmapWarning, match="nothing on the map"):
        island().fog.plot(overlays=far.set_crs(4326))
    for overlays, reason in ((far, "no CRS"), (tmp_path / "a.gpkg", "cannot be read"), (3, "must")):
        with pytest.raises(FogmapError, match=reason):
            island().fog.plot(overlays=overlays)


def test_the_users_axes_take_one_panel_and_the_rest_is_left_alone(maps):
    figure = Figure()
    ax, other = figure.subplots(2)
    place = other.get_position().bounds
    assert maps.fog.plot(ax=ax, cmap="magma") is figure
    assert ax.images[0].cmap.name == "magma" and ax.get_title().endswith("Whole year")
    np.testing.assert_allclose(
        ax.images[0].get_array().filled(np.nan), maps.fog_days[0].sum("season", skipna=False), 1e-5
    )
    assert not (figure.get_suptitle() or figure.legends or other.get_title())
    assert other.get_position().bounds == place
    with pytest.raises(FogmapError, match="holds one panel"):
        maps.fog.plot(ax=other, periods=["DJF", "SON"])
    with pytest.raises(FogmapError, match="colormap"):
        maps.fog.plot(cmap="foggy")


def test_an_empty_period_is_left_out_unless_asked_for(small_map):
    maps = small_map()
    maps.fog_days[:, 1] = np.nan
    assert [title[:3] for title in titles(maps.fog.plot())] == ["Dec", "Jun", "Sep"]
    assert len(maps.isel(x=0, y=0).fog.plot().axes) == 3
    assert names(maps.fog.plot(periods=["MAM", "SON"]).axes[0]) == ["No complete period"]


def test_each_limit_gets_a_panel_with_what_was_observed_under_it(maps, obs):
    both = at_two_limits(maps)
    figure = both.fog.plot(obs)
    assert titles(figure) == ["Under 200 m\nWhole year", "Under 1000 m\nWhole year"]
    dense = obs.fog.fog_days(definition=fogmap.FogDefinition(200)).fog_days.sum(["year", "season"])
    (dots,) = drawn(figure.axes[0], "stations")
    np.testing.assert_allclose(
        dots.get_facecolors(), figure.axes[0].images[0].to_rgba(dense.values)
    )
    assert both.sel(visibility=200).fog.plot().get_suptitle().startswith("Fog days under 200 m,")


def test_counts_are_drawn_only_at_their_own_limit(maps, simulation):
    both = at_two_limits(maps)
    dense, usual, _ = both.fog.plot(simulation.counts).axes
    assert drawn(usual, "stations") and not drawn(dense, "stations")
    with pytest.warns(FogmapWarning, match="under 1000 m and the map is not"):
        both.sel(visibility=200).fog.plot(simulation.counts)


def test_hours_make_a_daily_cycle_at_points_and_need_selecting_on_a_grid(cube, model, obs, maps):
    hours = cube.fog.fog_hours(model, at=obs.isel(station=[0, 1]), hours="each").compute()
    assert "by season and hour" in hours.fog.plot().get_suptitle()
    assert "Fog hours at 06 h" in hours.sel(hour=6).fog.plot().get_suptitle()
    on_a_grid = maps[["fog_days"]].rename(fog_days="fog_hours").expand_dims(hour=[5, 6])
    with pytest.raises(FogmapError, match="Select one value of hour"):
        on_a_grid.fog.plot()
