import zipfile

import numpy as np
import pytest
import rasterio
import rioxarray
import xarray as xr

from fogmap.errors import InputError
from fogmap.read import terrain
from fogmap.read.terrain import open_dem, standardise_dem

HEIGHTS = np.arange(48, dtype="int16").reshape(6, 8) * 10


def write(path, heights=HEIGHTS, west=500_000, north=6e6, step=100, crs=32632, **options):
    bands = heights.reshape(-1, *heights.shape[-2:])
    profile = dict(zip(("count", "height", "width"), bands.shape, strict=True)) | options
    transform = rasterio.Affine(step, 0, west, 0, -step, north)
    with rasterio.open(
        path, "w", crs=crs, transform=transform, dtype=bands.dtype, **profile
    ) as out:
        out.write(bands)
    return path


def test_a_raster_keeps_its_grid(tmp_path):
    dem = open_dem(write(tmp_path / "dem.tif"))
    np.testing.assert_array_equal(dem, HEIGHTS)
    assert (dem.name, dem.dims, dem.dtype, dem.rio.crs) == ("elevation", ("y", "x"), "f4", 32632)
    assert dem.rio.bounds() == (500_000, 5_999_400, 500_800, 6_000_000)


@pytest.mark.parametrize(("code", "declared"), [(-32768, None), (-9999, None), (-1, -1)])
def test_nodata_stays_out_of_the_means(tmp_path, monkeypatch, code, declared):
    monkeypatch.setattr(terrain, "_STRIP_CELLS", 24)
    heights = HEIGHTS.copy()
    heights[:2, :3] = code
    dem = open_dem(write(tmp_path / "dem.tif", heights, nodata=declared), resolution=200)
    expected = xr.DataArray(np.where(heights == code, np.nan, heights), dims=("y", "x"))
    np.testing.assert_allclose(dem, expected.coarsen(y=2, x=2).mean(), rtol=1e-6)


def test_cells_count_by_their_area(tmp_path):
    dem = open_dem(write(tmp_path / "dem.tif", np.array([[0, 30, 90]] * 3, "int16")), 150)
    np.testing.assert_allclose(dem, [[10, 70]] * 2, rtol=1e-6)


@pytest.mark.parametrize("resolution", [None, 200])
def test_tiles_give_what_one_file_gives(tmp_path, resolution):
    (tiles := tmp_path / "tiles").mkdir()
    write(tiles / "east.tif", HEIGHTS[:, 3:], west=500_300)
    with zipfile.ZipFile(tiles / "west.zip", "w") as archive:
        archive.write(write(tmp_path / "west.tif", HEIGHTS[:, :3]), "west.tif")
    (tiles / "README.txt").write_text("words")
    whole = open_dem(write(tmp_path / "whole.tif"), resolution)
    xr.testing.assert_allclose(open_dem(tiles, resolution), whole)


def test_a_tile_in_another_crs_is_put_in_its_place(tmp_path):
    write(tmp_path / "a.tif", np.full((4, 4), 100, "int16"), 9, 54, 0.01, 4326)
    write(tmp_path / "b.tif", np.full((40, 40), 200, "int16"), 504_000, 5_983_500)
    dem = open_dem(tmp_path, 0.01)
    assert dem.sel(x=[9.02, 9.09], y=53.98, method="nearest").values.tolist() == [100, 200]
    assert dem.sel(x=9.045, y=53.98, method="nearest").isnull()
    assert float(dem.min()) == pytest.approx(100)


def test_scale_and_unit_are_applied(tmp_path):
    with rasterio.open(write(tmp_path / "dem.tif"), "r+") as raster:
        raster.scales, raster.units = [0.5], ["ft"]
    np.testing.assert_allclose(open_dem(tmp_path), HEIGHTS * 0.5 * 0.3048, rtol=1e-6)


def test_netcdf_with_rising_latitudes(tmp_path):
    coords = {"lat": np.float32(50 + np.arange(6) / 10), "lon": np.float32(np.arange(8) / 10)}
    xr.DataArray(HEIGHTS, coords, name="Band1").to_netcdf(tmp_path / "dem.nc")
    dem = open_dem(tmp_path / "dem.nc")
    np.testing.assert_allclose(dem, HEIGHTS[::-1], rtol=1e-6)
    assert dem.rio.crs == 4326


@pytest.mark.parametrize(
    ("options", "resolution", "message"),
    [
        ({"crs": None}, None, "no CRS"),
        ({"heights": np.stack([HEIGHTS] * 3)}, None, "one layer"),
        ({"heights": HEIGHTS * 50}, None, "not in metres"),
        ({"heights": HEIGHTS * 0, "nodata": 0}, None, "no heights"),
        ({}, 0.001, "over the limit.*own units"),
        ({"crs": 4326, "west": 5, "north": 52, "step": 0.01}, 1000, "wider.*own units"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, options, resolution, message):
    with pytest.raises(InputError, match=f"dem.tif.*{message}"):
        open_dem(write(tmp_path / "dem.tif", **options), resolution)


@pytest.mark.parametrize("share", [0, 0.01, 0.6, 0.99])
@pytest.mark.parametrize("name", ["dem.tif", "dem.nc"])
def test_a_cut_off_file_is_named(tmp_path, name, share):
    path = write(tmp_path / "dem.tif", np.tile(HEIGHTS, (20, 20)))
    if name == "dem.nc":
        open_dem(path).to_netcdf(path := tmp_path / name, format="NETCDF3_64BIT")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        open_dem(path)


def test_the_users_own_array_gets_the_same_form(tmp_path):
    path = write(tmp_path / "dem.tif", nodata=10)
    dem = standardise_dem(rioxarray.open_rasterio(path))
    xr.testing.assert_identical(dem, open_dem(path))
    xr.testing.assert_identical(standardise_dem(dem), dem)
    np.testing.assert_array_equal(standardise_dem(dem[::-1].T), dem[::-1])
    assert standardise_dem(dem[:1, ::2]).rio.resolution() == (200, -100)


def test_the_users_own_array_needs_a_crs_and_even_axes():
    dem = xr.DataArray(HEIGHTS, {"latitude": np.arange(6), "longitude": np.arange(8)})
    assert standardise_dem(dem).rio.crs == 4326
    with pytest.raises(InputError, match="no CRS"):
        standardise_dem(dem.rename(latitude="y", longitude="x"))
    with pytest.raises(InputError, match="evenly"):
        standardise_dem(dem[[0, 1, 5]])


def zipped(folder, **layers):
    with zipfile.ZipFile(folder / "tile.zip", "w") as archive:
        for name, heights in layers.items():
            archive.write(write(folder / f"{name}.tif", heights), f"{name}.tif")
    return folder / "tile.zip"


def test_a_quality_layer_is_not_averaged_into_the_heights(tmp_path):
    path = zipped(tmp_path, N50E009_dem=HEIGHTS * 0 + 800, N50E009_num=HEIGHTS * 0 + 12)
    np.testing.assert_array_equal(open_dem(path), 800)


@pytest.mark.parametrize("resolution", [None, 800])
@pytest.mark.parametrize("other", [HEIGHTS * 0 + 12, HEIGHTS * 3, HEIGHTS + 45])
def test_rasters_that_overlap_and_disagree_are_refused(tmp_path, other, resolution):
    with pytest.raises(InputError, match=r"a\.tif and .*b\.tif overlap.*not tiles"):
        open_dem(zipped(tmp_path, a=HEIGHTS, b=other), resolution)


def test_tiles_may_overlap_where_they_agree(tmp_path):
    with_void = HEIGHTS.copy()
    with_void[:, 3] = -9999
    write(tmp_path / "west.tif", with_void[:, :6])
    write(tmp_path / "east.tif", HEIGHTS[:, 2:], west=500_200)
    np.testing.assert_allclose(open_dem(tmp_path), HEIGHTS, rtol=1e-6)


def test_real_terrain_agrees_with_itself_in_another_projection(data, tmp_path):
    fine = open_dem(data / "grids/finse/ASTER_Finse.tif")
    fine.rio.to_raster(tmp_path / "a.tif")
    coarse = fine.rio.write_nodata(np.nan).rio.reproject(4326, resolution=0.005)
    coarse.rio.to_raster(tmp_path / "b.tif")
    assert float(open_dem(tmp_path).mean()) == pytest.approx(float(fine.mean()), abs=10)


@pytest.mark.parametrize(("wests", "start"), [((179, -180), 179), ((359, 0), -1), ((-1, 0), -1)])
def test_tiles_either_side_of_a_seam_in_longitude_are_neighbours(tmp_path, wests, start):
    for name, west, height in zip("ba", wests, (100, 200), strict=True):
        heights = np.full((120, 120), height, "int16")
        write(tmp_path / f"{name}.tif", heights, west, -16, 1 / 120, 4326)
    dem = open_dem(tmp_path)
    np.testing.assert_allclose(dem[0], [100] * 120 + [200] * 120, rtol=1e-5)
    np.testing.assert_allclose(dem.rio.bounds(), (start, -17, start + 2, -16), atol=1e-6)
