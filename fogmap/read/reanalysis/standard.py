"""The standard form of a cube that the user opened or built."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from fogmap.read.reanalysis import accumulation
from fogmap.read.reanalysis.accumulation import Accumulations, Series
from fogmap.read.reanalysis.chunks import chunk_sizes
from fogmap.read.reanalysis.layout import AXES, HOUR, tidy, unwrapped
from fogmap.read.reanalysis.variables import (
    UNITS,
    UNNAMED_SOURCE,
    ingredients,
    is_rate,
    is_standard,
    standard_attrs,
    standard_values,
)


def standardise(
    ds: xr.Dataset,
    *,
    variables: Mapping[str, str] | None = None,
    accumulations: Accumulations = None,
) -> xr.Dataset:
    """Give a cube the names, units and hourly amounts that `open_reanalysis` gives to files.

    Only a small sample of each accumulated variable is read, and doing it twice changes nothing.
    Any time step is accepted, but running totals are differenced only in hourly data.
    Unknown variables and the order of latitudes are kept.
    """
    ds = _sorted(tidy(ds, variables))
    names = [str(name) for name in ds.data_vars]
    stored = {name: _standard_variable(ds, name) for name in names}
    hourly = "time" in ds.dims and (np.diff(ds["time"].values) == HOUR).any()
    series = {
        name: _series(variable, ds["time"].values)
        for name, variable in stored.items()
        if hourly and variable.dims == AXES and accumulation.may_be_running(name, variable.attrs)
    }
    for name, storage in accumulation.decide(series, accumulations).items():
        variable = _lazy(stored[name], ds)
        if storage == "running":
            variable = _differenced(name, variable, ds["time"].values)
        elif storage:
            variable = variable.copy(data=accumulation.without_negatives(name, variable.data))
        variable.attrs = variable.attrs | accumulation.mark(name, storage)
        variable.encoding = {}
        stored[name] = variable
    result = ds.assign(stored).drop_vars(["expver", "number"], errors="ignore")
    return result.assign_attrs(source=ds.attrs.get("source", UNNAMED_SOURCE))


def _sorted(ds: xr.Dataset) -> xr.Dataset:
    longitudes = unwrapped(ds["longitude"].values)
    if not np.array_equal(longitudes, ds["longitude"].values):
        ds = ds.assign_coords(longitude=ds["longitude"].copy(data=longitudes.round(6)))
    for axis in {"time", "longitude"} & set(ds.dims):
        index = ds.indexes[axis]
        if not (index.is_monotonic_increasing and index.is_unique):
            ds = ds.isel({axis: np.unique(index.values, return_index=True)[1]})
    return ds


def _standard_variable(ds: xr.Dataset, name: str) -> xr.Variable:
    variable = ds.variables[name].copy(deep=False)
    if name not in UNITS and "expver" not in variable.dims:
        return variable
    attrs = standard_attrs(name, variable.attrs)
    if is_rate(name, variable.attrs):
        attrs |= accumulation.mark(name, "hourly")
    if not is_standard(name, variable):
        needed = {key: _lazy(one, ds) for key, one in ingredients(ds, name).items()}
        variable = standard_values(needed, name).astype("float32")
    # The packing of one file does not fit the values of another, nor converted ones.
    variable.encoding = {}
    variable.attrs = attrs
    return variable


def _lazy(variable: xr.Variable, ds: xr.Dataset) -> xr.Variable:
    """Arithmetic would otherwise load a file that was opened without dask."""
    if variable.chunks or variable.ndim < 2:
        return variable.copy(deep=False)
    sizes = chunk_sizes(ds.coords)
    return variable.chunk({dim: sizes.get(dim, -1) for dim in variable.dims})


def _series(variable: xr.Variable, times: np.ndarray) -> Series:
    return Series(times, variable.shape[1:], lambda *block: variable[block].values)


def _differenced(name: str, totals: xr.Variable, times: np.ndarray) -> xr.Variable:
    follows = np.append(False, np.diff(times) == HOUR)
    before = totals.shift(time=1).where(xr.Variable("time", follows))
    first_hour = accumulation.starts_day(times)[:, None, None]
    amounts = accumulation.hourly_amounts(name, totals.data, before.data, first_hour)
    return totals.copy(data=amounts.astype("float32"))
