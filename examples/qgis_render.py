"""Draw a fogmap layer file with QGIS itself, without opening a window.

Run it with the Python that QGIS uses:

    QT_QPA_PLATFORM=offscreen /usr/bin/python3 examples/qgis_render.py fog.qlr fog.png [SON]

With no period, it draws the layers that are switched on.
"""

import sys
from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QFont

MAP_MM, LEGEND_MM = 120, 78


def is_drawn(node, period: str | None) -> bool:
    """A period's map, whose name may go on to say what it counts, and the veils over it."""
    if period is None:
        return node.isVisible()
    name, _, doubt = node.name().partition(": ")
    return period in (name, name.split(",")[0]) and "interval" not in doubt


def render(layer_file: str, picture: str, period: str | None = None) -> None:
    project = core.QgsProject.instance()
    root = project.layerTreeRoot()
    loaded, error = core.QgsLayerDefinition.loadLayerDefinition(layer_file, project, root)
    if not loaded:
        sys.exit(error)
    layers = [node.layer() for node in root.findLayers() if is_drawn(node, period)]
    if not layers:
        sys.exit(f"There is no layer for {period}.")
    extent, crs = layers[-1].extent(), layers[-1].crs()
    if layers[-1].type() == core.QgsMapLayer.VectorLayer:
        extent.scale(1.05)  # Or the outermost points would be cut in half.
    if crs.isGeographic():  # Degrees drawn as squares would stretch the map sideways.
        true = core.QgsCoordinateReferenceSystem(
            f"PROJ:+proj=eqc +datum=WGS84 +lat_ts={extent.center().y()}"
        )
        extent, crs = core.QgsCoordinateTransform(crs, true, project).transform(extent), true
    height = MAP_MM * extent.height() / extent.width()

    layout = core.QgsPrintLayout(project)
    layout.initializeDefaults()
    size = core.QgsLayoutSize(MAP_MM + LEGEND_MM, max(height, 100))
    layout.pageCollection().page(0).setPageSize(size)
    view = core.QgsLayoutItemMap(layout)
    view.attemptSetSceneRect(QRectF(0, 0, MAP_MM, height))
    view.setCrs(crs)
    view.setLayers(layers)
    view.zoomToExtent(extent)
    layout.addLayoutItem(view)

    legend = core.QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().clear()
    legend.setTitle(root.children()[0].children()[-1].name())
    for layer in reversed(layers):
        legend.model().rootGroup().addLayer(layer)
    for style in ("Title", "Subgroup", "SymbolLabel"):
        legend.setStyleFont(getattr(core.QgsLegendStyle, style), QFont("DejaVu Sans", 8))
    legend.attemptMove(core.QgsLayoutPoint(MAP_MM, 0))
    layout.addLayoutItem(legend)

    settings = core.QgsLayoutExporter.ImageExportSettings()
    settings.dpi = 130
    Path(picture).unlink(missing_ok=True)  # QGIS leaves an existing picture as it is.
    core.QgsLayoutExporter(layout).exportToImage(picture, settings)


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    render(*sys.argv[1:])
    application.exitQgis()
