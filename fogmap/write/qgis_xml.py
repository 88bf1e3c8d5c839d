"""The parts of QGIS's layer and style files that are alike for rasters and vectors."""

import re
from collections.abc import Mapping
from hashlib import sha256
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pyproj import CRS

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class LayerFile:
    """A .qlr: a tree of groups, and the layers that it refers to."""

    def __init__(self, name: str) -> None:
        self._root = Element("qlr")
        self.top = add_group(SubElement(self._root, "layer-tree-group"), name)
        self._layers = SubElement(self._root, "maplayers")

    def add_layer(
        self,
        group: Element,
        name: str,
        *,
        source: str,
        crs: CRS,
        abstract: str,
        visible: bool = True,
        geometry: str | None = None,
    ) -> Element:
        """Returns the layer, for its style to be appended.

        `source` is relative to the file, as "./fog.zarr/fog_days_DJF". `geometry` makes it a
        vector layer, of "Point", "Line" or "Polygon".
        """
        provider = "ogr" if geometry else "gdal"
        key = f"fog_{sha256(ascii((source, name)).encode()).hexdigest()[:16]}"
        SubElement(
            group, "layer-tree-layer", _shown(visible), id=key, name=name, source=source,
            providerKey=provider,
        )  # fmt: skip
        kind = {"type": "vector", "geometry": geometry} if geometry else {"type": "raster"}
        layer = SubElement(self._layers, "maplayer", kind)
        fill(layer, id=key, datasource=source, layername=name, abstract=abstract, provider=provider)
        # With only an authority's code, QGIS 3.22 loads the layer with no CRS.
        system = SubElement(SubElement(layer, "srs"), "spatialrefsys")
        fill(system, wkt=crs.to_wkt(), authid=":".join(crs.to_authority(None, 100) or ()))
        return layer

    @property
    def text(self) -> str:
        return xml_text(self._root)


def style_text(*parts: Element) -> str:
    """The text of a .qml."""
    root = Element("qgis", version="3.22.0", styleCategories="Symbology")
    root.extend(parts)
    return xml_text(root)


def add_group(
    parent: Element,
    name: str,
    *,
    visible: bool = True,
    expanded: bool = True,
    only_child: int | None = None,
) -> Element:
    """With `only_child`, one of its layers shows at a time, and at first that one."""
    group = SubElement(parent, "layer-tree-group", _shown(visible), name=name)
    group.set("expanded", f"{visible and expanded:d}")
    if only_child is not None:
        group.attrib |= {"mutually-exclusive": "1", "mutually-exclusive-child": str(only_child)}
    return group


def add_symbol(
    symbols: Element,
    name: str,
    kind: str,
    layer_class: str,
    look: Mapping[str, str],
    level: int = 0,
) -> None:
    """Add one to a vector renderer's `symbols`: a "marker" of the class "SimpleMarker", say.

    Those of a higher `level` are drawn on top.
    """
    symbol = SubElement(symbols, "symbol", type=kind, name=name, alpha="1")
    layer = SubElement(symbol, "layer", {"class": layer_class, "pass": str(level)}, enabled="1")
    options = SubElement(layer, "Option", type="Map")
    for key, value in look.items():
        SubElement(options, "Option", type="QString", name=key, value=value)


def fill(parent: Element, **texts: str) -> None:
    """Add a child for each tag."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = text


def xml_text(root: Element) -> str:
    indent(root)
    return NOT_IN_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _shown(visible: bool) -> dict[str, str]:
    return {"checked": "Qt::Checked" if visible else "Qt::Unchecked", "expanded": f"{visible:d}"}
