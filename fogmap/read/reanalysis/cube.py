"""Many weather files as one lazy cube."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import dask.array as da
import numpy as np
import xarray as xr
from dask.base import tokenize

from fogmap.calendar.clock import HOUR
from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.provenance import as_read_from
from fogmap.read.files import Paths, naming
from fogmap.read.ranges import RANGES
from fogmap.read.reanalysis import accumulation, hours
from fogmap.read.reanalysis.accumulation import Accumulations, StoredValues
from fogmap.read.reanalysis.axes import AXES
from fogmap.read.reanalysis.chunks import chunk_sizes
from fogmap.read.reanalysis.containers import find
from fogmap.read.reanalysis.field import Field
from fogmap.read.reanalysis.piece import Piece, scan
from fogmap.read.reanalysis.regrid import are_aligned, cut_to, spacing, union
from fogmap.read.reanalysis.variables import UNNAMED_SOURCE, standard_attrs, stored_to_short


def open_reanalysis(
    paths: Paths,
    *,
    bbox: Sequence[float] | None = None,
    period: hours.Period | None = None,
    variables: Mapping[str, str] | None = None,
    accumulations: Accumulations = None,
) -> xr.Dataset:
    """Open hourly weather as a lazy Dataset (time, latitude, longitude).

    Variables get ERA5's short names and SI units, and accumulations become hourly amounts.
    The finest grid among the files is the cube's; coarser variables are interpolated onto it.

    Parameters
    ----------
    paths
        A path, glob, folder or URL, or a list of them: NetCDF, GRIB, ZIP or Zarr.
    bbox
        (west, south, east, north) in degrees. Leave a margin around the map, for kriging.
    period
        Such as ``("2015", "2020-06")`` or ``"2015"``; both ends count in full.
    variables
        Names in the files, with the short name for each: ``{"air_temperature": "t2m"}``.
    accumulations
        ``"hourly"`` or ``"running"``, or one for each variable, where the values cannot tell.
    """
    names = stored_to_short(variables)
    pieces = _by_variable([piece for file in find(paths) for piece in scan(file, names)])
    if unmatched := [stored for stored, short in names.items() if short not in pieces]:
        raise InputError(f"No file has {unmatched}. The variables found are {sorted(pieces)}.")
    held = {name: _times(group) for name, group in pieces.items() if group[0].times is not None}
    if not held:
        raise InputError(f"{paths} has no variable that changes with time: not hourly weather.")

    leader = min(held, key=lambda name: (round(spacing(pieces[name][0].grid), 3), name != "t2m"))
    grid = union(dict.fromkeys(piece.grid for piece in pieces[leader]))
    finest = [name for name in held if are_aligned(pieces[name][0].grid, grid)]
    times = np.unique(np.concatenate([held[name] for name in {leader, *finest}]))
    times = times if period is None else hours.within(times, period)
    with naming(pieces[leader][0].file):
        hours.check_hourly(times)
    hours.report_gaps(times, held)

    fields = _fields(pieces, grid, grid if bbox is None else cut_to(grid, bbox), times)
    _settle_storage(fields, held, accumulations)
    _check_values(fields)
    _report_conflicts(fields)
    sources = sorted({piece.source for piece in pieces[leader] if piece.source})
    ds = _dataset(fields, fields[leader].grid, times, names)
    ds.attrs["source"] = "; ".join(sources) or UNNAMED_SOURCE
    ds.encoding["files"] = _provenance(fields)
    used = [piece for field in fields.values() for piece in field.pieces]
    credits = (credit for piece in used for credit in piece.credits)
    return as_read_from(ds, (piece.file for piece in used), credits)


def _by_variable(pieces: list[Piece]) -> dict[str, list[Piece]]:
    """The pieces of each variable on its finest grid, final data before preliminary."""
    groups = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.preliminary_share):
        groups[piece.name].append(piece)
    for name, group in groups.items():
        if timed := [piece for piece in group if piece.times is not None]:
            finest = min(spacing(piece.grid) for piece in timed)
            groups[name] = [piece for piece in timed if spacing(piece.grid) <= 1.01 * finest]
            if len(groups[name]) < len(timed) and len(_times(groups[name])) < len(_times(timed)):
                warn(f"{name} is on several grids. The hours of the coarser ones are left out.")
    return groups


def _times(pieces: list[Piece]) -> np.ndarray:
    return np.unique(np.concatenate([piece.times for piece in pieces if piece.times is not None]))


def _fields(
    pieces: Mapping[str, list[Piece]], whole: Grid, grid: Grid, times: np.ndarray
) -> dict[str, Field]:
    fields = {}
    for name, group in pieces.items():
        if group[0].times is not None:
            fields[name] = Field(name, group, grid, times)
        # The terrain of another grid is not the terrain that this weather was computed on.
        elif aligned := [piece for piece in group if are_aligned(piece.grid, whole)]:
            fields[name] = Field(name, aligned, grid, None)
    for name, field in fields.items():
        covered = np.zeros(field.shape[-2:], bool)
        for rows, columns in field.taps.values():
            covered |= np.outer(~rows.outside, ~columns.outside)
        if not covered.all():
            warn(f"{name} covers only {covered.mean():.0%} of the grid; the rest is missing.")
    return fields


def _settle_storage(
    fields: Mapping[str, Field], held: Mapping[str, np.ndarray], accumulations: Accumulations
) -> None:
    series = {
        name: _series(field, held[name])
        for name, field in fields.items()
        if name in held
        and any(accumulation.may_be_running(name, piece.attrs) for piece in field.pieces)
    }
    decided = accumulation.decide(series, accumulations)
    for name in accumulation.ACCUMULATED & held.keys():
        given = accumulation.stated(name, accumulations)
        # Rates and fogmap's own output claim to be hourly, and are held to it as they are read.
        fields[name].storage = decided.get(name, given or "hourly")
        fields[name].stated = bool(given)


def _series(field: Field, held: np.ndarray) -> StoredValues:
    assert field.times is not None
    # A short period may not tell by itself, so the days either side count too.
    times = held[(held >= field.times[0] - 48 * HOUR) & (held <= field.times[-1] + 48 * HOUR)]
    rows, columns = map(np.arange, field.shape[1:])
    return StoredValues(
        times,
        field.shape[1:],
        lambda hours, down, across: field.stored(times[hours], rows[down], columns[across]),
        origin=round(spacing(field.pieces[0].grid), 3),
    )


def _check_values(fields: Mapping[str, Field]) -> None:
    """Reading checks values against their unit. A little is read now, to refuse them early."""
    first_hour = (slice(1),)
    for name, field in fields.items():
        if name in RANGES and name not in accumulation.ACCUMULATED and field.times is not None:
            field[first_hour]


def _report_conflicts(fields: Mapping[str, Field]) -> None:
    """Overlapping downloads of one source agree, so one shared hour is compared."""
    conflicts = []
    for name, field in fields.items():
        if field.times is None:
            continue
        own = np.concatenate([piece.times for piece in field.pieces if piece.times is not None])
        times, counts = np.unique(own, return_counts=True)
        if len(shared := np.intersect1d(times[counts > 1], field.times)):
            block = (shared[[len(shared) // 2]], *map(np.arange, field.shape[1:]))
            first = field.stored(*block)
            last = replace(field, pieces=field.pieces[::-1]).stored(*block)
            if (np.abs(first - last) > 1e-3 * np.nan_to_num(np.abs(first)).max() + 1e-5).any():
                conflicts.append(name)
    if conflicts:
        warn(
            f"Files overlap in time and disagree on {', '.join(conflicts)}. Final data are used "
            "before preliminary, and otherwise the file that comes first."
        )


def _provenance(fields: Mapping[str, Field]) -> list[tuple]:
    """(name, version, first hour, last hour) of each file; terrain has None for its hours."""
    spans = {
        (str(piece.file), piece.file.version)
        + ((None, None) if piece.times is None else (piece.times.min(), piece.times.max())): None
        for field in fields.values()
        for piece in field.pieces
    }
    return list(spans)


def _dataset(
    fields: Mapping[str, Field], grid: Grid, times: np.ndarray, names: Mapping[str, str]
) -> xr.Dataset:
    ds = xr.Dataset(
        coords={
            "time": times,
            "latitude": ("latitude", grid.y, {"units": "degrees_north"}),
            "longitude": ("longitude", grid.x, {"units": "degrees_east"}),
        }
    )
    sizes = chunk_sizes(ds.coords)
    variables = {}
    for name, field in fields.items():
        dims = AXES[-field.ndim :]
        files = [repr(piece.file) for piece in field.pieces]
        token = tokenize(files, names, field.storage, times, grid.y, grid.x)
        array = da.from_array(
            field,
            chunks=tuple(sizes[dim] for dim in dims),
            name=f"{name}-{token}",
            fancy=False,
            meta=np.empty((0,) * field.ndim, field.dtype),
        )
        attrs = standard_attrs(name, field.pieces[0].attrs) | accumulation.mark(name, field.storage)
        variables[name] = (dims, array, attrs)
    return ds.assign(variables)
