"""Progress bars for long work. They show only inside `showing`, which the command line uses."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

import dask
import xarray as xr
from dask.callbacks import Callback
from dask.typing import Key

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def showing() -> Iterator[None]:
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
    display = progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of the steps done and their total. Only the outermost bar shows."""
    display = _display.get()
    if display is None or display.tasks:
        yield lambda done, total: None
        return
    task = display.add_task(label, total=None)
    try:
        with display:
            yield lambda done, total: display.update(task, completed=done, total=total)
    finally:
        display.remove_task(task)


def track(items: Collection[T], label: str) -> Iterator[T]:
    with _bar(label) as update:
        for done, item in enumerate(items):
            update(done, len(items))
            yield item
        update(len(items), len(items))


def compute(*lazy: object, label: str) -> tuple:
    """`dask.compute`, on whichever scheduler is active."""
    # Given a whole Dataset, dask loses a variable that also feeds another. Its arrays are safe.
    arrays = (_arrays_of(each) if isinstance(each, xr.Dataset) else each for each in lazy)
    pairs = zip(lazy, _compute(*arrays, label=label), strict=True)
    return tuple(_filled(a, b) if isinstance(a, xr.Dataset) else b for a, b in pairs)


def _arrays_of(ds: xr.Dataset) -> dict:
    return {name: variable.data for name, variable in ds.variables.items() if variable.chunks}


def _filled(ds: xr.Dataset, arrays: dict) -> xr.Dataset:
    ds = ds.copy()
    for name, values in arrays.items():
        ds.variables[name].data = values
    return ds


def _compute(*lazy: object, label: str) -> tuple:
    if _display.get() is None:
        return dask.compute(*lazy)
    with _bar(label) as update:
        if dask.config.get("scheduler", None) == "dask.distributed":
            from distributed import as_completed, futures_of

            started = dask.persist(*lazy)
            futures = futures_of(started)
            for done, future in enumerate(as_completed(futures), 1):
                if future.status == "error":
                    future.result()
                update(done, len(futures))
            return dask.compute(*started)

        def after_task(_key: Key, _result: object, _graph: dict, state: dict, _worker: int) -> None:
            done = len(state["finished"])
            update(done, done + sum(len(state[k]) for k in ("ready", "waiting", "running")))

        with Callback(posttask=after_task):
            return dask.compute(*lazy)
