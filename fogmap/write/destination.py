"""Where a store goes, and how it gets there whole or not at all.

On a disk it is built aside and renamed into place. An object store cannot rename, so there the
metadata goes last: until then, nothing opens it.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import fsspec
from filelock import FileLock, Timeout
from fsspec.implementations.local import LocalFileSystem

from fogmap.atomic import put
from fogmap.errors import OutputError

MARK = "fogmap_format"


class Destination:
    def __init__(self, path: str | PathLike) -> None:
        self.filesystem, name = fsspec.url_to_fs(str(path))
        self.is_local = isinstance(self.filesystem, LocalFileSystem)
        self.path = str(Path(name).resolve()) if self.is_local else name.rstrip("/")
        self.work = f"{self.path}.partial"

    def url(self, path: str) -> str:
        return path if self.is_local else self.filesystem.unstrip_protocol(path)

    def __str__(self) -> str:
        return self.url(self.path)

    @cached_property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def finished(self) -> dict[str, Any] | None:
        """The attributes of the finished fogmap store here, or None if the place is free."""
        self.filesystem.invalidate_cache()
        with suppress(OSError, ValueError, LookupError, TypeError):
            attrs = json.loads(self.filesystem.cat_file(f"{self.path}/.zmetadata"))["metadata"][
                ".zattrs"
            ]
            if MARK in attrs:
                return attrs
        ours = not self.is_local and self.filesystem.exists(f"{self.work}/claim")
        if not ours and self.filesystem.exists(self.path) and self.filesystem.ls(self.path):
            raise OutputError(f"{self} exists and is not a fogmap store, so it is left alone.")
        return None

    def check_replaceable(self, overwrite: bool, reason: str = "already exists") -> None:
        if not self.is_local:
            raise OutputError(
                f"{self} {reason}, and an object store cannot replace it safely. "
                "Write to a new path."
            )
        if not overwrite:
            raise OutputError(
                f"{self} {reason}. To replace it, pass overwrite=True or --overwrite."
            )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out, and report a failure to write as one."""
        with ExitStack() as stack:
            try:
                if self.is_local:
                    self._lock(stack)
                yield
            except Timeout as error:
                raise OutputError(f"Another run is writing {self}.") from error
            except OSError as error:
                raise OutputError(f"{self} cannot be written: {error}") from error

    def _lock(self, stack: ExitStack) -> None:
        work = Path(self.work)
        if work.exists() and any(work.iterdir()) and not (work / "lock").exists():
            raise OutputError(f"{work} is in the way and is not fogmap's, so it is left alone.")
        work.mkdir(parents=True, exist_ok=True)
        (work / "lock").touch()
        # The system lifts this lock when its process dies, however it dies.
        stack.enter_context(FileLock(work / "lock", timeout=0))
        stack.callback(self._remove_if_idle)
        if (work / "old").exists() and not Path(self.path).exists():
            (work / "old").rename(self.path)  # The last run died between its two renames.

    def _remove_if_idle(self) -> None:
        if [path.name for path in Path(self.work).iterdir()] == ["lock"]:
            shutil.rmtree(self.work, ignore_errors=True)

    def put(self, path: str, content: bytes) -> None:
        put(self.url(path), content)

    def claim(self, token: str) -> str:
        """Record what is being written here, unless something is on record. Returns the record."""
        with suppress(FileExistsError):
            self.filesystem.pipe_file(f"{self.work}/claim", token.encode(), mode="create")
        return self.filesystem.cat_file(f"{self.work}/claim").decode()

    @contextmanager
    def staging(self, token: str) -> Iterator[str]:
        """Yields where to write. Leaving without an error puts that in place."""
        if not self.is_local:
            # Two runs with one token write the same bytes, so they cannot spoil each other.
            if self.claim(token) != token:
                raise OutputError(
                    f"Another run has begun {self}. "
                    f"If it has died, delete that and {self.url(self.work)}."
                )
            yield self.path
        else:
            new, old, final = Path(self.work, "new"), Path(self.work, "old"), Path(self.path)
            for stale in (new, old):
                shutil.rmtree(stale, ignore_errors=True)
            try:
                yield str(new)
                if final.exists():
                    final.rename(old)
                new.rename(final)
            finally:
                shutil.rmtree(new, ignore_errors=True)
        self.clear_work()

    def clear_work(self) -> None:
        self.filesystem.invalidate_cache()
        with suppress(FileNotFoundError):  # Another run of the same job may have been first.
            for entry in self.filesystem.ls(self.work, detail=False):
                if not entry.endswith("/lock"):
                    self.filesystem.rm(entry, recursive=True)
