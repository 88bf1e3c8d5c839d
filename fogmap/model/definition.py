"""What counts as fog."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.humidity import over_ice, relative_humidity
from fogmap.read.stations.present_weather import FOG, SNOW

MIST_REACH = 5  # Mist is visibility under so many times the limit of fog.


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
        visibility = self.screened_visibility(obs)
        return (visibility < self.visibility).astype("f4").where(visibility.notnull())

    def screened_visibility(self, obs: xr.Dataset) -> xr.DataArray:
        """In metres, and infinite where dry air, heavy rain or snow explains the reading."""
        visibility = station_variable(obs, "visibility")
        missing = xr.full_like(visibility, np.nan, "f4")
        temperature = obs.get("t2m", missing)
        dew_point = obs.get("d2m", missing)
        derived = xr.apply_ufunc(relative_humidity, temperature, dew_point, dask="allowed")
        humidity = obs.get("relative_humidity", missing).fillna(derived)
        humidity = xr.apply_ufunc(over_ice, temperature, humidity, dask="allowed").fillna(humidity)
        # The margins keep a reading that is exactly at a limit on its side of it in float32.
        screened = humidity < self.min_humidity - 1e-3
        screened = screened | (obs.get("tp", missing) * 1000 > self.max_rain + 1e-3)
        if self.screen_snow:
            screened |= reports_weather(obs.get("present_weather", missing), SNOW, but_not=FOG)
        return visibility.where(visibility.isnull() | ~screened, np.inf).drop_attrs(deep=False)

    @property
    def in_words(self) -> str:
        return self.in_words_for(f"{self.visibility:g} m")

    def in_words_for(self, limits: str) -> str:
        """With other `limits` of visibility, such as "200 or 550 m"."""
        snow = ", or snow alone is reported" if self.screen_snow else ""
        return (
            f"Visibility under {limits}, unless humidity is under "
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

    def mist(self, screened_visibility: np.ndarray) -> np.ndarray:
        """How near an hour came to fog: 1 at its limit, and 0 from five times that visibility."""
        ratio = np.maximum(screened_visibility / self.visibility, 1)
        return (1 - np.log(ratio) / np.log(MIST_REACH)).clip(0).astype(np.float32)


def station_variable(obs: xr.Dataset, name: str) -> xr.DataArray:
    if not isinstance(obs, xr.Dataset) or "station" not in obs.coords:
        raise InputError("Expected station observations, as read_stations gives them.")
    if name not in obs:
        raise InputError(f"The stations have no {name}, only: {', '.join(map(str, obs))}.")
    return obs[name]


def reports_weather(weather: xr.DataArray, flag: int, but_not: int = 0) -> xr.DataArray:
    """Whether the present weather has one flag, and lacks another."""
    return weather.fillna(0).astype("u1") & (flag | but_not) == flag
