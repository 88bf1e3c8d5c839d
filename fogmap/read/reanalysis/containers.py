"""Opening weather files by what their first bytes say they are: NetCDF, GRIB, ZIP or Zarr."""

import os
import shutil
import tempfile
import weakref
import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

import fsspec
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.files import Paths, as_list, expand, is_zarr, naming

MAX_UNPACKED_BYTES = 20 * 10**9
OPEN_FILES = 32

_KINDS = {b"\x89HDF": "hdf", b"CDF\x01": "classic", b"CDF\x02": "classic", b"CDF\x05": "cdf5"}
_KINDS |= {b"GRIB": "grib", b"PK\x03\x04": "zip"}
_WEATHER_SUFFIXES = {".nc", ".nc4", ".netcdf", ".grib", ".grib1", ".grib2", ".grb", ".grb2", ".zip"}


@dataclass(frozen=True)
class File:
    """One file, or one member of a ZIP, as any process can find it."""

    url: str
    kind: str
    version: str
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.url} ({self.member})" if self.member else self.url

    def current(self) -> "File":
        """Unequal to this one if the file was rewritten, so that no stale handle is used."""
        return replace(self, version=_version(self.url))


class LocalCopy:
    """A path on this machine. What had to be fetched or unpacked goes when this object does."""

    def __init__(self, file: File) -> None:
        self.path = file.url
        if file.member or "://" in file.url:
            descriptor, self.path = tempfile.mkstemp(prefix="fogmap-")
            weakref.finalize(self, Path(self.path).unlink)
            with os.fdopen(descriptor, "wb") as copy, _open(file.url) as stream:
                source = zipfile.ZipFile(stream).open(file.member) if file.member else stream
                shutil.copyfileobj(source, copy)


local_copy = lru_cache(OPEN_FILES)(LocalCopy)


def find(paths: Paths) -> list[File]:
    """The weather files among these. Terrain and notes in the same folder are passed over."""
    files = []
    for pattern in as_list(paths):
        found = [file for url in expand(pattern) for file in _identify(url)]
        if not found:
            raise InputError(f"{pattern} is not, and does not hold, NetCDF, GRIB or Zarr data.")
        files += found
    return list(dict.fromkeys(files))


def open_dataset(file: File) -> xr.Dataset:
    """A NetCDF file or Zarr store, decoded but not loaded."""
    options: dict = {"cache": False, "decode_timedelta": False}
    if file.kind == "zarr":
        return xr.open_dataset(file.url, engine="zarr", consolidated=_consolidated(file), **options)
    if file.kind == "hdf" and not file.member:
        return xr.open_dataset(_open(file.url), engine="h5netcdf", **options)
    copy = local_copy(file)
    if file.kind == "hdf":
        return xr.open_dataset(_open(copy.path), engine="h5netcdf", **options)
    # The netCDF library reads zeros past the end of a cut-off classic file; scipy refuses it.
    engine = "scipy" if file.kind == "classic" else "netcdf4"
    ds = xr.open_dataset(copy.path, engine=engine, **options)
    stored = sum(one.size * one.encoding["dtype"].itemsize for one in ds.data_vars.values())
    if stored > Path(copy.path).stat().st_size:
        raise InputError("The file is cut off.")
    ds.encoding["local_copy"] = copy  # keeps it on disk for as long as it is open
    return ds


def _consolidated(file: File) -> bool | None:
    """Listing is cheap on a local disk, where xarray's warning about it would be noise."""
    return None if "://" in file.url else False


def _open(url: str) -> IO[bytes]:
    filesystem, path = fsspec.url_to_fs(url)
    return filesystem.open(path, "rb")


def _version(url: str) -> str:
    filesystem, path = fsspec.url_to_fs(url)
    info = filesystem.info(path)
    return f"{info['size']} {info.get('mtime') or info.get('ETag')}"


def _identify(url: str) -> list[File]:
    with naming(url):
        if is_zarr(url):
            return [File(url, "zarr", _version(url))]
        with _open(url) as stream:
            kind = _kind(url, stream)
            kinds = _members(stream) if kind == "zip" else {None: kind}
        return [File(url, kind, _version(url), member) for member, kind in kinds.items() if kind]


def _members(stream: IO[bytes]) -> dict[str | None, str | None]:
    archive = zipfile.ZipFile(stream)
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"It unpacks to {size / 1e9:.0f} GB, over the limit of "
            f"{MAX_UNPACKED_BYTES / 1e9:.0f} GB. Unpack it yourself, and open the files."
        )
    names = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
    kinds: dict[str | None, str | None] = {name: _kind(name, archive.open(name)) for name in names}
    if "zip" in kinds.values():
        raise InputError("It holds further ZIP files. Unpack it, and open those.")
    return kinds


def _kind(name: str, stream: IO[bytes]) -> str | None:
    start = stream.read(4)
    if start not in _KINDS and PurePosixPath(name).suffix.lower() in _WEATHER_SUFFIXES:
        state = "not NetCDF, GRIB or ZIP" if start else "empty"
        raise InputError(f"{PurePosixPath(name).name} is {state}. Download it again.")
    return _KINDS.get(start)
