"""The check that comes before any work: would writing these outputs lose a file?"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Self

import fsspec
from fsspec.implementations.local import LocalFileSystem

from fogmap.errors import OutputError
from fogmap.write.input_files import files_read

# A file's URL, its real path, or its device and inode, which its hard links share.
Identity = str | tuple[int, int]


@dataclass(frozen=True)
class Output:
    """A path that is about to be written or removed.

    `needs_overwrite` is False where whatever lies there is safe without the flag: it is fogmap's
    own earlier output, or its writer resumes it or leaves it be.
    """

    path: str | PathLike
    is_folder: bool = False
    needs_overwrite: bool = True


def check_outputs(
    outputs: Sequence[Output], inputs: Iterable[str | PathLike] = (), *, overwrite: bool
) -> None:
    """Refuse outputs that would harm an input, each other or, without `overwrite`, any file.

    `inputs` are as the user gave them: paths, folders, globs or URLs. Nothing is written.
    """
    _check_inputs_are_spared(outputs, inputs)
    _check_apart(outputs)
    for output in outputs:
        _check_writable(output, overwrite)


@dataclass(frozen=True)
class _Location:
    """Where a path leads, however it is spelt or linked."""

    identities: set[Identity]
    folders_above: set[Identity]

    @classmethod
    def of(cls, path: str | PathLike) -> Self:
        filesystem, name = fsspec.url_to_fs(str(path))
        if not isinstance(filesystem, LocalFileSystem):
            key = PurePosixPath(name)
            above = {filesystem.unstrip_protocol(str(folder)) for folder in key.parents}
            return cls({filesystem.unstrip_protocol(str(key))}, above)
        # A symbolic link lies in one folder and its target in another. Both count.
        as_named = Path(os.path.normpath(name))
        target = Path(os.path.realpath(name))
        folders = {*as_named.parents, *target.parents}
        return cls(_identities(target), set().union(*map(_identities, folders)))

    def is_at(self, other: Self) -> bool:
        return bool(self.identities & other.identities)

    def is_inside(self, other: Self) -> bool:
        return bool(self.folders_above & other.identities)


def _identities(path: Path) -> set[Identity]:
    identities: set[Identity] = {os.path.normcase(os.path.realpath(path))}
    with suppress(OSError):
        status = path.stat()
        if status.st_ino:  # Some network drives give every file the inode 0.
            identities.add((status.st_dev, status.st_ino))
    return identities


def _check_inputs_are_spared(outputs: Sequence[Output], inputs: Iterable[str | PathLike]) -> None:
    locations = [(output, _Location.of(output.path)) for output in outputs]
    for file in files_read(inputs):
        read = _Location.of(file)
        for output, written in locations:
            if written.is_at(read):
                relation = "is"
            elif read.is_inside(written):
                relation = "holds"
            elif written.is_inside(read):
                relation = "lies inside"
            else:
                continue
            raise OutputError(
                f"{output.path} {relation} the input {file}. An input is left alone, even with "
                "--overwrite. Choose another path for the output."
            )


def _check_apart(outputs: Sequence[Output]) -> None:
    locations = [(output.path, _Location.of(output.path)) for output in outputs]
    for (path, location), (other_path, other) in permutations(locations, 2):
        if location.is_at(other):
            raise OutputError(f"Two outputs would go to {path}. Give each a path of its own.")
        if location.is_inside(other):
            raise OutputError(
                f"The output {path} would lie inside the output {other_path}. "
                "Give each a path of its own."
            )


def _check_writable(output: Output, overwrite: bool) -> None:
    filesystem, name = fsspec.url_to_fs(str(output.path))
    if not output.is_folder and filesystem.isdir(name):
        raise OutputError(f"{output.path} is a folder. Give the name of a file.")
    if output.needs_overwrite and not overwrite and filesystem.exists(name):
        raise OutputError(
            f"{output.path} already exists. To replace it, pass overwrite=True or --overwrite."
        )
    if isinstance(filesystem, LocalFileSystem):
        parents = Path(os.path.realpath(name)).parents
        nearest = next((parent for parent in parents if parent.exists()), None)
        if nearest and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise OutputError(
                f"{output.path} cannot be written, as {nearest} is not a folder that you can "
                "write to. Choose another path."
            )
