"""Results at points."""

import numpy as np
import pytest

from fogmap import FogmapError, FogmapWarning
from tests.plot.looking import collisions, drawn, key, titles
from tests.results import at_points, island


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_a_few_points_are_named_and_ranked_with_their_intervals():
    figure = at_points(3).fog.plot(names={"P0": "$5 field$"})
    assert titles(figure) == ["Whole year", "Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov"]
    year, winter, *_ = figure.axes
    assert rows(year) == ["Place 2", "Place 1", r"\$5 field\$"]
    assert year.lines[0].get_xdata().tolist() == [16, 12, 8]
    ends = np.array(winter.collections[0].get_segments())[..., 0]
    assert ends.tolist() == [[3, 6], [2, 5], [1, 4]]
    assert key(figure) == ["80% interval"] and not collisions(figure)


def test_what_was_observed_goes_in_its_stations_row(cube, model, obs):
    (ax,) = cube.fog.fog_days(model, at=obs).fog.plot(obs, periods="SON").axes
    observed = obs.fog.fog_days().fog_days.sel(year=2020, season="SON", station=rows(ax))
    np.testing.assert_allclose(ax.lines[1].get_xdata(), observed)


def test_a_point_with_no_count_has_no_row():
    counts = at_points(3)
    counts.fog_days[:, 1] = np.nan
    assert rows(counts.fog.plot().axes[0]) == ["Place 2", "Place 0"]


def test_a_network_is_mapped_unless_the_user_chooses():
    def dots(counts, **options):
        return drawn(counts.fog.plot(periods="DJF", **options).axes[0], "stations")

    assert len(dots(at_points(60))[0].get_offsets()) == 60
    assert not dots(at_points(60), kind="chart")
    assert dots(at_points(3), kind="map") and dots(at_points(1), kind="map")


def test_terrain_gives_points_a_base():
    counts = at_points(4)
    counts = counts.assign_coords(longitude=counts.longitude.where(counts.station != "P3", 50))
    with pytest.warns(FogmapWarning, match="beyond the terrain: P3"):
        ax = counts.fog.plot(dem=island().elevation, periods="DJF").axes[0]
    assert drawn(ax, "ground") and len(drawn(ax, "stations")[0].get_offsets()) == 3


def test_options_that_do_not_suit_the_figure_are_refused():
    for result, options, reason in (
        (at_points(3), {"kind": "chart", "cmap": "magma"}, "cmap would do nothing"),
        (at_points(3), {"kind": "bars"}, "must be one of"),
        (at_points(3), {"years": 2020}, "no years"),
        (at_points(300), {"kind": "chart"}, "at most 200"),
        (island(), {"kind": "chart"}, "makes no chart"),
    ):
        with pytest.raises(FogmapError, match=reason):
            result.fog.plot(**options)
