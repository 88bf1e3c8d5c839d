"""Stretches of road in the order of their fog."""

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries

from fogmap.errors import InputError

# A table of regions names in its `attrs` the column that it is ranked and styled by.
MAIN_COLUMN = "main_column"
MAIN_QUANTITY = "main_quantity"  # The same in words.


def main_column(table: pd.DataFrame) -> str:
    if table.attrs.get(MAIN_COLUMN) not in table.columns:
        raise InputError("Expected the result of by_region.")
    return table.attrs[MAIN_COLUMN]


def rank_and_position(lines: GeoSeries, fog: np.ndarray) -> dict[str, object]:
    """Rank 1 is the foggiest. The position is halfway along each line."""
    middles = shapely.line_interpolate_point(lines.to_numpy(), 0.5, normalized=True)
    in_degrees = GeoSeries(middles, crs=lines.crs).to_crs(4326)
    return {
        "rank": pd.Series(fog).rank(method="min", ascending=False).astype("Int64").array,
        "longitude": in_degrees.x.to_numpy().round(5),
        "latitude": in_degrees.y.to_numpy().round(5),
    }


def foggiest_first(segments: GeoDataFrame) -> GeoDataFrame:
    return segments.dropna(subset="rank").sort_values("rank", kind="stable")


def foggiest_segments(segments: GeoDataFrame, most: int = 5) -> pd.DataFrame:
    """With the columns that say where they are."""
    shown = ["rank", name_column(segments), "from_km", "to_km", "longitude", "latitude"]
    top = foggiest_first(segments).head(most)
    return pd.DataFrame(top[[*filter(None, shown), main_column(segments)]])


def name_column(segments: GeoDataFrame) -> str | None:
    """The column that most likely names the road."""
    by_key = {str(column).lower(): column for column in segments.columns}
    return next((by_key[key] for key in ("name", "road", "route", "ref") if key in by_key), None)
