import subprocess
import sys
from dataclasses import replace
from io import StringIO

import matplotlib
import numpy as np
import pandas as pd
import pytest

from fogmap import FogmapError, FogmapWarning, plot
from tests.plot.looking import drawn


def text_of(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := StringIO(), format="svg")
    return svg.getvalue()


def test_panels_share_a_scale_and_are_true_to_aspect(maps, obs):
    figure = maps.fog.plot(stations=obs)
    *panels, _ = figure.axes
    assert [ax.get_title()[:3] for ax in panels] == ["Dec", "Mar", "Jun", "Sep"]
    assert len({ax.images[0].get_clim() for ax in panels}) == 1
    assert panels[0].get_aspect() == pytest.approx(1 / np.cos(np.deg2rad(35.25)))
    image, (dots,) = panels[2].images[0], drawn(panels[2], "stations")
    np.testing.assert_array_equal(image.get_array().filled(np.nan), maps.fog_days[0, 2])
    np.testing.assert_allclose(dots.get_offsets()[:, 0], obs.longitude)
    observed = obs.fog.fog_days().fog_days[0, 2].values
    np.testing.assert_allclose(dots.get_facecolors(), image.to_rgba(observed))
    assert "simulated" in figure.get_suptitle()


def test_north_is_up_and_only_doubtful_cells_are_hatched(maps):
    one = maps.isel(year=0, season=0).sortby("y").copy(deep=True)
    one.applicable[:] = 1
    one.applicable[2, 5] = 0
    ax = one.fog.plot().axes[0]
    assert ax.get_ylim() == pytest.approx((35, 35.5))
    assert ax.images[0].get_extent()[3] == pytest.approx(35)  # Where the first row is drawn.
    box = drawn(ax, "unreliable")[0].get_paths()[0].get_extents()
    assert box.extents == pytest.approx([126.125, 35.05, 126.15, 35.075])


def test_stations_from_other_years_are_not_drawn(maps, obs):
    with pytest.warns(FogmapWarning, match="no complete period"):
        figure = maps.drop_vars("applicable").assign_coords(year=[1999]).fog.plot(obs)
    assert not drawn(figure.axes[0], "stations")


def test_names_are_not_taken_for_formulas(model, obs):
    names = {"S01": r"$\oops^$", "S02": "Барнаул"}
    for figure in (
        plot.skill_by_station(model.skill, {"S01": "$a$"}, names),
        plot.fog_types(obs.fog.events(), names),
    ):
        text = text_of(figure)
        assert all(f">{name}" in text for name in names.values())


def test_skill_figures_show_the_skills_numbers(model):
    skill = model.skill
    line = plot.reliability(skill).axes[0].lines[-1]
    np.testing.assert_array_equal(line.get_ydata(), skill.reliability.observed)
    winter = plot.observed_against_predicted(skill).axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(winter, skill.counts.query("season == 'DJF'")[["observed", "model"]])
    missed = skill.confusion.set_index(["method", "observed", "predicted"]).hours
    cells = {text.get_position(): text.get_text() for text in plot.confusion(skill).axes[0].texts}
    assert cells[0, 1] == f"{missed['model', 'fog', 'no fog']:,}"

    later = skill.overall.assign(lead=3, value=0.25)
    leads = replace(skill, hindcast=True, overall=pd.concat([later, skill.overall.assign(lead=1)]))
    figure = plot.skill_by_lead(leads)
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[1, skill.value("f1")], [3, 0.25]]
    assert "Hindcast" in figure.get_suptitle()


def test_contributions_add_up_to_the_score(cube, model, dem, obs):
    why = cube.fog.explain(model, dem, obs, "2020-08-01 20:00").compute()
    bars = plot.contributions(why.sel(station="S05")).axes[0].patches
    total = why.contribution.sel(station="S05").sum().item()
    assert sum(bar.get_width() for bar in bars) == pytest.approx(total, abs=1e-4)
    with pytest.raises(FogmapError, match="Select one station"):
        plot.contributions(why)


def test_figures_that_cannot_be_made_say_why(model, maps):
    for make, reason in (
        (lambda: plot.coefficients(model), "Only linear"),
        (lambda: plot.reliability(model.skill, lead=6), "leads are"),
        (lambda: maps.fog.plot(periods="winter"), "among DJF"),
    ):
        with pytest.raises(FogmapError, match=reason):
            make()


def test_importing_fogmap_loads_nothing_for_drawing():
    code = "import fogmap, sys; print({'matplotlib', 'geopandas', 'rasterio'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
