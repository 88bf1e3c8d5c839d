"""Figures. Each function returns a matplotlib Figure, and leaves pyplot and rcParams alone."""

import sys
from types import ModuleType

from fogmap.plot.climate import binned_probability, climatology, fog_types
from fogmap.plot.cycle import month_by_hour
from fogmap.plot.explanations import (
    coefficients,
    contributions,
    importance,
    projection,
    trait_effects,
)
from fogmap.plot.results import fog_maps
from fogmap.plot.routes import route
from fogmap.plot.scores import (
    confusion,
    observed_against_predicted,
    reliability,
    skill_by_lead,
    skill_by_station,
)

__all__ = [
    "binned_probability",
    "climatology",
    "coefficients",
    "confusion",
    "contributions",
    "fog_maps",
    "fog_types",
    "importance",
    "month_by_hour",
    "observed_against_predicted",
    "projection",
    "reliability",
    "route",
    "skill_by_lead",
    "skill_by_station",
    "trait_effects",
]


class _CallableModule(ModuleType):
    """Every `ds.fog` method is a function of the same name, so `fogmap.plot(maps)` draws too."""

    __call__ = __wrapped__ = staticmethod(fog_maps)  # The second gives it the signature.


sys.modules[__name__].__class__ = _CallableModule
