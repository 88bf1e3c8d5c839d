"""Zarr stores that xarray, GDAL and QGIS all open."""

import posixpath
from os import PathLike
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from dask.base import tokenize

from fogmap import progress
from fogmap.errors import InputError, OutputError, warn
from fogmap.write.destination import MARK, Destination
from fogmap.write.layers import with_flat_layers
from fogmap.write.qgis import layer_file

FORMAT = 1


def to_zarr(
    ds: xr.Dataset, path: str | PathLike, *, overwrite: bool = False, compressor: Any = None
) -> None:
    """Compute and write a result. Maps get 2-D layers for GIS, and a QGIS layer file beside them.

    The store appears only once it is complete. `overwrite` replaces a fogmap store and nothing
    else. `compressor` is a numcodecs codec; the default, zlib, is one that every GDAL has.
    """
    destination = Destination(path)
    with destination.held():
        if destination.finished() is not None:
            destination.check_replaceable(overwrite)
        write_store(ds, destination, tokenize(ds), overwrite, compressor)


def open_maps(path: str | PathLike) -> xr.Dataset:
    """`xarray.open_zarr`, for a finished fogmap store and nothing else."""
    destination = Destination(path)
    try:
        attrs = destination.finished()
    except OutputError:
        attrs = None
    if attrs is None:
        raise InputError(f"There is no finished fogmap store at {path}.")
    if attrs[MARK] > FORMAT:
        raise InputError(f"{path} is in a newer format than this version reads: upgrade fogmap.")
    return xr.open_zarr(str(destination))


def write_store(
    ds: xr.Dataset, destination: Destination, token: str, overwrite: bool, compressor: Any = None
) -> None:
    import numcodecs
    import zarr

    ds = _evenly_chunked(with_flat_layers(ds).assign_attrs({MARK: FORMAT}))
    codec = {"compressors": [compressor or numcodecs.Zlib(1)]}
    encoding = {name: dict(codec) for name in ds.variables}
    for name, variable in ds.data_vars.items():
        # A CRS is a coordinate. xarray finds it again only if each variable says so.
        if "grid_mapping" in variable.encoding:
            variable.attrs["grid_mapping"] = variable.encoding["grid_mapping"]
        if variable.dtype.kind != "f":  # xarray would encode these, so they go with the metadata.
            ds[name] = variable.compute() if variable.dtype.kind not in "iu" else variable
    ds = ds.drop_encoding().assign_coords({name: ds[name].variable.compute() for name in ds.coords})

    # Metadata and coordinates are made in memory, and held back until the chunks are written.
    held: dict[str, Any] = {}
    memory = zarr.storage.MemoryStore(held)
    ds.to_zarr(memory, zarr_format=2, consolidated=True, compute=False, encoding=encoding)
    restyle = overwrite or _is_ours(destination)
    with destination.staging(token) as folder:
        url = destination.url(folder)
        store = (
            zarr.storage.LocalStore(url)
            if destination.is_local
            else zarr.storage.FsspecStore.from_url(url)
        )
        lazy = {
            str(name): variable.data for name, variable in ds.data_vars.items() if variable.chunks
        }
        targets: Any = [_array(memory, store, name) for name in lazy]
        if lazy:
            writing = da.store(list(lazy.values()), targets, lock=False, compute=False)
            progress.compute(writing, label="Writing")
        for key in sorted(held, key=lambda key: (key == ".zmetadata", key == ".zgroup")):
            destination.filesystem.makedirs(posixpath.dirname(f"{folder}/{key}"), exist_ok=True)
            destination.filesystem.pipe_file(f"{folder}/{key}", held[key].to_bytes())
    write_layer_file(destination, restyle)


def _array(described_in: Any, store: Any, name: str) -> Any:
    """An array that writes its chunks to `store`, though its metadata is not there yet."""
    import zarr

    metadata: Any = zarr.open_array(described_in, path=name, zarr_format=2).metadata
    return zarr.Array(zarr.AsyncArray(metadata, zarr.storage.StorePath(store, name)))


def write_layer_file(destination: Destination, replace: bool) -> None:
    path, text = _layer_file(destination)
    if text and (replace or not destination.filesystem.exists(path)):
        destination.put(path, text)
    elif text and destination.filesystem.cat_file(path) != text:
        warn(f"{path} differs from fogmap's own, and is kept. Delete it to get a new one.")


def _layer_file(destination: Destination) -> tuple[str, bytes]:
    destination.filesystem.invalidate_cache()
    text = layer_file(xr.open_zarr(str(destination)), destination.name) or ""
    return f"{destination.path.removesuffix('.zarr')}.qlr", text.encode()


def _is_ours(destination: Destination) -> bool:
    """Whether the layer file of the store that is here now has not been restyled."""
    if destination.finished() is None:
        return False
    path, text = _layer_file(destination)
    return destination.filesystem.exists(path) and destination.filesystem.cat_file(path) == text


def _evenly_chunked(ds: xr.Dataset) -> xr.Dataset:
    """Zarr wants equal chunks, but for the last. No two tasks then write to one file."""
    ds = ds.copy()
    for variable in ds.variables.values():
        if variable.chunks and any(len(set(c[:-1])) > 1 or c[-1] > c[0] for c in variable.chunks):
            variable.data = variable.data.rechunk([int(np.max(sizes)) for sizes in variable.chunks])
    return ds
