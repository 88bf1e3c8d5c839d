"""Small inputs whose right answers are known."""

import numpy as np
import pandas as pd
import rioxarray  # noqa: F401
import xarray as xr
from hypothesis import strategies as st

import fogmap  # noqa: F401

GRAVITY = 9.80665


def make_cube(hours=1, start="2020-01-01", shape=(12, 14), west=10.0, south=60.0, **fields):
    """Each field is a number, an array that broadcasts, or a function of longitude and latitude."""
    latitude = (south + 0.1 * np.arange(shape[0]))[::-1].round(4)
    longitude = (west + 0.1 * np.arange(shape[1])).round(4)
    time = pd.date_range(start, periods=hours, freq="h")
    ds = xr.Dataset(coords={"time": time, "latitude": latitude, "longitude": longitude})
    for name, field in fields.items():
        values = field(*np.meshgrid(longitude, latitude)) if callable(field) else field
        dims = ("time", "latitude", "longitude")[name == "z" :]
        ds[name] = (dims, np.broadcast_to(values, [ds.sizes[d] for d in dims]).astype("f4"))
    return ds


def make_dem(heights, west=10.3, south=60.3, step=0.02):
    heights = np.asarray(heights, "f4")
    y = (south + step * np.arange(heights.shape[0]))[::-1]
    x = west + step * np.arange(heights.shape[1])
    return xr.DataArray(heights, {"y": y, "x": x}).rio.write_crs(4326)


def make_points(longitude, latitude, elevation=0.0):
    columns = np.broadcast_arrays(np.atleast_1d(longitude), latitude, elevation)
    names = ("longitude", "latitude", "elevation")
    coords = {name: ("station", c.astype(float)) for name, c in zip(names, columns, strict=True)}
    return xr.Dataset(coords={"station": [f"P{i}" for i in range(len(columns[0]))], **coords})


def make_obs(start="2020-01-01", day_offset=0, **series):
    """One station, with an hourly series for each variable."""
    hours = max(np.size(values) for values in series.values())
    variables = {
        name: (("station", "time"), np.broadcast_to(values, (1, hours)).astype("f4"))
        for name, values in series.items()
    }
    obs = make_points(5.0, 52.0).assign_coords(time=pd.date_range(start, periods=hours, freq="h"))
    return obs.assign(variables).assign_attrs(day_offset=day_offset)


def hills(longitude, latitude):
    return 600 + 400 * np.sin(13 * longitude) * np.cos(17 * latitude)


@st.composite
def chunkings(draw, ds):
    """Uneven cuts at arbitrary places along every dimension."""
    chunks = {}
    for dim, size in ds.sizes.items():
        cuts = draw(st.sets(st.integers(1, size - 1), max_size=3))
        chunks[dim] = tuple(np.diff([0, *sorted(cuts), size]).tolist())
    return chunks
