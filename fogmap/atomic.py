"""Single files that appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec

from fogmap.errors import OutputError


@contextmanager
def replacing(path: str | PathLike, *, overwrite: bool = True) -> Iterator[Path]:
    """Yields a path in a scratch folder. Leaving without an error moves that file to `path`."""
    if "://" in str(path):
        raise OutputError(f"{path} is not on a disk. Only Zarr can go to an object store.")
    final = Path(path).expanduser().resolve()
    if final.is_dir():
        raise OutputError(f"{path} is a folder. Give the name of a file.")
    if final.exists() and not overwrite:
        raise OutputError(
            f"{path} already exists. To replace it, pass overwrite=True or --overwrite."
        )
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".fogmap-", final.parent) as scratch:
            yield Path(scratch, final.name)
            Path(scratch, final.name).replace(final)
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error}") from error


def put(path: str | PathLike, content: bytes) -> None:
    """Write a file on a disk or in an object store, where that is whole or nothing by itself."""
    filesystem, name = fsspec.url_to_fs(str(path))
    if "file" in filesystem.protocol:
        with replacing(name) as temporary:
            temporary.write_bytes(content)
        return
    try:
        filesystem.pipe_file(name, content)
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error}") from error
