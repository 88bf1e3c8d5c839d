"""One map subtracted from another, wherever it goes."""

from xml.etree import ElementTree

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr

import fogmap
from tests.plot.looking import drawn

EVERYWHERE = geopandas.GeoDataFrame(geometry=[shapely.box(125, 34, 127, 36)], crs=4326)


@pytest.fixture(scope="module")
def differences(cube, model, dem, maps):
    """By name. The moister weather has more fog everywhere, so its differences have one sign."""
    moister = cube.assign(d2m=np.minimum(cube.d2m + 0.6, cube.t2m).assign_attrs(cube.d2m.attrs))
    with fogmap.skip_checks("source"):
        foggier = moister.fog.fog_days(model, dem=dem).compute()
    assert (foggier.fog_days - maps.fog_days).min() >= 0
    mirrored = maps.isel(y=slice(None, None, -1)).assign_coords(y=maps.y, year=[2021])
    counts = ["fog_days", "applicable"]
    with xr.set_options(keep_attrs=False):
        without_attributes = foggier - maps
    return {
        "two years": mirrored.sel(year=2021) - maps.sel(year=2020),
        "counts alone": (mirrored.fog_days[0] - maps.fog_days[0]).to_dataset(),
        "only less": maps - foggier,
        "only more": foggier - maps,
        "only more, without attributes": without_attributes,
        "two climatologies": foggier.fog.climatology() - maps.fog.climatology(),
        "two models, no intervals": foggier[counts].assign_attrs(model="another") - maps[counts],
        "no change": maps - maps,
    }


@pytest.fixture(
    params=[
        "two years",
        "counts alone",
        "only less",
        "only more",
        "only more, without attributes",
        "two climatologies",
        "two models, no intervals",
        "no change",
    ]
)
def difference(request, differences):
    return differences[request.param]


def assert_diverges(style, values):
    stops = [float(item.get("value")) for item in style.find(".//colorrampshader").iter("item")]
    assert stops == [-stop for stop in reversed(stops)]
    assert 0 in stops and stops[-1] >= abs(values).max()


def test_it_is_plotted_on_a_scale_centred_on_zero(difference):
    figure = difference.fog.plot()
    *panels, _ = figure.axes
    bottom, top = panels[0].images[0].get_clim()
    assert bottom == -top and top >= abs(difference.fog_days).max()
    assert not any(drawn(ax, "unreliable") for ax in panels)
    assert figure.get_suptitle().startswith("Difference in fog days")


@pytest.mark.parametrize("lazy", [False, True])
def test_it_is_written_without_the_claims_of_a_single_map(difference, maps, tmp_path, lazy):
    written = difference.chunk(x=15) if lazy else difference
    written.fog.to_zarr(tmp_path / "fog.zarr")
    written.fog.to_geotiff(tmp_path / "fog.tif")
    for style in ("fog.qlr", "fog.qml"):
        assert_diverges(ElementTree.parse(tmp_path / style), difference.fog_days)
    with rasterio.open(tmp_path / "fog.tif") as file:
        names = [*file.descriptions, *(path.name for path in (tmp_path / "fog.zarr").iterdir())]
        texts = [*names, str(file.tags()), (tmp_path / "fog.qlr").read_text("utf-8")]
        np.testing.assert_array_equal(file.read(1), difference.fog_days.squeeze()[0])
    for claim in ("applicable", "_lower", "_upper", maps.skill):
        assert not any(claim in text for text in texts)
    back = fogmap.open_maps(tmp_path / "fog.zarr")
    np.testing.assert_array_equal(back.fog_days, difference.fog_days)
    assert "difference between two maps" in back.skill


def test_its_regions_have_no_verdict_of_a_single_map(difference):
    table = difference.fog.by_region(EVERYWHERE)
    assert "difference between two maps" in table.verdict[0]
    assert "applicable" not in table


def test_a_single_map_is_not_taken_for_one(cube, model, dem, maps):
    def unfamiliar(each):
        return each.assign(applicable=each.applicable.copy(data=0 * each.applicable.data))

    winter = cube.sel(time=slice("2020-03-02"))
    for single in (
        unfamiliar(maps),
        unfamiliar(maps).sel(year=2020, drop=True),
        unfamiliar(maps).fog.climatology(),
        unfamiliar(winter.fog.fog_hours(model, dem=dem)),
        unfamiliar(winter.fog.fog_days(model, dem=dem, correction="none")),
        maps.where(maps.x > 126.6).fog.climatology().fillna(0),
        maps.mean("year", keep_attrs=True),
    ):
        assert single.fog.by_region(EVERYWHERE).verdict[0] == single.attrs["skill"]


def test_what_cannot_be_shown_is_refused(differences, maps, obs):
    with pytest.raises(fogmap.FogmapError, match="without stations"):
        differences["two years"].fog.plot(stations=obs)
    with pytest.raises(fogmap.FogmapError, match="no year is left"):
        (maps - maps.assign_coords(year=[2021])).fog.plot()
