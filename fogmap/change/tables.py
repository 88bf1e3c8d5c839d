"""The trends or anomalies of stations as a table that says what its numbers are."""

import pandas as pd
import xarray as xr

from fogmap.provenance import about, sentences_of


def station_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each station and period that has a result from `trend` or `anomaly`."""
    first, *_ = result.data_vars
    others = [dim for dim in result[first].dims if dim != "station"]
    rows = result.to_dataframe(["station", *others]).dropna(subset=[first]).reset_index()
    rows = rows.assign(**_unit_and_years(result), **sentences_of(result.attrs))
    rows.attrs = about(result.attrs | {"period": _span(result.attrs["years"])})
    return rows


def _unit_and_years(result: xr.Dataset) -> dict[str, str]:
    counted = f"{result.attrs['quantity'].replace('_', ' ')} a {result.attrs['by']}"
    if "slope" in result:
        return {"unit": f"{counted}, per decade", "period": _span(result.attrs["years"])}
    return {"unit": counted, "reference": _span(result.attrs["reference"])}


def _span(years: list[int]) -> str:
    return f"{years[0]} to {years[-1]}"
