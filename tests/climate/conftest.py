import numpy as np
import pandas as pd
import pytest
import xarray as xr


@pytest.fixture
def station():
    """Makes two quiet equinox days at 0°, 0°, changed by {hour: value}, a constant, or None."""

    def make(**changes):
        usual = {"visibility": 9000, "t2m": 280, "d2m": 279.5, "tp": 0, "wind_speed": 1, "cbh": 2e4}
        variables = {}
        for name, change in (usual | changes).items():
            if change is None:
                continue
            by_hour = change if isinstance(change, dict) else dict.fromkeys(range(48), change)
            values = [by_hour.get(hour, usual.get(name)) for hour in range(48)]
            variables[name] = (("station", "time"), np.array([values], "f4"))
        place = {name: ("station", [0.0]) for name in ("longitude", "latitude", "elevation")}
        time = pd.date_range("2020-03-20", periods=48, freq="h")
        return xr.Dataset(variables, {"station": ["A"], "time": time, **place})

    return make
