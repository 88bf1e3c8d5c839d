"""Zarr stores that xarray, GDAL and QGIS all open."""

import posixpath
from collections.abc import Hashable
from os import PathLike

import dask.array as da
import numcodecs
import numpy as np
import xarray as xr
import zarr
from dask.base import tokenize
from numcodecs.abc import Codec
from zarr.abc.buffer import Buffer

from fogmap import progress
from fogmap.count.ground import GROUND
from fogmap.errors import InputError, OutputError
from fogmap.internals.of_zarr import array_without_metadata
from fogmap.maps.captions import described_as_selected
from fogmap.maps.difference import as_difference, is_difference
from fogmap.maps.kinds import has_values, is_change
from fogmap.maps.views import without_flat_layers
from fogmap.write.destination import MARK, RECORD, Destination
from fogmap.write.gis_layers import with_flat_layers
from fogmap.write.gis_points import POINTS_FILE, points_layer_file, points_text
from fogmap.write.guard import Output, check_outputs
from fogmap.write.netcdf import is_netcdf, open_netcdf
from fogmap.write.qgis import layer_file
from fogmap.write.seal import write_style

FORMAT = 1
GROUND_CHUNK = 1024


def to_zarr(
    ds: xr.Dataset,
    path: str | PathLike,
    *,
    overwrite: bool = False,
    compressor: Codec | None = None,
) -> None:
    """Compute and write a result. Maps get 2-D layers for GIS, and a QGIS layer file beside them.

    The store appears only once it is complete. `overwrite` replaces a fogmap store and nothing
    else. `compressor` is a numcodecs codec; the default, zlib, is one that every GDAL has.
    """
    check_outputs(store_outputs(path), overwrite=overwrite)
    destination = Destination(path)
    with destination.held():
        if destination.finished() is not None:
            destination.check_replaceable(overwrite)
        if destination.saved_pieces():
            destination.check_replaceable(overwrite, "is partly done by a batch run")
        write_store(ds, destination, tokenize(ds), overwrite, compressor)


def store_outputs(path: str | PathLike) -> list[Output]:
    """Every path that goes with a store. Their writers look at what lies there already."""
    destination = Destination(path)
    return [
        Output(str(destination), is_folder=True, needs_overwrite=False),
        Output(destination.url(destination.work), is_folder=True, needs_overwrite=False),
        Output(destination.layer_file, needs_overwrite=False),
    ]


def open_maps(path: str | PathLike) -> xr.Dataset:
    """The result in a finished fogmap store, lazily, or in a .nc file from `to_netcdf`.

    What the store holds only for GIS or for resuming is left out, since it describes the whole
    store and would be wrong for a selection. `xarray.open_zarr` shows all of it.
    """
    if is_netcdf(path):
        return open_netcdf(path)
    destination = Destination(path)
    try:
        attrs = destination.finished()
    except OutputError:
        attrs = None
    if attrs is None:
        raise InputError(f"There is no finished fogmap store at {path}.")
    if attrs[MARK] > FORMAT:
        raise InputError(f"{path} is in a newer format than this version reads: upgrade fogmap.")
    ds = xr.open_zarr(str(destination)).drop_encoding()
    if has_values(ds):
        ds = without_flat_layers(ds)
    ds.attrs.pop(RECORD, None)
    for variable in ds.variables.values():
        variable.attrs.pop("_CRS", None)  # GDAL's copy of the CRS, which NetCDF cannot hold.
        if all(ds.sizes.get(axis, 0) > 1 for axis in ("x", "y")):
            variable.attrs.pop("GeoTransform", None)  # The axes say the same, and stay true.
    return ds


def write_store(
    ds: xr.Dataset,
    destination: Destination,
    token: str,
    overwrite: bool,
    compressor: Codec | None = None,
    *,
    record: str | None = None,
) -> None:
    """Write the store, in place of any that is there. The caller holds the destination.

    Without `overwrite`, a restyled layer file and files that the user put into the old store are
    kept. `record` is what went into a batch map.
    """
    ds = (described_as_selected(ds) if has_values(ds) else ds).assign_attrs({MARK: FORMAT})
    ds.attrs.pop(RECORD, None)  # A record that came with the maps is of the store they came from.
    if record:
        ds.attrs[RECORD] = record
    stored = _as_stored(ds)
    # Metadata and coordinates are held back until the chunks are written. xarray would write them
    # first, and in an object store an interrupted map would then open, with holes.
    held = _held_back(stored, compressor)
    with destination.staging(token, keep_additions=not overwrite) as folder:
        written = _write_chunks(stored, held, destination, folder)
        # Only the values show a difference, and reading them back spares computing them twice.
        if not record and _holds_counts(ds) and is_difference(written):
            difference = _as_stored(as_difference(ds))
            for name in set(stored.data_vars) - set(difference.data_vars):
                destination.remove_array(folder, str(name))
            held = _held_back(difference, compressor)
            written = as_difference(written)
        if points := points_text(written):
            destination.filesystem.pipe_file(f"{folder}/{POINTS_FILE}", points.encode())
        for key in sorted(held, key=lambda key: (key == ".zmetadata", key == ".zgroup")):
            destination.filesystem.makedirs(posixpath.dirname(f"{folder}/{key}"), exist_ok=True)
            destination.filesystem.pipe_file(f"{folder}/{key}", held[key].to_bytes())
    write_layer_file(destination, overwrite)


def write_layer_file(destination: Destination, overwrite: bool) -> None:
    destination.filesystem.invalidate_cache()
    store = xr.open_zarr(str(destination))
    if text := layer_file(store, destination.name) or points_layer_file(store, destination.name):
        write_style(destination.layer_file, text, destination.name, overwrite)


def _holds_counts(ds: xr.Dataset) -> bool:
    return has_values(ds) and not is_change(ds)


def _as_stored(ds: xr.Dataset) -> xr.Dataset:
    """With the layers for GIS, and with only plain numbers left lazy."""
    ds = _evenly_chunked(with_flat_layers(ds))
    for name, variable in ds.data_vars.items():
        # A CRS is a coordinate. xarray finds it again only if each variable says so.
        if "grid_mapping" in variable.encoding:
            variable.attrs["grid_mapping"] = variable.encoding["grid_mapping"]
        if variable.dtype.kind not in "fiu":  # xarray encodes these, so they go with the metadata.
            ds[name] = variable.compute()
    coordinates = {name: _coordinate_as_stored(ds, name) for name in ds.coords}
    return ds.assign_coords(coordinates).drop_encoding()


def _coordinate_as_stored(ds: xr.Dataset, name: Hashable) -> xr.Variable:
    """The ground is as large as a map, so it is written in chunks like one."""
    variable = ds.variables[name]
    if name in GROUND and variable.ndim == 2:
        return variable.chunk(dict.fromkeys(variable.dims, GROUND_CHUNK))
    return variable.compute()


def _held_back(ds: xr.Dataset, compressor: Codec | None) -> dict[str, Buffer]:
    """The store's files by name, but for the chunks of lazy variables."""
    codec = compressor or numcodecs.Zlib(1)
    encoding = {name: {"compressors": [codec]} for name in ds.variables}
    files: dict[str, Buffer] = {}
    memory = zarr.storage.MemoryStore(files)
    ds.to_zarr(memory, zarr_format=2, consolidated=True, compute=False, encoding=encoding)
    return files


def _write_chunks(
    ds: xr.Dataset, held: dict[str, Buffer], destination: Destination, folder: str
) -> xr.Dataset:
    """Compute the lazy variables into `folder`. Returns `ds` with those read from there."""
    url = destination.url(folder)
    store = (
        zarr.storage.LocalStore(url)
        if destination.is_local
        else zarr.storage.FsspecStore.from_url(url)
    )
    names = [str(name) for name, variable in ds.data_vars.items() if variable.chunks]
    targets = [
        array_without_metadata(name, zarr.storage.MemoryStore(held), store) for name in names
    ]
    if names:
        sources = [ds[name].data for name in names]
        writing = da.store(sources, targets, lock=False, compute=False)  # type: ignore[arg-type]
        progress.compute(writing, label="Writing")
    # The ground comes last, or it could still be written into the folder of a map that has failed.
    for name in (str(name) for name in ds.coords if ds[name].chunks):
        target = array_without_metadata(name, zarr.storage.MemoryStore(held), store)
        for chunk in da.core.slices_from_chunks(ds[name].chunks):
            target[chunk] = ds[name].variable[chunk].values
    written = ds.copy()
    for name, target in zip(names, targets, strict=True):
        written.variables[name].data = da.from_array(target, ds[name].data.chunks, name=False)
    return written


def _evenly_chunked(ds: xr.Dataset) -> xr.Dataset:
    """Zarr wants equal chunks, but for the last. No two tasks then write to one file."""
    ds = ds.copy()
    for variable in ds.variables.values():
        if variable.chunks and any(len(set(c[:-1])) > 1 or c[-1] > c[0] for c in variable.chunks):
            variable.data = variable.data.rechunk([int(np.max(sizes)) for sizes in variable.chunks])
    return ds
