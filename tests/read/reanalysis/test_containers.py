import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fogmap.errors import InputError
from fogmap.read.reanalysis import NO_CLOUD_BASE, containers, open_reanalysis


def write_grib(ds, path):
    eccodes = pytest.importorskip("eccodes")
    with path.open("wb") as stream:
        for name, (edition, parameter) in {"t2m": (2, 167), "cbh": (1, 228023)}.items():
            for time, field in zip(ds.indexes["time"], ds[name].values, strict=True):
                message = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
                keys = {"paramId": parameter, "Ni": 2, "Nj": 3, "bitsPerValue": 24}
                keys |= {"dataDate": int(f"{time:%Y%m%d}"), "dataTime": time.hour * 100}
                for axis, letter in (("latitude", "j"), ("longitude", "i")):
                    keys[f"{axis}OfFirstGridPointInDegrees"] = float(ds[axis][0])
                    keys[f"{axis}OfLastGridPointInDegrees"] = float(ds[axis][-1])
                    keys[f"{letter}DirectionIncrementInDegrees"] = 0.1
                for key, value in (keys | {"bitmapPresent": 1}).items():
                    eccodes.codes_set(message, key, value)
                eccodes.codes_set_values(message, np.nan_to_num(field, nan=9999).ravel())
                eccodes.codes_write(message, stream)
                eccodes.codes_release(message)


def write_zip(ds, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("instant.nc", bytes(ds[["t2m"]].to_netcdf(engine="scipy")))
        archive.writestr("inner/accum.nc", bytes(ds[["cbh"]].to_netcdf(engine="h5netcdf")))
        archive.writestr("__MACOSX/._instant.nc", "litter")
        archive.writestr("licence.txt", "words")


WRITERS = {
    "hdf": lambda ds, path: ds.to_netcdf(path),
    "classic": lambda ds, path: ds.to_netcdf(path, format="NETCDF3_64BIT", unlimited_dims=["time"]),
    "grib": write_grib,
    "zip": write_zip,
}


@pytest.fixture
def cube(weather):
    ds = weather(hours=12)[["t2m"]]
    return ds.assign(cbh=ds.t2m.where(ds.t2m > 277).assign_attrs(units="m"))


@pytest.mark.parametrize("kind", WRITERS)
def test_the_first_bytes_decide_not_the_name(cube, tmp_path, assert_same, kind):
    WRITERS[kind](cube, tmp_path / "download.nc")
    (tmp_path / "notes.txt").write_text("not weather")
    assert_same(open_reanalysis(tmp_path), cube.fillna(NO_CLOUD_BASE))
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("kind", WRITERS)
def test_a_cut_off_file_is_named_at_once_or_when_it_is_read(cube, tmp_path, kind):
    path = tmp_path / "broken.nc"
    WRITERS[kind](cube, path)
    ds = open_reanalysis(path)
    path.write_bytes(path.read_bytes()[:-30])
    for act in (ds.load, lambda: open_reanalysis(tmp_path)):
        with pytest.raises(InputError, match="broken.nc"):
            act()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("b.nc", "", "empty"), ("b.nc", "<html>", "not NetCDF"), ("b.csv", "a,b", "is not")],
)
def test_an_empty_or_wrong_file_is_named(cube, save, name, content, message):
    folder = save(a=cube)
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        open_reanalysis([folder / "a.nc", folder / name])


def test_an_archive_past_the_limit_is_refused(cube, tmp_path, monkeypatch):
    write_zip(cube, tmp_path / "big.zip")
    monkeypatch.setattr(containers, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="big.zip.*limit.*Unpack it yourself"):
        open_reanalysis(tmp_path)


def test_a_worker_needs_nothing_that_the_client_unpacked(cube, tmp_path):
    write_zip(cube, tmp_path / "a.zip")
    sent = pickle.dumps(open_reanalysis(tmp_path).t2m.data)
    with containers.local_path(containers.find(tmp_path)[0]) as unpacked:
        containers._copy.cache_clear()
        assert Path(unpacked).exists()
    assert not Path(unpacked).exists()
    np.testing.assert_array_equal(pickle.loads(sent), cube.t2m)
