"""The tables of a comparison of sites.

`counted` has monthly results by the name of their column, the first of which ranks the sites.
`cycle` has fog hours by month and hour of the clock.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from fogmap.maps.climatology import annual, climatology, count_name
from fogmap.maps.contrast import CLEAR_CHANCE, chance_of_more_fog
from fogmap.maps.frequency import percent_of_hours
from fogmap.maps.layers import MONTHS
from fogmap.maps.timing import Timing, clock_time

HOUR_BOUNDS = ["fog_hours_lower", "fog_hours_upper"]
SIDES = ("", "_lower", "_upper")
# With more sites than this, each is paired only with the next in rank.
MOST_SITES_IN_ALL_PAIRS = 40


def months_counted(monthly: xr.Dataset) -> np.ndarray:
    counts = monthly[count_name(monthly)]
    return monthly.month.values[counts.notnull().any(["year", "station"])]


def ranking(
    counted: Mapping[str, xr.Dataset], cycle: xr.Dataset, has_usual_hours: np.ndarray
) -> pd.DataFrame:
    ranked_by, ranked = next(iter(counted.items()))
    table = _sites(ranked)
    for column, monthly in counted.items():
        table = table.assign(**_columns(column, _total(monthly)))

    usual = climatology(ranked)
    by_month = usual.fog_hours.transpose("station", "month").fillna(-1).values
    foggiest = pd.Series(np.array(MONTHS)[by_month.argmax(axis=1)])
    table["foggiest_month"] = foggiest.where(by_month.max(axis=1) > 0)
    of_the_year = cycle.fog_hours.mean("year").sum("month", min_count=1)
    table = table.assign(**_timing(of_the_year.transpose("station", "hour").values))
    table["hours_known"] = has_usual_hours
    if "applicable" in usual:
        table["applicable"] = usual.applicable.mean("month").values.astype(float).round(2)

    table = table.sort_values(ranked_by, ascending=False, kind="stable", ignore_index=True)
    table.insert(0, "rank", table[ranked_by].rank(method="min", ascending=False).astype("Int64"))
    return table


def both_ends(ranking: pd.DataFrame, most: int) -> pd.DataFrame:
    """All the sites or, if they are more than `most`, the foggiest and as many of the clearest."""
    if len(ranking) <= most:
        return ranking
    return pd.concat([ranking.head(most // 2), ranking.tail(most // 2)])


def differences(ranking: pd.DataFrame, ranked_by: str) -> pd.DataFrame:
    """The first site of each pair is the foggier."""
    sites = ranking.dropna(subset=ranked_by)
    count, lower, upper = sites.reindex(columns=[ranked_by + side for side in SIDES]).to_numpy().T
    if len(sites) <= MOST_SITES_IN_ALL_PAIRS:
        pairs = list(combinations(range(len(sites)), 2))
    else:
        pairs = [(0, len(sites) - 1), *((k, k + 1) for k in range(len(sites) - 1))]
    first, second = np.array(pairs, int).reshape(-1, 2).T
    chances = [
        chance_of_more_fog(count[pair], lower[pair], upper[pair])[0, 1] for pair in map(list, pairs)
    ]
    chance = pd.Series(chances, dtype=float)
    return pd.DataFrame(
        {
            "site": sites["name"].to_numpy()[first],
            "other_site": sites["name"].to_numpy()[second],
            "more_fog_hours": (count[first] - count[second]).round(2),
            "chance_truly_foggier": chance.round(3),
            "clearly_differ": (chance >= CLEAR_CHANCE).astype("boolean").where(chance.notna()),
        }
    )


def by_month(
    counted: Mapping[str, xr.Dataset], cycle: xr.Dataset, stations: np.ndarray
) -> pd.DataFrame:
    table = _sites_by_month(cycle, stations)
    for column, monthly in counted.items():
        usual = climatology(monthly).sel(station=stations).transpose("station", "month")
        table = table.assign(**_columns(column, usual))
    usual_hours = cycle.fog_hours.mean("year").sel(station=stations)
    hours = usual_hours.transpose("station", "month", "hour").values.reshape(-1, 24)
    return table.assign(**_timing(hours))


def by_month_and_hour(cycles: Mapping[str, xr.Dataset], stations: np.ndarray) -> pd.DataFrame:
    """The percentage of hours with fog, with a column for each hour of the clock."""
    parts = []
    for cycle in cycles.values():
        percent = percent_of_hours(cycle).sel(station=stations)
        values = percent.transpose("station", "month", "hour").values.reshape(-1, 24)
        hours = pd.DataFrame(values.astype(float).round(2), columns=[*map(clock_time, range(24))])
        rows = _sites_by_month(cycle, stations).assign(visibility=cycle.attrs["fog_visibility"])
        parts.append(rows.join(hours))
    return pd.concat(parts, ignore_index=True)


def _sites(result: xr.Dataset) -> pd.DataFrame:
    """Sites of one name are told apart by their ids."""
    ids = pd.Series(result.station.values)
    names = pd.Series(result["name"].values if "name" in result.coords else ids).fillna(ids)
    names = names.astype(str)
    is_in_the_id = pd.Series(
        [str(each).startswith(name) for each, name in zip(ids, names, strict=True)]
    )
    distinct = ids.astype(str).where(is_in_the_id, names + " (" + ids.astype(str) + ")")
    return pd.DataFrame(
        {
            "name": names.where(~names.duplicated(keep=False), distinct),
            "station": ids,
            "longitude": result.longitude.values.round(5),
            "latitude": result.latitude.values.round(5),
            "elevation": result.elevation.values.round(1),
        }
    )


def _sites_by_month(result: xr.Dataset, stations: np.ndarray) -> pd.DataFrame:
    names = _sites(result).set_index("station").loc[stations, "name"]
    return pd.DataFrame({"name": np.repeat(names.to_numpy(), 12), "month": MONTHS * len(names)})


def _total(monthly: xr.Dataset) -> xr.Dataset:
    """The mean for the year or, with no interval, for those months of it that were counted."""
    months = months_counted(monthly)
    if len(months) == 12:
        return annual(monthly)
    usual = climatology(monthly)[[count_name(monthly)]]
    return usual.sel(month=months).sum("month", skipna=False)


def _columns(column: str, means: xr.Dataset) -> dict[str, np.ndarray]:
    name = count_name(means)
    return {
        column + side: means[name + side].values.astype(float).ravel().round(2)
        for side in SIDES
        if name + side in means
    }


def _timing(fog_hours: np.ndarray) -> dict[str, list[str | None]]:
    """From (row, hour)."""
    timings = [Timing.of(row) for row in fog_hours]
    return {
        "forms_by": [clock_time(each.forms) for each in timings],
        "likeliest_at": [clock_time(each.peak) for each in timings],
        "cleared_by": [clock_time(each.clears) for each in timings],
    }
