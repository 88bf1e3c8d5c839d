"""QGIS layer and style files for maps."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

import dask
import xarray as xr

from fogmap.errors import InputError, warn
from fogmap.geo.grid import Grid
from fogmap.maps.captions import (
    counted,
    heading,
    interval_name,
    qualifiers,
    saying_if_simulated,
)
from fogmap.maps.colours import doubtful_colour
from fogmap.maps.kinds import bound_names, has_values, is_anomaly, is_signed, is_trend, value_name
from fogmap.maps.selection import as_selected
from fogmap.maps.views import View, parsed_layer_name
from fogmap.write.gis_scales import LayerScales, sample_stride
from fogmap.write.qgis_xml import LayerFile, add_group, style_text

# The attributes of a map that make up each layer's abstract, a line each.
ABSTRACT = ("fog_definition", "clock", "blending", "source", "model", "skill", "comment")


def layer_file(store: xr.Dataset, store_name: str) -> str | None:
    """The text of a .qlr that lies beside the store, or None if that holds no maps."""
    layers = {parsed: store[name] for name in store if (parsed := parsed_layer_name(name))}
    if not layers or not has_values(store):
        return None
    try:
        grid = Grid.of_map(store)
    except InputError as error:
        warn(f"No QGIS layer file is written. {error}")
        return None
    store, name = as_selected(store), value_name(store)
    sampled = {dim: slice(None, None, sample_stride(store.sizes[dim])) for dim in grid.dims}
    samples = dask.compute(*(layer.isel(sampled).data for layer in layers.values()))
    scales = LayerScales(name, dict(zip(layers, samples, strict=True)), is_signed(store))
    first, views = scales.first_shown, scales.views
    file = LayerFile(store_name.removesuffix(".zarr"))

    def add(group: Element, variable: str, view: View, title: str, visible: bool) -> None:
        source = f"./{store_name}/{view.layer_name(variable)}"
        about = abstract_of(store, view)
        layer = file.add_layer(
            group, title, source=source, crs=grid.crs, abstract=about, visible=visible
        )
        if variable == "significant":
            layer.append(_veil("#c8c8c8", 170, "Not significant"))
        elif variable == "applicable":
            colour = doubtful_colour(scales.signed)
            layer.append(_veil(colour, 130, "Weather or terrain unlike the stations'"))
        else:
            layer.append(_ramp(scales.colours(variable, view)))

    doubts = [
        (variable, view, f"{layer_title(store, view)}: {text}")
        for variable, text in _doubts(store)
        for view in views
        if (variable, view) in layers
    ]
    if doubts:  # First, so that the veils are drawn over the map.
        group = add_group(file.top, "Intervals and applicability", expanded=False)
        for variable, view, text in doubts:
            add(group, variable, view, text, view == first and variable == "applicable")
    group = add_group(file.top, group_title(store), only_child=views.index(first))
    for view in views:
        title = layer_title(store, view)
        if ("significant", view) in layers:  # A trend and its veil are switched on together.
            both = add_group(group, title, visible=view == first)
            add(both, "significant", view, f"{title}: not significant", visible=True)
            add(both, name, view, title, visible=True)
        else:
            add(group, name, view, title, view == first)
    return file.text


def style_file(colours: dict[float, str], band: int, opacity_band: int | None = None) -> str:
    """The text of a .qml that shows one band of a GeoTIFF. Bands count from 1."""
    return style_text(_ramp(colours, band, opacity_band))


def abstract_of(maps: xr.Dataset, view: View) -> str:
    attrs = as_selected(maps.sel(visibility=view.visibility) if view.visibility else maps).attrs
    return "\n".join(str(attrs[key]) for key in ABSTRACT if key in attrs)


def group_title(maps: xr.Dataset) -> str:
    if "year" in maps.dims and is_anomaly(maps):
        maps = maps.isel(year=slice(0))  # Each layer names its own.
    return saying_if_simulated(heading(maps), maps.attrs.get("source"))


def layer_title(maps: xr.Dataset, view: View) -> str:
    """A print layout's legend names a layer without its group, so an unusual count is spelt out."""
    title = f"{view.year} {view.period}" if view.year else view.period
    unusual = (f" under {view.visibility:g} m" if view.visibility else "") + qualifiers(maps)
    if is_trend(maps):
        return f"{title}, {counted(maps)}{unusual} per decade"
    return f"{title}, {counted(maps)}{unusual}" if unusual else title


def _doubts(store: xr.Dataset) -> Iterator[tuple[str, str]]:
    """The variables that qualify a map, each with what it is called."""
    yield "applicable", "unlike the stations"
    for variable, end in zip(bound_names(store), ("low", "high"), strict=False):
        yield variable, f"{end} end of the {interval_name(store)}"


def _ramp(colours: dict[float, str], band: int = 1, opacity_band: int | None = None) -> Element:
    pipe = Element("pipe")
    bottom, top = f"{min(colours):g}", f"{max(colours):g}"
    renderer = SubElement(
        pipe, "rasterrenderer", type="singlebandpseudocolor", band=str(band), opacity="1",
        alphaBand=str(opacity_band or -1), classificationMin=bottom, classificationMax=top,
    )  # fmt: skip
    shader = SubElement(
        SubElement(renderer, "rastershader"), "colorrampshader", colorRampType="INTERPOLATED",
        clip="0", minimumValue=bottom, maximumValue=top,
    )  # fmt: skip
    for value, colour in colours.items():
        label = f"{value:g}"
        if value == max(colours):
            label += " or more"
        elif value == min(colours) != 0:
            label += " or less"
        SubElement(shader, "item", value=f"{value:g}", label=label, color=colour, alpha="255")
    SubElement(shader, "rampLegendSettings", useContinuousLegend="0")
    return pipe


def _veil(colour: str, alpha: int, label: str) -> Element:
    """It lets the map show through, and covers the cells where its layer is 0."""
    pipe = Element("pipe")
    renderer = SubElement(pipe, "rasterrenderer", type="paletted", band="1", opacity="1")
    SubElement(
        SubElement(renderer, "colorPalette"), "paletteEntry", value="0", color=colour,
        alpha=str(alpha), label=label,
    )  # fmt: skip
    return pipe
