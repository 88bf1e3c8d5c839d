import numpy as np
import pandas as pd
import pytest
import xarray as xr

from fogmap.errors import InputError
from fogmap.read.units import convert, convertible


@pytest.mark.parametrize(
    ("value", "unit", "to", "expected"),
    [
        (10, "°C", "K", 283.15),
        (10, "degrees_Celsius", "kelvin", 283.15),
        (212, "degF", "degC", 100),
        (-25, "0.1 degC", "K", 270.65),
        (3, "kg m**-2", "m", 0.003),
        (3, "kg/m²", "m of water equivalent", 0.003),
        (2, "statute miles", "km", 3.218688),
        (54, "10m", "metres", 540),
        (760, "mmHg", "hPa", 1013.25),
        (36, "km/h", "m s**-1", 10),
        (10, "knots", "m/s", 5.14444),
        (1, "kg m-2 s-1", "mm/h", 3600),
        (0.5, "(0 - 1)", "%", 50),
        (4, "oktas", "1", 0.5),
        (1, "J/cm2", "J m**-2", 1e4),
        (27, "10s deg", "degrees", 270),
        (9, "m**2 s**-2", "m2/s2", 9),
    ],
)
def test_known_conversions(value, unit, to, expected):
    assert convert(value, unit, to) == pytest.approx(expected, rel=1e-5)


def test_the_same_unit_in_another_spelling_leaves_values_untouched():
    values = np.arange(3)
    assert convert(values, "W m**-2", "W/m^2") is values


def test_precision_and_laziness_are_kept():
    lazy = convert(xr.DataArray(np.float32([32, 50])).chunk(), "degF", "K")
    assert lazy.chunks and lazy.dtype == np.float32
    assert convert(pd.Series([1], dtype="float32"), "km", "m").dtype == np.float32


@pytest.mark.parametrize(
    ("unit", "to", "message"),
    [("furlong", "m", "'furlong' is unknown"), ("W m-2", "J m-2", "flux"), ("ms", "m", "unknown")],
)
def test_unknown_and_mismatched_units_are_refused(unit, to, message):
    assert not convertible(unit, to)
    with pytest.raises(InputError, match=message):
        convert(1.0, unit, to)
