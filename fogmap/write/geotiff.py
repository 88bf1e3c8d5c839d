"""Cloud-Optimised GeoTIFF, with a named band for each period."""

from itertools import pairwise, product
from os import PathLike
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
import xarray as xr

from fogmap import progress
from fogmap.atomic import replacing
from fogmap.count.ground import GROUND
from fogmap.errors import OutputError
from fogmap.geo.grid import Grid
from fogmap.maps.captions import described_as_selected, quantity, years_text
from fogmap.maps.difference import Signs, as_difference, is_difference, signs_of
from fogmap.maps.kinds import is_anomaly, is_change, is_signed, value_name
from fogmap.maps.layers import ANNUAL, check_dims, periods_of
from fogmap.maps.views import View, by_visibility, parsed_layer_name, without_flat_layers
from fogmap.write.destination import MARK, RECORD
from fogmap.write.gis_layers import LATEST_YEARS, flat_layers
from fogmap.write.gis_scales import LayerScales, sample_stride
from fogmap.write.guard import Output, check_outputs
from fogmap.write.qgis import style_file
from fogmap.write.seal import write_style

WINDOW_BYTES = 64 * 2**20
CACHE_BYTES = 64 * 2**20
# GDAL prefers these side files' statistics, CRS and overviews to the GeoTIFF's own.
GDAL_SIDE_FILES = (".aux.xml", ".ovr")
# The tag for the grid that a batch record is true of. GDAL copies tags into a cut or warped file.
RECORDED_GRID = "fogmap_grid"
# A style shows one band, and can fade it by another. That marks a trend's significance.
OPACITY, OPAQUE, FADED = "opacity", 255, 70


def to_geotiff(maps: xr.Dataset, path: str | PathLike, *, overwrite: bool = False) -> None:
    """Compute and write fog days or fog hours, or their change, with a QGIS style (.qml) beside it.

    The bands are the means (`fog_days_DJF` ... `fog_days_annual`), each year's maps
    (`fog_days_2020_DJF` ...), and then the intervals and applicability of the means.
    Without `overwrite` no file is replaced, and a style that you have changed is kept.
    """
    check_outputs(geotiff_outputs(path), overwrite=overwrite)
    write_geotiff(maps, path, overwrite)


def is_geotiff(path: str | PathLike) -> bool:
    return Path(path).suffix.lower() in (".tif", ".tiff")


def geotiff_outputs(path: str | PathLike) -> list[Output]:
    """Every path that `to_geotiff` writes or removes."""
    if not is_geotiff(path):
        raise OutputError(f"{path} must end in .tif or .tiff.")
    if "://" in str(path):
        raise OutputError(f"{path} is not on a disk. Only Zarr can go to an object store.")
    path = Path(path).expanduser()
    return [
        Output(path),
        *(Output(f"{path}{suffix}") for suffix in GDAL_SIDE_FILES),
        Output(path.with_suffix(".qml"), needs_overwrite=False),
    ]


def recorded_in(path: str | PathLike) -> str | None:
    """What went into this GeoTIFF, if it is a batch map."""
    try:
        with rasterio.open(Path(path).expanduser()) as file:
            tags = file.tags()
            size = _grid_text(file.count, file.shape)
    except rasterio.RasterioIOError:
        return None
    return tags.get(RECORD) if tags.get(RECORDED_GRID, size) == size else None


def write_geotiff(
    maps: xr.Dataset, path: str | PathLike, overwrite: bool, *, record: str | None = None
) -> None:
    """Write the file and its style. `record` is what went into a batch map."""
    check_dims(maps, also=["visibility"])
    path = Path(path).expanduser()
    maps = without_flat_layers(described_as_selected(maps))
    maps = maps.drop_vars([*GROUND, f"{value_name(maps)}_members"], errors="ignore")
    grid = Grid.of_map(maps)
    with replacing(path, overwrite=overwrite) as new, rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
        # A COG can only be made as a copy of a finished file.
        draft = new.with_suffix(".plain")
        signs = _write_draft(maps, grid, draft)
        if not record and not is_change(maps) and is_difference(maps, signs):
            maps = as_difference(maps)
            draft = _with_first_bands(draft, len(_band_names(maps, grid)))
        with rasterio.open(draft, "r+") as file:
            style = _style(maps, file)
            file.update_tags(**_tags(maps))
            if record:
                size = _grid_text(file.count, file.shape)
                file.update_tags(**{RECORD: record, RECORDED_GRID: size})
        rasterio.shutil.copy(
            draft, new, driver="COG", compress="deflate", level=1, predictor="yes", blocksize=256,
            resampling="nearest", bigtiff="if_safer",
        )  # fmt: skip
    if overwrite:
        for suffix in GDAL_SIDE_FILES:
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    write_style(str(path.with_suffix(".qml")), style, path.name, overwrite)


def _write_draft(maps: xr.Dataset, grid: Grid, path: Path) -> list[Signs]:
    """Returns what each part showed of whether the maps are a difference."""
    names = _band_names(maps, grid)
    signs = []
    height, width = grid.shape
    with rasterio.open(
        path, "w", driver="GTiff", width=width, height=height, count=len(names),
        crs=grid.crs.to_wkt(), transform=grid.transform, dtype="float32", nodata=np.nan,
        tiled=True, interleave="band", bigtiff="if_safer",
    ) as file:  # fmt: skip
        file.descriptions = tuple(names)
        for rows, columns in progress.track(_windows(maps, grid), "Writing"):
            window = dict(zip(grid.dims, (slice(*rows), slice(*columns)), strict=True))
            part = maps.isel(window).compute()
            bands = _bands(part, grid)
            file.write(np.stack([band.values for band in bands.values()]), window=(rows, columns))
            if not is_change(maps):
                signs.append(signs_of(part))
    return signs


def _style(maps: xr.Dataset, file: rasterio.io.DatasetWriter) -> str:
    name = value_name(maps)
    numbers = {band: number for number, band in enumerate(file.descriptions, 1)}
    shape = tuple(-(-size // sample_stride(size)) for size in file.shape)
    layers = {parsed: numbers[band] for band in numbers if (parsed := parsed_layer_name(band))}
    # The style is for a mean, or for the latest anomalies.
    years = (
        sorted({view.year or 0 for _, view in layers})[-LATEST_YEARS:] if is_anomaly(maps) else []
    )
    samples = {
        (variable, view): file.read(number, out_shape=shape)
        for (variable, view), number in layers.items()
        if variable in (name, "applicable") and view.year in (None, *years)
    }
    scales = LayerScales(name, samples, is_signed(maps))
    view = scales.first_shown
    opacity = numbers.get(view.layer_name(OPACITY))
    return style_file(scales.colours(name, view), layers[name, view], opacity)


def _with_first_bands(path: Path, count: int) -> Path:
    """A copy of the draft with only its first bands, which are the counts."""
    bands = ",".join(str(band) for band in range(1, count + 1))
    copy = path.with_suffix(".counts")
    source = f"vrt://{path.as_posix()}?bands={bands}"
    rasterio.shutil.copy(source, copy, driver="GTiff", tiled=True, bigtiff="if_safer")
    return copy


def _tags(maps: xr.Dataset) -> dict[str, str]:
    left_out = ("interval_offsets", MARK, RECORD)
    tags = {key: str(value) for key, value in maps.attrs.items() if key not in left_out}
    tags["quantity"] = quantity(maps)
    return tags if is_change(maps) else tags | {"means": years_text(maps)}


def _grid_text(bands: int, shape: tuple[int, int]) -> str:
    return f"{bands} x {shape[0]} x {shape[1]}"


def _band_names(maps: xr.Dataset, grid: Grid) -> list[str]:
    one_cell = maps.isel({dim: slice(1) for dim in grid.dims})
    return list(_bands(one_cell, grid))


def _bands(maps: xr.Dataset, grid: Grid) -> dict[str, xr.Variable]:
    """The values come first, and then whatever qualifies them."""
    name = value_name(maps)
    flat = flat_layers(maps, every_year=True).variables
    layers = {parsed: flat[key] for key in flat if (parsed := parsed_layer_name(key))}
    views = sorted((view for each, view in layers if each == name), key=lambda view: view.order)
    bands = {view.layer_name(name): layers[name, view] for view in views}
    if "year" in maps.dims and not is_change(maps):
        bands |= _single_years(maps, grid)
    bands |= {str(key): layer for key, layer in flat.items()}
    for view in views:
        if (significant := layers.get(("significant", view))) is not None:
            bands[view.layer_name(OPACITY)] = FADED + (OPAQUE - FADED) * significant.fillna(0)
    return bands


def _single_years(maps: xr.Dataset, grid: Grid) -> dict[str, xr.Variable]:
    name, bands = value_name(maps), {}
    for limit, at_limit in by_visibility(maps).items():
        for year in maps.year.values.tolist():
            for label, period in periods_of(at_limit.sel(year=year)).items():
                key = View(label, year, limit).layer_name(name).removesuffix(f"_{ANNUAL}")
                bands[key] = period[name].variable.transpose(*grid.dims).astype("f4")
    return bands


def _windows(maps: xr.Dataset, grid: Grid) -> list[tuple[tuple[int, int], ...]]:
    """Ranges of rows and columns. They hold whole chunks, so that none is computed twice."""
    count = maps[value_name(maps)].variable
    bytes_per_cell = maps.nbytes / np.prod(grid.shape)
    side = max(int((WINDOW_BYTES / bytes_per_cell) ** 0.5), 1)
    ranges = []
    for dim in grid.dims:
        sizes = count.chunksizes.get(dim, (1,) * count.sizes[dim])
        edges = np.cumsum([0, *sizes]).tolist()
        chunks_per_window = max(side // max(sizes), 1)
        ranges.append(pairwise([*edges[:-1:chunks_per_window], edges[-1]]))
    return list(product(*ranges))
