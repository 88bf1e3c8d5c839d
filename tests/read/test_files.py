import pytest

from fogmap.errors import InputError
from fogmap.read.files import expand


@pytest.fixture
def folder(tmp_path):
    for name in ("a [1].nc", "b.nc", ".hidden", "2020/c.nc", "d.zarr/zarr.json", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_a_folder_gives_its_visible_files_and_whole_stores(folder):
    names = ["2020/c.nc", "a [1].nc", "b.nc", "d.zarr"]
    assert expand(folder) == [str(folder / name) for name in names]


def test_names_and_globs_give_each_file_once_by_its_full_path(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert expand(["a [1].nc", "*.nc"]) == [str(folder / "a [1].nc"), str(folder / "b.nc")]


def test_a_pattern_that_matches_nothing_is_named(folder):
    with pytest.raises(InputError, match=r"\*\.grib"):
        expand([folder, folder / "*.grib"])
