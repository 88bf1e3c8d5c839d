"""The maps."""

from typing import Any

import numpy as np
import xarray as xr
from pyproj import Transformer

from fogmap import progress
from fogmap.climate.alongside import observed_like
from fogmap.count.climatology import count_name
from fogmap.errors import InputError
from fogmap.model.targets import FogDefinition
from fogmap.options import listed
from fogmap.plot.style import WIDTH, legend_below, panels, plain, styled
from fogmap.write.colours import DOUBTFUL, RAMP, round_steps
from fogmap.write.layers import ANNUAL, FLAT, is_simulated, means, quantity, years_text
from fogmap.write.raster import Raster, grid_dims

MOST_CELLS = 700  # Along a side: about the pixels of a panel.
NO_DATA = "#e9ebee"
TITLES = {
    "DJF": "December–February", "MAM": "March–May", "JJA": "June–August",
    "SON": "September–November", ANNUAL: "Whole year",
}  # fmt: skip


@styled
def fog_maps(
    maps: xr.Dataset,
    stations: xr.Dataset | None = None,
    *,
    periods: Any = None,
    title: str | None = None,
    highest: float | None = None,
    definition: FogDefinition | None = None,
) -> Any:
    """The mean of each season or month on one scale, hatched where the model is not applicable.

    `stations` are drawn on top, coloured by what they observed in the same periods. `periods`
    chooses panels, as "annual" or ["DJF", "SON"], and `highest` fixes the top of the scale.
    """
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    if highest is not None and not 0 < highest < np.inf:
        raise InputError(f"highest must be a positive number, not {highest}.")
    name, maps = count_name(maps), thinned(maps)
    raster = Raster.of(maps) if grid_dims(maps) else None
    shown = _chosen(means(maps), periods)
    at_points = {} if raster else shown
    if raster and stations is not None:
        at_points = means(observed_like(maps, stations, definition))
    dots = {k: _placed(at_points[k][name], raster) for k in shown if k in at_points}
    drawn = [each[name].values.ravel() for each in shown.values()] + [d[2] for d in dots.values()]
    top = np.fmax.reduce(np.concatenate(drawn), initial=0)
    # Unreliable cells may be extreme, and must not squeeze the rest into one colour.
    reliable = [each[name].where(each.get("applicable", 1) != 0).max() for each in shown.values()]
    reach = np.fmax.reduce(np.hstack([*reliable, *drawn[len(shown) :]]), initial=0)
    ticks = round_steps(highest or reach or top, 8)
    scale = ScalarMappable(
        Normalize(0, highest or ticks[-1]), LinearSegmentedColormap.from_list("fog", RAMP)
    )

    bounds = raster.bounds if raster else _around(*dots[next(iter(dots))][:2])
    west, south, east, north = bounds
    degrees = raster is None or raster.crs.is_geographic
    aspect = 1 / np.cos(np.deg2rad((south + north) / 2)) if degrees else 1
    tall = aspect * (north - south) / (east - west)
    columns = min(len(shown), 1 if tall < 0.35 else 4 if tall > 2 else 3 if len(shown) > 4 else 2)
    height = min((WIDTH - 1.5) / columns * tall, 6) + 0.35
    figure, axes = panels(len(shown), columns, height, 1.1, layout="compressed")
    key: dict[str, Any] = {}
    for i, (ax, (label, mean)) in enumerate(zip(axes, shown.items(), strict=True)):
        if raster:
            key |= _draw_cells(ax, mean.transpose(*raster.dims, ...), name, raster, scale)
        if label in dots and np.isfinite(dots[label][2]).any():
            x, y, seen = dots[label][:, np.isfinite(dots[label][2])]
            size = 38 if columns < 3 else 18
            ax.scatter(
                x, y, size, scale.to_rgba(seen), edgecolors="white", linewidths=2.4, zorder=3
            )
            ax.scatter(
                x,
                y,
                size,
                scale.to_rgba(seen),
                edgecolors="k",
                linewidths=0.8,
                zorder=4,
                clip_on=False,
            )
            if raster:
                key["Observed at a station"] = ax.scatter([], [], size, "white", edgecolors="k")
        ax.set(
            xlim=(west, east), ylim=(south, north), aspect=aspect, title=TITLES.get(label, label)
        )
        _graticule(ax, raster, left=i % columns == 0, bottom=i + columns >= len(shown))
    figure.colorbar(
        scale, ax=list(axes), shrink=0.75, aspect=24, pad=0.025, label=name.replace("_", " "),
        ticks=ticks[ticks <= scale.norm.vmax], extend="max" if top > scale.norm.vmax else "neither",
    )  # fmt: skip
    heading = title or f"{quantity(maps).capitalize()}, {years_text(maps)}"
    simulated = is_simulated(maps.attrs.get("source")) and not is_simulated(heading)
    figure.suptitle(plain(heading) + " (simulated data)" * simulated, wrap=True)
    if key:
        legend_below(figure, dict(sorted(key.items())), 3)
    return figure


def thinned(maps: xr.Dataset) -> xr.Dataset:
    """The maps computed, with no more cells than a figure can show."""
    unused = [*FLAT, f"{count_name(maps)}_members"]
    every = {
        dim: slice(None, None, -(-maps.sizes[dim] // MOST_CELLS)) for dim in grid_dims(maps) or ()
    }
    return progress.compute(maps.drop_vars(unused, errors="ignore").isel(every), label="Mapping")[0]


def _chosen(held: dict[str, xr.Dataset], periods: Any) -> dict[str, xr.Dataset]:
    wanted = [k for k in held if k != ANNUAL] or [ANNUAL] if periods is None else listed(periods)
    if not wanted or not set(wanted) <= set(held):
        raise InputError(f"periods must be among {', '.join(held)}, not {periods!r}.")
    return {label: held[label] for label in wanted}


def _placed(counts: xr.DataArray, raster: Raster | None) -> np.ndarray:
    """x, y and the count, for the stations that lie on the map."""
    x, y = counts.longitude.values, counts.latitude.values
    if raster is None:
        return np.array([x, y, counts.values])[:, np.isfinite(x + y)]
    x, y = Transformer.from_crs(4326, raster.crs, always_xy=True).transform(x, y)
    x, (west, south, east, north) = raster.wrapped(x), raster.bounds
    inside = (x >= west) & (x <= east) & (y >= south) & (y <= north)
    return np.array([x, y, counts.values])[:, inside]


def _around(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float]:
    if not len(x):
        raise InputError("The stations have no positions, so they cannot be mapped.")
    margin = max(0.1 * np.ptp(x), 0.1 * np.ptp(y), 0.1)
    return x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin


def _draw_cells(ax: Any, mean: xr.Dataset, name: str, raster: Raster, scale: Any) -> dict[str, Any]:
    """Returns what needs a place in the legend."""
    from matplotlib.patches import Patch

    x, y = raster.coordinates(*np.array([(0, 0), raster.shape[::-1]]).T)
    values, key = mean[name].values, {}
    ax.set_facecolor(NO_DATA)
    ax.imshow(values, scale.cmap, scale.norm, interpolation="nearest", extent=(*x, *y[::-1]))
    if np.isnan(values).any():
        key["No data"] = Patch(facecolor=NO_DATA, edgecolor="#b8bcc2")
    if np.isnan(values).all():
        ax.text(0.5, 0.5, "No complete period", ha="center", transform=ax.transAxes)
    if "applicable" in mean and (outside := mean.applicable.values == 0).any():
        # Cells are doubled and framed, so that the outline follows their edges.
        mask = np.pad(outside.repeat(2, axis=0).repeat(2, axis=1), 1).astype(float)
        row, column = (np.arange(size) / 2 - 0.25 for size in mask.shape)
        area = ax.contourf(
            *raster.coordinates(column, row), mask, [0.5, 1.5], colors="none", hatches=["/////"]
        )
        area.set(edgecolor=DOUBTFUL, linewidth=0.35, rasterized=True)
        key["Unlike the stations: unreliable"] = Patch(fill=False, hatch="/////", color=DOUBTFUL)
    return key


def _graticule(ax: Any, raster: Raster | None, left: bool, bottom: bool) -> None:
    from matplotlib.ticker import MaxNLocator

    def text(value: float, sides: str) -> str:
        if raster and not raster.crs.is_geographic:
            return f"{value * raster.crs.axis_info[0].unit_conversion_factor / 1000:g} km"
        value = (round(value, 6) + 180) % 360 - 180
        return f"{abs(value):g}°{sides[int(value < 0)] if value else ''}"

    for axis, sides in ((ax.xaxis, "EW"), (ax.yaxis, "NS")):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _, sides=sides: text(value, sides))
    ax.xaxis.get_major_locator().set_params(nbins=5)
    ax.tick_params(labelsize=8, length=2, labelleft=left, labelbottom=bottom, colors="#555")
    ax.spines[:].set(visible=True, color="#b8bcc2")
