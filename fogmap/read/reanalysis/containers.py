"""Finding weather files by what their first bytes say they are, and getting at those bytes."""

import os
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

import fsspec

from fogmap.errors import InputError
from fogmap.read.files import Paths, as_list, expand, is_zarr, naming

MAX_UNPACKED_BYTES = 20 * 10**9

_KINDS = {b"\x89HDF": "hdf", b"CDF\x01": "classic", b"CDF\x02": "classic"}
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

    @property
    def remote(self) -> bool:
        return "://" in self.url

    def check_unchanged(self) -> None:
        if self.kind != "zarr" and _version(self.url) != self.version:
            raise InputError("The file has changed since it was opened.")


@contextmanager
def local_path(file: File) -> Iterator[str]:
    """The file on this machine's disk, fetched or unpacked by this process if need be."""
    if file.member or file.remote:
        copy = _copy(file)  # held here, so that it outlasts its place in the cache
        yield copy.path
    else:
        yield file.url


class _Copy:
    """A temporary file that goes when this object does."""

    def __init__(self, file: File) -> None:
        descriptor, self.path = tempfile.mkstemp(prefix="fogmap-")
        weakref.finalize(self, Path(self.path).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy, open_bytes(file.url) as stream:
            if file.member:
                with zipfile.ZipFile(stream) as archive, archive.open(file.member) as member:
                    shutil.copyfileobj(member, copy)
            else:
                shutil.copyfileobj(stream, copy)


_copy = lru_cache(16)(_Copy)


def find(paths: Paths) -> list[File]:
    """The weather files among these. Terrain and notes in the same folder are passed over."""
    files = []
    for pattern in as_list(paths):
        found = [file for url in expand(pattern) for file in _identify(url)]
        if not found:
            raise InputError(f"{pattern} is not, and does not hold, NetCDF, GRIB or Zarr data.")
        files += found
    return list(dict.fromkeys(files))


def open_bytes(url: str) -> IO[bytes]:
    filesystem, path = fsspec.url_to_fs(url)
    return filesystem.open(path, "rb", block_size=2**20)  # object stores read far ahead otherwise


def _version(url: str) -> str:
    filesystem, path = fsspec.url_to_fs(url)
    info = filesystem.info(path)
    return f"{info['size']} {info.get('mtime') or info.get('ETag')}"


def _identify(url: str) -> list[File]:
    with naming(url):
        if is_zarr(url):
            return [File(url, "zarr", _version(url))]
        with open_bytes(url) as stream:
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
    if start == b"CDF\x05":
        raise InputError("NetCDF in the CDF-5 format is not read. Convert it with nccopy -k nc4.")
    if start not in _KINDS and PurePosixPath(name).suffix.lower() in _WEATHER_SUFFIXES:
        state = "not NetCDF, GRIB or ZIP" if start else "empty"
        raise InputError(f"{PurePosixPath(name).name} is {state}. Download it again.")
    return _KINDS.get(start)
