"""From what a user names as input to a list of files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import fsspec
from fsspec.implementations.local import LocalFileSystem

from fogmap.errors import FogmapError, InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_ZARR_MARKERS = ("zarr.json", ".zgroup", ".zmetadata")


def expand(paths: Paths) -> list[str]:
    """The files meant by a path, glob, folder or URL, or by a list of them, each file once.

    A folder is searched to any depth, without its hidden files. A Zarr store counts as one file.
    Local paths come back absolute, so that they hold in other processes.
    """
    return list(dict.fromkeys(file for pattern in as_list(paths) for file in _match(pattern)))


def as_list(paths: Paths) -> list[str]:
    patterns = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not patterns:
        raise InputError("No files were given.")
    return [os.fspath(pattern) for pattern in patterns]


def is_zarr(path: str) -> bool:
    filesystem, root = fsspec.url_to_fs(path)
    return any(filesystem.exists(f"{root}/{marker}") for marker in _ZARR_MARKERS)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Report whatever goes wrong as a fault of this file; each library has errors of its own."""
    try:
        yield
    except MemoryError:
        raise
    except FogmapError as error:
        raise type(error)(f"{file}: {error}") from error
    except Exception as error:
        raise InputError(f"{file} cannot be read; is it cut off or damaged? ({error})") from error


def _match(pattern: str) -> list[str]:
    try:
        filesystem, path = fsspec.url_to_fs(pattern)
        # The name as it stands comes first: "data [2020].csv" is also a pattern.
        roots = [path] if filesystem.exists(path) else _visible(filesystem.glob(path))
        files = [file for root in roots for file in _files_under(filesystem, root)]
    except (OSError, ImportError, ValueError) as error:
        raise InputError(f"Cannot list {pattern}: {error}") from error
    if not files:
        raise InputError(f"No files found at {pattern}.")
    if isinstance(filesystem, LocalFileSystem):
        return files
    return [filesystem.unstrip_protocol(file) for file in files]


def _files_under(filesystem: fsspec.AbstractFileSystem, root: str) -> list[str]:
    if not filesystem.isdir(root) or is_zarr(filesystem.unstrip_protocol(root)):
        return [root]
    entries = [entry for entry in filesystem.ls(root, detail=False) if entry.rstrip("/") != root]
    return [file for entry in _visible(entries) for file in _files_under(filesystem, entry)]


def _visible(paths: Iterable[str]) -> list[str]:
    """Sorted, without what operating systems and editors leave beside people's files."""
    litter = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
    return sorted(path for path in paths if not path.rsplit("/", 1)[-1].startswith(litter))
