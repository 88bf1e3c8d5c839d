"""A map's mean over each polygon, or along each line."""

from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr
from geopandas import GeoDataFrame, GeoSeries

from fogmap import progress
from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.maps.captions import quantity
from fogmap.maps.climatology import count_name
from fogmap.maps.difference import as_difference, is_difference, is_marked, signs_of
from fogmap.maps.layers import ANNUAL, LABELS, check_dims, period_means
from fogmap.maps.selection import as_selected, by_limit
from fogmap.provenance import about, after_step, sentences_of, step
from fogmap.read.vectors import read_vectors
from fogmap.regions.lines import cut_into_segments, line_means
from fogmap.regions.polygons import polygon_means
from fogmap.regions.ranking import MAIN_COLUMN, MAIN_QUANTITY, rank_and_position
from fogmap.regions.shapes import window_around

POLYGONS = ("Polygon", "MultiPolygon")
LINES = ("LineString", "MultiLineString")
BOUNDS = ("_lower", "_upper")

Regions: TypeAlias = GeoDataFrame | GeoSeries | str | PathLike


class _Integrands(NamedTuple):
    """What is averaged, for each column. All are 0 where the map has no data."""

    has_data: np.ndarray
    fog: np.ndarray
    applicable: np.ndarray


def by_region(
    maps: xr.Dataset, regions: Regions, *, segment_km: float | None = None
) -> GeoDataFrame:
    """`regions`, a GeoDataFrame or a file in any CRS, with the map's mean for each period.

    Cells are weighted by the area of a polygon, or the length of a line, that lies in them. The
    means are over the part that has data, whose share is `coverage`; `applicable` is the share of
    that part which is like the stations. Where periods differ, both are the least.

    `segment_km` first cuts lines into segments, which run from `from_km` to `to_km`. Each gets a
    `rank`, with 1 for the foggiest, the `longitude` and `latitude` of its middle, and an interval.

    The columns `fog_definition`, `clock`, `verdict` and `data_credits` say what was counted, how
    far to trust it and whom to credit, where the map does.
    """
    name = count_name(maps)
    table = _read(regions)
    maps = maps.sortby("visibility") if "visibility" in maps.dims else maps
    for of_a_limit in by_limit(maps).values():
        check_dims(of_a_limit)
    part = as_selected(maps).isel(window_around(_shapes(table), Grid.of_map(maps)))
    grid = Grid.of_map(part)
    if segment_km is not None:
        table = _in_segments(table, segment_km)

    layers = _layers(part, grid, with_bounds=segment_km is not None)
    computed, signs = progress.compute(
        list(layers.values()),
        signs_of(part if maps[name].chunks else maps),  # A lazy map is computed only in part.
        label="Mapping",
    )
    found = _Integrands(*_means(_shapes(table), grid, _integrands(computed, grid)))
    coverage = np.where(found.has_data > 1e-9, found.has_data, np.nan)  # (column, region)
    if np.isnan(coverage).all():
        warn("No region overlaps a part of the map that has data. Is their CRS right?")
    if is_difference(part, [signs]):
        part = as_difference(part)

    means = dict(zip(layers, (found.fog / coverage).round(4), strict=True))
    main, in_words = _main_column(part, means)
    bounds = [] if is_marked(part) else [main + side for side in BOUNDS]
    columns = {
        key: each for key, each in means.items() if key in bounds or not key.endswith(BOUNDS)
    }
    columns["coverage"] = np.nan_to_num(np.fmin.reduce(coverage)).clip(max=1).round(4)
    if "applicable" in part:
        columns["applicable"] = np.fmin.reduce(found.applicable / coverage).round(4)
    ranked = {} if segment_km is None else rank_and_position(_shapes(table), means[main])
    table = _with_columns(table, {**ranked, **columns, **sentences_of(part.attrs)})
    described = after_step(part, step("by_region", segment_km=segment_km)).attrs
    table.attrs = about(described) | {MAIN_COLUMN: main, MAIN_QUANTITY: in_words}
    return table


def _layers(maps: xr.Dataset, grid: Grid, *, with_bounds: bool) -> dict[str, dict[str, np.ndarray]]:
    """What goes into each column."""
    name = count_name(maps)
    # The errors of a few kilometres of road are all but the same, so their bounds can be averaged.
    sides = ("", *BOUNDS) if with_bounds else ("",)
    return {
        f"{name}{ending}_{label}{side}": _layers_of(mean, name + side, grid)
        for ending, of_a_limit in by_limit(maps).items()
        for label, mean in period_means(of_a_limit).items()
        for side in sides
        if name + side in mean
    }


def _main_column(maps: xr.Dataset, means: Mapping[str, np.ndarray]) -> tuple[str, str]:
    """The lowest limit's year, or else its foggiest period. By name, and in words."""
    ending, first = next(iter(by_limit(maps).items()))
    stem = f"{count_name(maps)}{ending}_"
    labels = [label for label in LABELS if stem + label in means]
    has_year = ANNUAL in labels and np.isfinite(means[stem + ANNUAL]).any()
    label = ANNUAL if has_year else max(labels, key=lambda each: np.nansum(means[stem + each]))
    return stem + label, f"{quantity(first)}, {'whole year' if label == ANNUAL else label}"


def _layers_of(mean: xr.Dataset, name: str, grid: Grid) -> dict[str, np.ndarray]:
    variables = {"fog": name, "applicable": "applicable"}
    return {key: mean[v].transpose(*grid.dims).data for key, v in variables.items() if v in mean}


def _integrands(layers: list[dict[str, np.ndarray]], grid: Grid) -> np.ndarray:
    """(integrand, column, row of the grid, its column). The layers are used up, to save memory."""
    values = np.zeros((len(_Integrands._fields), len(layers), *grid.shape), np.float32)
    integrands = _Integrands(*values)
    for k in range(len(layers)):
        layer = layers.pop(0)
        has_data = np.isfinite(layer["fog"])
        integrands.has_data[k] = has_data
        integrands.fog[k] = np.where(has_data, layer["fog"], 0)
        integrands.applicable[k] = has_data & (layer.get("applicable", 0) == 1)
    return values


def _means(shapes: GeoSeries, grid: Grid, values: np.ndarray) -> np.ndarray:
    """From (..., row, column) to (..., shape)."""
    layers = values.reshape(-1, *grid.shape)
    found = np.zeros((len(shapes), len(layers)))
    for kinds, means in ((POLYGONS, polygon_means), (LINES, line_means)):
        of_this_kind = (shapes.geom_type.isin(kinds) & ~shapes.is_empty).to_numpy()
        if of_this_kind.any():
            found[of_this_kind] = means(shapes[of_this_kind], grid, layers)
    return found.T.reshape(*values.shape[:-2], len(shapes))


def _shapes(table: GeoDataFrame) -> GeoSeries:
    return table.geometry.reset_index(drop=True)


def _read(regions: Regions) -> GeoDataFrame:
    regions = read_vectors(regions, "regions")
    if regions.empty:
        raise InputError("There are no regions.")
    if regions.crs.is_geographic and (np.abs(regions.total_bounds) > (360, 90.1) * 2).any():
        raise InputError(f"The regions claim to be in {regions.crs.name}, but are not in degrees.")
    if other := set(regions.geom_type.dropna()) - {*POLYGONS, *LINES}:
        raise InputError(
            f"Regions must be polygons or lines, not {', '.join(sorted(other))}. Split collections "
            "with explode(); for points, use fog_days(model, at=points)."
        )
    return regions


def _in_segments(table: GeoDataFrame, km: float) -> GeoDataFrame:
    if not 0.001 <= km < np.inf:
        raise InputError(f"segment_km must be a length of 0.001 km or more, not {km}.")
    lines = _shapes(table)
    if not (usable := lines.geom_type.isin(LINES) & ~lines.is_empty).all():
        raise InputError(f"segment_km cuts lines, but row {usable.argmin() + 1} is not one.")
    segments = cut_into_segments(lines, km)
    table = table.iloc[segments.line].reset_index(drop=not any(table.index.names))
    table[table.geometry.name] = segments.geometry
    extent = {"from_km": segments.from_km.round(4), "to_km": segments.to_km.round(4)}
    return _with_columns(table, extent)


def _with_columns(table: GeoDataFrame, columns: Mapping[str, object]) -> GeoDataFrame:
    if taken := [name for name in columns if name in table]:
        raise InputError(f"The regions already have {', '.join(taken)}. Rename or drop that first.")
    return table.assign(**columns)
