"""Features as a lazy dataset."""

from collections.abc import Iterable

import xarray as xr

from fogmap.checks.inputs import cross_check
from fogmap.derive.catalogue import Feature
from fogmap.derive.feature_set import FeatureSet
from fogmap.derive.job import FeatureJob
from fogmap.derive.quantities import QUANTITIES
from fogmap.downscaling.settings import Downscaling
from fogmap.engine.layout import lay_out
from fogmap.options import listed
from fogmap.read.points import PointsOrFile
from fogmap.read.weather import as_weather
from fogmap.surface.dataset import Terrain


def features(
    ds: xr.Dataset,
    names: str | Iterable[str],
    dem: Terrain | None = None,
    at: PointsOrFile | None = None,
    *,
    downscaling: Downscaling | None = None,
) -> xr.Dataset:
    """The named features on the DEM's grid, at the points `at`, or where the weather is. Lazy.

    They are what a model trained on this cube sees. For a model trained on another cut of the
    same source, pass its `model.downscaling`.
    """
    weather = as_weather(ds)
    feature_set = FeatureSet.named(listed(names), weather.data_vars)
    checked = cross_check(weather, dem, at=at, downscaling=downscaling)
    layout = lay_out(
        weather,
        feature_set.variables,
        surface=checked.surface,
        points=checked.points,
        downscaling=downscaling,
    )
    layers = FeatureJob(feature_set).run(layout, weather.time.values)
    variables = {
        feature.name: (layers[feature.name], _attributes(feature, weather))
        for feature in feature_set
    }
    return layout.frame.dataset(variables, {"time": weather.time.values})


def _attributes(feature: Feature, weather: xr.Dataset) -> dict[str, str]:
    if feature.is_variable:
        unit = weather[feature.base].attrs.get("units", "1")
        description = feature.base
    else:
        unit, description = QUANTITIES[feature.base].unit, QUANTITIES[feature.base].description
    has_window = feature.name != feature.base
    return {
        "units": unit,
        "long_name": feature.name.replace("_", " ") if has_window else description,
    }
