"""Results at points for a GIS: a GeoJSON file in their store, and its QGIS layers."""

import json
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import xarray as xr
from pyproj import CRS

from fogmap.errors import InputError
from fogmap.geo.grid import WGS84
from fogmap.geo.ground import wrapped
from fogmap.maps.colours import DIVERGING, RAMP, colours_along
from fogmap.maps.kinds import has_values, is_signed, value_name
from fogmap.maps.selection import as_selected
from fogmap.maps.views import View, parsed_layer_name
from fogmap.write.gis_layers import flat_layers
from fogmap.write.gis_scales import LayerScales
from fogmap.write.qgis import abstract_of, group_title, layer_title
from fogmap.write.qgis_xml import LayerFile, add_group, add_symbol

POINTS_FILE = "points.geojson"
DOT = {"name": "circle", "size": "3", "outline_color": "#333333"}  # Sizes are in millimetres.
SMALL_DOT = {"name": "circle", "size": "1.2", "color": "#d9d9d9", "outline_color": "#999999"}


def points_text(ds: xr.Dataset) -> str | None:
    """GeoJSON with a field for each layer that a map would have. None if there are no such."""
    if (layers := _layers(ds)) is None:
        return None
    named = [name for name in ("station", "name") if name in layers.coords]
    table = layers.reset_index("station").reset_coords()[[*named, *layers]].to_pandas()
    records = json.loads(table.to_json(orient="records", double_precision=4))
    positions = zip(wrapped(layers.longitude.values), layers.latitude.values, strict=True)
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [float(x), float(y)]},
            "properties": record,
        }
        for (x, y), record in zip(positions, records, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def points_layer_file(store: xr.Dataset, store_name: str) -> str | None:
    """The text of a .qlr for the `points_text` in the store, with a layer for each view."""
    if (layers := _layers(store)) is None:
        return None
    store, name = as_selected(store), value_name(store)
    values = {parsed: layers[each].values for each in layers if (parsed := parsed_layer_name(each))}
    scales = LayerScales(name, values, is_signed(store))
    file, first = LayerFile(store_name.removesuffix(".zarr")), scales.first_shown
    group = add_group(file.top, group_title(store), only_child=scales.views.index(first))
    for view in scales.views:
        file.add_layer(
            group, layer_title(store, view), source=f"./{store_name}/{POINTS_FILE}",
            crs=CRS(WGS84), abstract=abstract_of(store, view), visible=view == first,
            geometry="Point",
        ).append(_dots(scales, view))  # fmt: skip
    return file.text


def _layers(ds: xr.Dataset) -> xr.Dataset | None:
    """Computed, for the points that have a position."""
    if not (has_values(ds) and "station" in ds.dims and {"longitude", "latitude"} <= {*ds.coords}):
        return None
    ds = ds.isel(station=np.isfinite(ds.longitude.values + ds.latitude.values))
    try:
        layers = flat_layers(ds)
    except InputError:  # It has a dimension, such as `hour`, that no one layer can show.
        return None
    of_points = {name: ds[name].variable for name in ds.coords if ds[name].dims == ("station",)}
    return layers.assign_coords(of_points).compute()


def _dots(scales: LayerScales, view: View) -> Element:
    """A rule for each step of the scale. Trends that are not significant are small and grey."""
    renderer = Element("renderer-v2", type="RuleRenderer")
    rules, symbols = SubElement(renderer, "rules", key="all"), SubElement(renderer, "symbols")
    field, significant = (f'"{view.layer_name(name)}"' for name in (scales.name, "significant"))
    is_tested = ("significant", view) in scales.samples

    def add(conditions: list[str], label: str, look: dict[str, str], level: int) -> None:
        key = str(len(symbols))
        SubElement(rules, "rule", key=key, symbol=key, filter=" AND ".join(conditions), label=label)
        add_symbol(symbols, key, "marker", "SimpleMarker", look, level)

    _, *edges, _ = (f"{stop:g}" for stop in scales.colours(scales.name, view))
    colours = colours_along(DIVERGING if scales.signed else RAMP, len(edges) + 1)
    for low, high, colour in zip([None, *edges], [*edges, None], colours, strict=True):
        conditions = [f"{field} {sign} {end}" for sign, end in ((">=", low), ("<", high)) if end]
        conditions.append(f"{significant} = 1" if is_tested else f"{field} IS NOT NULL")
        label = f"{low} to {high}" if low and high else f"{low} or more" if low else f"under {high}"
        add(conditions, label, DOT | {"color": colour}, level=1)
    if is_tested:
        add([f"{significant} = 0"], "Not significant", SMALL_DOT, level=0)
    return renderer
