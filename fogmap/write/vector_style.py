"""The QGIS style of a table of regions or of stretches of road."""

from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from geopandas import GeoDataFrame

from fogmap.maps.colours import diverging_stops, stops
from fogmap.regions.ranking import main_column
from fogmap.write.qgis_xml import style_text

CASING = "#1c2330"


def vector_style(table: GeoDataFrame) -> str | None:
    """The text of a .qml that colours each feature by its main column, if that has any value."""
    column = main_column(table)
    values = table[column].dropna().to_numpy()
    if not len(values):
        return None
    if values.min() < 0:
        scale = diverging_stops(np.abs(values).max())
    else:
        scale = stops(values.max(), values.min())
    edges, colours = list(scale), list(scale.values())
    are_lines = table.geom_type.dropna().str.endswith("LineString").all()

    renderer = Element(
        "renderer-v2", type="graduatedSymbol", attr=column, graduatedMethod="GraduatedColor"
    )
    ranges, symbols = SubElement(renderer, "ranges"), SubElement(renderer, "symbols")
    for number, (low, high) in enumerate(pairwise(edges)):
        SubElement(
            ranges, "range", lower=str(low), upper=str(high), label=f"{low:g} to {high:g}",
            symbol=str(number), render="true",
        )  # fmt: skip
        colour = colours[number + (high > 0 and low > edges[0])]  # So that both ends are used.
        kind = "line" if are_lines else "fill"
        symbol = SubElement(symbols, "symbol", type=kind, name=str(number), alpha="1")
        if are_lines:
            # The dark casing keeps a road seen on a map of the same colours.
            _add_part(symbol, "SimpleLine", line_color=CASING, line_width="2.0", capstyle="flat")
            _add_part(symbol, "SimpleLine", line_color=colour, line_width="1.4", capstyle="flat")
        else:
            _add_part(symbol, "SimpleFill", color=colour, outline_color=CASING, outline_width="0.2")
    return style_text(renderer)


def _add_part(symbol: Element, kind: str, **properties: str) -> None:
    part = SubElement(symbol, "layer", {"class": kind, "enabled": "1"})
    options = SubElement(part, "Option", type="Map")
    for name, value in properties.items():
        SubElement(options, "Option", name=name, value=value, type="QString")
