"""GRIB files as lazy Datasets.

A file is scanned once, and workers go straight to the messages that they need. With cfgrib,
which takes several times as long over a scan, each worker would repeat it.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.core import indexing

from fogmap.errors import InputError, import_extra
from fogmap.read.reanalysis.containers import File, local_copy
from fogmap.read.reanalysis.layout import AXES

_NEAR_SURFACE = {"surface", "heightAboveGround", "meanSea", "cloudBase", "lowCloudLayer"}
_NEAR_SURFACE |= {"entireAtmosphere", "atmosphere", "depthBelowLandLayer", "unknown"}


def open_grib(file: File) -> list[xr.Dataset]:
    """A Dataset for each variable and grid. They are small, and can be pickled."""
    eccodes = import_extra("eccodes", "grib")
    headers: dict[tuple, tuple] = {}
    messages = defaultdict(list)
    copy = local_copy(file)
    with Path(copy.path).open("rb") as stream:
        while (message := eccodes.codes_grib_new_from_file(stream)) is not None:
            try:
                keys = ("paramId", "typeOfLevel", "md5GridSection")
                key = tuple(eccodes.codes_get(message, name) for name in keys)
                if key[1] in _NEAR_SURFACE:
                    if key not in headers:
                        headers[key] = _header(eccodes, message)
                    keys = ("validityDate", "validityTime", "offset", "totalLength")
                    messages[key].append([eccodes.codes_get_long(message, name) for name in keys])
            finally:
                eccodes.codes_release(message)
    return [_dataset(file, *headers[key], np.array(rows)) for key, rows in messages.items()]


def _header(eccodes: Any, message: int) -> tuple[str, str, np.ndarray, np.ndarray]:
    grid = eccodes.codes_get(message, "gridType")
    if grid not in ("regular_ll", "regular_gg") or eccodes.codes_get(
        message, "jPointsAreConsecutive"
    ):
        raise InputError(f"Its grid, {grid}, is not rows of latitude by columns of longitude.")
    shape = [eccodes.codes_get(message, key) for key in ("Nj", "Ni")]
    latitudes, longitudes = (
        eccodes.codes_get_array(message, key).reshape(shape) for key in ("latitudes", "longitudes")
    )
    name, unit = (eccodes.codes_get(message, key) for key in ("cfVarName", "units"))
    return name, unit, latitudes[:, 0].copy(), longitudes[0].copy()


def _dataset(
    file: File, name: str, unit: str, latitude: np.ndarray, longitude: np.ndarray, rows: np.ndarray
) -> xr.Dataset:
    times = pd.to_datetime((rows[:, 0] * 10_000 + rows[:, 1]).astype(str), format="%Y%m%d%H%M")
    array = _Messages(file, rows[:, 2:].copy(), (len(times), len(latitude), len(longitude)))
    return xr.Dataset(
        {name: (AXES, indexing.LazilyIndexedArray(array), {"units": unit})},
        {"time": times, "latitude": latitude, "longitude": longitude},
    )


class _Messages(xr.backends.BackendArray):
    dtype = np.dtype("float32")

    def __init__(self, file: File, extents: np.ndarray, shape: tuple[int, int, int]) -> None:
        self.file, self.extents, self.shape = file, extents, shape

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        eccodes = import_extra("eccodes", "grib")
        extents = self.extents[key[0]]
        fields = []
        copy = local_copy(self.file)
        with Path(copy.path).open("rb") as stream:
            for offset, length in np.atleast_2d(extents):
                stream.seek(offset)
                message = eccodes.codes_new_from_message(stream.read(length))
                eccodes.codes_set(message, "missingValue", 1e30)  # 9999 is a possible height
                field = eccodes.codes_get_values(message).reshape(self.shape[1:])[key[1:]]
                eccodes.codes_release(message)
                fields.append(np.where(field == 1e30, np.nan, field).astype(self.dtype))
        return np.stack(fields) if extents.ndim == 2 else fields[0]
