"""Fog-day maps and visibility forecasts. Importing fogmap gives xarray datasets `.fog`."""

from importlib.metadata import version

from fogmap.accessor import FogAccessor
from fogmap.downscale.variogram import Variogram
from fogmap.errors import FogmapError, FogmapWarning
from fogmap.model.model import Model, load_model
from fogmap.model.skill import Skill
from fogmap.model.targets import FogDefinition
from fogmap.overrule import skip_checks
from fogmap.read.reanalysis import open_reanalysis
from fogmap.read.stations import read_reports, read_stations
from fogmap.read.terrain import open_dem
from fogmap.write.batch import map_to
from fogmap.write.zarr import open_maps

__version__ = version("fogmap")
__all__ = [
    "FogAccessor",
    "FogDefinition",
    "FogmapError",
    "FogmapWarning",
    "Model",
    "Skill",
    "Variogram",
    "load_model",
    "map_to",
    "open_dem",
    "open_maps",
    "open_reanalysis",
    "read_reports",
    "read_stations",
    "skip_checks",
]
