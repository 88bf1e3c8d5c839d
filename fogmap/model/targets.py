"""What a model predicts, and how stations' reports become its labels."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.humidity import over_ice, relative_humidity
from fogmap.read.stations.present_weather import FOG, RAIN, SNOW

VISIBILITY_BOUNDS = (500.0, 1000.0, 5000.0)
MIST_REACH = 5


@dataclass(frozen=True)
class FogDefinition:
    """Visibility under `visibility` metres, unless something else explains it.

    That is humidity under `min_humidity` percent (over ice below freezing), rain over `max_rain`
    mm an hour, or, with `screen_snow`, a report of snow and no fog.
    """

    visibility: float = 1000.0
    min_humidity: float = 88.0
    max_rain: float = 14.0
    screen_snow: bool = True

    def __call__(self, obs: xr.Dataset) -> xr.DataArray:
        """1 for fog, 0 for none, and NaN with no reading. What is not measured screens nothing."""
        visibility = observed(obs, "visibility")
        fog = visibility < self.visibility
        missing = xr.full_like(visibility, np.nan, "f4")
        temperature = obs.get("t2m", missing)
        derived = relative_humidity(temperature, obs.get("d2m", missing))
        humidity = obs.get("relative_humidity", missing).fillna(derived)
        humidity = xr.apply_ufunc(over_ice, temperature, humidity, dask="allowed").fillna(humidity)
        # The margins keep a reading that is exactly at a limit on its side of it in float32.
        fog &= ~(humidity < self.min_humidity - 1e-3)
        fog &= ~(obs.get("tp", missing) * 1000 > self.max_rain + 1e-3)
        if self.screen_snow:
            fog &= ~(_reports(obs.get("present_weather", missing), SNOW, but_not=FOG))
        return fog.astype("f4").where(visibility.notnull())

    @property
    def in_words(self) -> str:
        snow = ", or snow alone is reported" * self.screen_snow
        return (
            f"Visibility under {self.visibility:g} m, unless humidity is under "
            f"{self.min_humidity:g}% or rain is over {self.max_rain:g} mm an hour{snow}."
        )

    @property
    def attrs(self) -> dict[str, str | float]:
        """What a result records of it."""
        return {
            "fog_definition": self.in_words,
            "fog_visibility": float(self.visibility),
            "fog_min_humidity": float(self.min_humidity),
            "fog_max_rain": float(self.max_rain),
            "fog_screen_snow": int(self.screen_snow),
        }

    @classmethod
    def recorded_in(cls, attrs: Mapping[Hashable, Any]) -> Self | None:
        """The definition in a result's attributes, if they hold one."""
        if "fog_visibility" not in attrs:
            return None
        return cls(
            float(attrs["fog_visibility"]),
            float(attrs.get("fog_min_humidity", cls.min_humidity)),
            float(attrs.get("fog_max_rain", cls.max_rain)),
            bool(attrs.get("fog_screen_snow", cls.screen_snow)),
        )

    def mist(self, obs: xr.Dataset) -> xr.DataArray:
        """How near an hour came to fog: 1 at its limit, and 0 from five times that visibility."""
        ratio = np.maximum(observed(obs, "visibility") / self.visibility, 1)
        misty = replace(self, visibility=MIST_REACH * self.visibility)(obs)
        return misty * (1 - np.log(ratio) / np.log(MIST_REACH)).clip(0)


@dataclass(frozen=True)
class Target:
    name: str
    categories: tuple[str, ...]
    foggy: tuple[int, ...] = ()  # The classes whose probabilities add up to a score for fog.
    bounds: tuple[float, ...] = ()

    @classmethod
    def named(cls, name: str, bounds: tuple[float, ...] | None = None) -> Self:
        if bounds is not None and name != "visibility":
            raise InputError("bounds= goes with target='visibility'.")
        if name == "fog":
            return cls(name, ("no fog", "fog"), (1,))
        if name == "weather":
            return cls(name, ("cloud", "fog", "rain", "snow"), (1,))
        if name != "visibility":
            raise InputError(f"target must be 'fog', 'visibility' or 'weather', not {name!r}.")
        edges = VISIBILITY_BOUNDS if bounds is None else tuple(map(float, bounds))
        if not edges or any(low >= high for low, high in pairwise((0, *edges))):
            raise InputError(f"bounds must be metres, positive and rising, but are {edges}.")
        nearest = int(np.abs(np.log(np.array(edges) / 1000)).argmin())
        return cls(name, visibility_classes(edges), tuple(range(nearest + 1)), edges)

    @property
    def is_fog(self) -> bool:
        return self.name == "fog"

    @property
    def is_ordered(self) -> bool:
        return bool(self.bounds)

    def labels(self, obs: xr.Dataset, definition: FogDefinition) -> xr.DataArray:
        """The class of each hour (0, 1, ...), or NaN."""
        if self.is_fog:
            return definition(obs)
        if self.is_ordered:
            visibility = observed(obs, "visibility")
            classes = xr.concat([visibility > edge for edge in self.bounds], "edge").sum("edge")
            return classes.where(visibility.notnull())
        if self.name != "weather":
            raise InputError(f"No report says which of these classes it is: {self.categories}.")
        weather = observed(obs, "present_weather")
        # Snow outranks rain, and rain outranks fog, as the WMO's higher code numbers do.
        rain_or_fog = xr.where(_reports(weather, RAIN), 2, _reports(weather, FOG))
        return xr.where(_reports(weather, SNOW), 3, rain_or_fog).where(weather.notnull())


def visibility_classes(bounds: Sequence[float]) -> tuple[str, ...]:
    """Their names. A reading at a bound is in the class below it."""
    between = (f"{low:g} to {high:g} m" for low, high in pairwise(bounds))
    return (f"up to {bounds[0]:g} m", *between, f"above {bounds[-1]:g} m")


def observed(obs: xr.Dataset, name: str) -> xr.DataArray:
    if not isinstance(obs, xr.Dataset) or "station" not in obs.coords:
        raise InputError("Expected station observations, as read_stations gives them.")
    if name not in obs:
        raise InputError(f"The stations have no {name}, only: {', '.join(map(str, obs))}.")
    return obs[name]


def _reports(weather: xr.DataArray, flag: int, but_not: int = 0) -> xr.DataArray:
    return weather.fillna(0).astype("u1") & (flag | but_not) == flag
