"""Cloud-Optimised GeoTIFF, with a named band for each period."""

from itertools import pairwise, product
from os import PathLike
from pathlib import Path

import dask.array as da
import numpy as np
import xarray as xr

from fogmap import progress
from fogmap.atomic import replacing
from fogmap.count.climatology import count_name
from fogmap.errors import OutputError
from fogmap.write.layers import ANNUAL, LABELS, flat_layers, periods_of, quantity, years_text
from fogmap.write.qgis import style_file
from fogmap.write.raster import Raster

WINDOW_BYTES = 64 * 2**20
CACHE_BYTES = 64 * 2**20


def to_geotiff(maps: xr.Dataset, path: str | PathLike, *, overwrite: bool = False) -> None:
    """Compute and write fog days or fog hours, with a QGIS style (.qml) beside the file.

    The bands are the means (`fog_days_DJF` ... `fog_days_annual`), each year's maps
    (`fog_days_2020_DJF` ...), and then the intervals and applicability of the means.
    """
    import rasterio
    import rasterio.shutil

    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"{path} must end in .tif or .tiff.")
    name, raster = count_name(maps), Raster.of(maps)
    bands = _bands(maps, raster)
    labels = [label for label in LABELS if f"{name}_{label}" in bands]
    tags = {key: str(value) for key, value in maps.attrs.items() if key != "interval_offsets"}
    tags |= {"quantity": quantity(maps), "means": years_text(maps)}

    with replacing(path, overwrite=overwrite) as new, rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
        # A COG can only be made as a copy of a finished file.
        plain, highest = new.with_suffix(".plain"), np.full(len(labels), -1.0)
        with rasterio.open(
            plain, "w", "GTiff", raster.shape[1], raster.shape[0], len(bands),
            raster.crs.to_wkt(), raster.transform, "float32", np.nan,
            tiled=True, interleave="band", bigtiff="if_safer",
        ) as file:  # fmt: skip
            file.descriptions = tuple(bands)
            file.update_tags(**tags)
            stack = da.stack([da.asarray(band.data) for band in bands.values()])
            for rows, columns in progress.track(_windows(stack), "Writing"):
                values = stack[:, slice(*rows), slice(*columns)].compute()
                file.write(values, window=(rows, columns))
                highest = np.fmax(highest, np.fmax.reduce(values[: len(labels)], axis=(1, 2)))
        rasterio.shutil.copy(
            plain, new, driver="COG", compress="deflate", level=1, predictor="yes", blocksize=256,
            resampling="nearest", bigtiff="if_safer",
        )  # fmt: skip
    # GDAL would go on using the statistics of the file that was replaced.
    Path(f"{path}.aux.xml").unlink(missing_ok=True)
    with replacing(Path(path).with_suffix(".qml")) as new:
        new.write_text(style_file(dict(zip(labels, highest, strict=True))), "utf-8")


def _bands(maps: xr.Dataset, raster: Raster) -> dict[str, xr.Variable]:
    name, layers = count_name(maps), flat_layers(maps).variables
    bands = {key: layers[key] for label in LABELS if (key := f"{name}_{label}") in layers}
    for year in maps.year.values if "year" in maps.dims else ():
        for label, period in periods_of(maps.sel(year=year)).items():
            key = f"{name}_{year}_{label}".removesuffix(f"_{ANNUAL}")
            bands[key] = period[name].variable.transpose(*raster.dims).astype("f4")
    return bands | {str(key): layer for key, layer in layers.items()}


def _windows(stack: da.Array) -> list[tuple[tuple[int, int], ...]]:
    """Ranges of rows and columns. They hold whole chunks, so that none is computed twice."""
    side = (WINDOW_BYTES / stack.itemsize / len(stack)) ** 0.5
    ranges = []
    for sizes in stack.chunks[1:]:
        edges = np.cumsum([0, *sizes]).tolist()
        ranges.append(pairwise([*edges[: -1 : max(int(side // max(sizes)), 1)], edges[-1]]))
    return list(product(*ranges))
