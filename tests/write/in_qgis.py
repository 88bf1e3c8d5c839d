"""Run by QGIS's own Python: load each file, and print what QGIS makes of its layers."""

import json
import sys

from qgis import core
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor


def describe_points(layer):
    renderer, context = layer.renderer().clone(), core.QgsRenderContext()
    renderer.startRender(context, layer.fields())
    colours = []
    for point in layer.getFeatures():
        context.expressionContext().setFeature(point)
        colours.append([each.color().name() for each in renderer.symbolsForFeature(point, context)])
    renderer.stopRender(context)
    return {"crs": layer.crs().authid(), "colours": colours}


def describe(layer):
    if isinstance(layer, core.QgsVectorLayer):
        return describe_points(layer)
    settings, box = core.QgsMapSettings(), layer.extent()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setExtent(box)
    settings.setOutputSize(QSize(40, 30))
    settings.setBackgroundColor(QColor("magenta"))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    first = core.QgsPointXY(box.xMinimum() + box.width() / 8, box.yMaximum() - box.height() / 6)
    return {
        "crs": layer.crs().authid(),
        "bounds": [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()],
        "first": layer.dataProvider().sample(first, layer.renderer().usesBands()[0])[0],
        "colours": [
            job.renderedImage().pixelColor(x, y).name()
            for y in (5, 15, 25)
            for x in (5, 15, 25, 35)
        ],
    }


def load(path):
    project = core.QgsProject.instance()
    project.clear()
    if path.endswith(".tif"):
        project.addMapLayer(core.QgsRasterLayer(path, "tif"))
    else:
        core.QgsLayerDefinition.loadLayerDefinition(path, project, project.layerTreeRoot())
    return {layer.name(): describe(layer) for layer in project.mapLayers().values()}


application = core.QgsApplication([], False)
application.initQgis()
print(json.dumps([load(path) for path in sys.argv[1:]]))
application.exitQgis()
