"""From a table of counts to rows of station, month and fog days."""

import calendar
import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from fogmap.calendar.periods import MIN_COVERAGE, whole_period_total
from fogmap.errors import InputError, warn
from fogmap.read.stations import times
from fogmap.read.stations.cells import bad_cell, decode, labels, numbers
from fogmap.read.stations.headers import Column, find_columns
from fogmap.read.stations.locations import positions_in
from fogmap.read.stations.tables import Table, key

# Headers that only tables of counts have, without spaces or punctuation, and best first.
_SPELLINGS = {
    "fog_days": "fogdays foggydays dayswithfog daysoffog nbjbrou nfogdays numberoffogdays",
    "fog": "fog fogday isfog foggy brou",
    "fog_hours": "foghours hoursoffog fogduration fogdurationh fogdurationhours",
    "period": "aaaamm aaaammjj yearmonth yyyymm yyyymmdd period",
    "network": "network",
}
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if number
} | {"sept": 9}
_TRUTHS = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}
_CLOCK = r"[ T]\d\d?:\d\d.*$"
_YEAR_AND_MONTH = r"^(\d{4})[-/.]?(\d\d?)$"
_MONTH_AND_YEAR = r"^(\d\d?)[-/.](\d{4})$"

EXPECTED = (
    "a column station; a year and month or a date; and fog_days by month, or fog or fog_hours by "
    "day"
)


def read_rows(table: Table) -> pd.DataFrame | None:
    """None if this is no table of counts.

    Each row has `station`, `start` and `fog`. It is the fog days of the month from `start` or, if
    it is `daily`, 1 or 0 for that day. Names, networks and positions come along.
    """
    columns = _columns(table.header)
    identity = columns.get("station", columns.get("name"))
    by_month = [name for name in table.keys if name in _MONTHS]
    is_wide = len(by_month) == 12 and "year" in columns
    amount = next((name for name in ("fog_days", "fog_hours", "fog") if name in columns), None)
    if identity is None or not (amount or is_wide):
        return None

    wanted = [column.key for column in columns.values()]
    cells = table.cells((), wanted + by_month * is_wide)
    if (blank := cells[identity.key].isna()).any():
        raise bad_cell(cells[identity.key], blank, "names no station. Fill it in, or unmerge it")
    rows = pd.DataFrame({"station": labels(cells[identity.key]), **positions_in(cells, columns)})
    for name in columns.keys() & {"name", "network"}:
        rows[name] = labels(cells[columns[name].key])
    if "nbjbrou" in table.keys:
        rows["credit"] = "Counted fog days: Météo-France"
    if is_wide:
        return _a_row_for_each_month(rows, cells[columns["year"].key], cells[by_month])

    assert amount
    start = _starts(cells, columns)
    fog = _amounts(cells[columns[amount].key])
    if _is_daily(rows.station, start):
        most = 24 if amount == "fog_hours" else 1
        if amount != "fog_hours" and np.isin(fog, range(2, 25)).any():
            problem = "is not 1 or 0, as a day's fog is. If these are hours, call them fog_hours"
            raise bad_cell(cells[columns[amount].key], np.isin(fog, range(2, 25)), problem)
        # Codes such as -9 and 99 stand for a day that was not observed.
        fog = np.where((fog >= 0) & (fog <= most), fog > 0, np.nan)
        return rows.assign(start=start, fog=fog, daily=True)
    if amount == "fog_hours":
        raise InputError("hours of fog by month do not tell the fog days. Give them by day.")
    return rows.assign(start=_first_of_month(start), fog=fog, daily=False)


def by_month(rows: pd.DataFrame) -> pd.Series:
    """Fog days by station and month. A month that lacks a few of its days is scaled up."""
    rows = rows.dropna(subset="fog").drop_duplicates(["station", "start", "fog", "daily"])
    if (repeated := rows.duplicated(["station", "start", "daily"])).any():
        first = rows[repeated].iloc[0]
        raise InputError(
            f"Station {first.station} has differing counts for {first.start:%Y-%m-%d}, as have "
            f"{repeated.sum() - 1} other rows. Keep one of each, or give each station its own id."
        )
    monthly = rows[~rows.daily].set_index(["station", "start"]).fog
    daily = rows[rows.daily]
    if len(daily) and daily.fog.all():
        raise InputError(
            "Every day in the table had fog. It must list the days without fog too, as 0: a blank "
            "or a missing row is a day that was not observed."
        )
    days = daily.groupby([daily.station, _first_of_month(daily.start)]).fog.agg(["sum", "count"])
    lengths = pd.DatetimeIndex(days.index.get_level_values(1)).days_in_month.to_numpy()
    totals = whole_period_total(days["sum"], days["count"] / lengths, MIN_COVERAGE)
    if (short := np.isnan(totals)).sum() > len(totals) / 2:
        warn(f"{short.sum():,} of {len(totals):,} months lack too many days, and so have no count.")
    both = pd.concat([monthly, pd.Series(totals).rename_axis(monthly.index.names)]).dropna()
    return both[~both.index.duplicated()]


def _columns(header: Iterable[str]) -> dict[str, Column]:
    columns = {name: rivals[0] for name, rivals in find_columns(list(header), {}).items()}
    plain = {re.sub(r"[\W_]", "", key(text)): text for text in header}
    # A unit in brackets says nothing new.
    plain |= {re.sub(r"[(\[].*|[\W_]", "", key(text)): text for text in header}
    for name, spellings in _SPELLINGS.items():
        if found := [plain[each] for each in spellings.split() if each in plain]:
            columns[name] = Column(found[0], None)
    return columns


def _starts(cells: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DatetimeIndex:
    """Each row's day, or the first of its month."""
    given = {name: cells[column.key] for name, column in columns.items()}
    if {"year", "month"} <= given.keys():
        month = decode(given["month"], lambda text: _MONTHS.get(text.lower()) or float(text))
        day = numbers(given["day"]) if "day" in given else 1
        return _dates(given["year"], month, day)
    for name in ("period", "date", "time", "month", "day"):
        if name in given:
            text = given[name].astype(str).str.strip().str.removesuffix(".0")
            text = text.str.replace(_CLOCK, "", regex=True)
            text = text.str.replace(_MONTH_AND_YEAR, r"\2-\1", regex=True)
            text = text.str.replace(_YEAR_AND_MONTH, r"\1-\2-01", regex=True)
            return times.dates(text)
    raise InputError(f"counts need {EXPECTED}. Those of whole years do not tell the seasons.")


def _dates(year: pd.Series, month: np.ndarray | int, day: np.ndarray | int) -> pd.DatetimeIndex:
    years = numbers(year, (1000, 3000))
    if (is_short := ~(years >= 1000)).any():
        raise bad_cell(year, is_short, "is not a year of four digits")
    digits = years * 10_000 + month * 100 + day
    return times.dates(pd.Series(digits, year.index, name="year, month"))


def _is_daily(stations: pd.Series, start: pd.DatetimeIndex) -> bool:
    """A monthly table may date its rows by the first, the middle or the end of each month."""
    days = pd.DataFrame({"station": stations, "start": start}).drop_duplicates()
    return bool(days.assign(start=_first_of_month(days.start)).duplicated().any())


def _amounts(cells: pd.Series) -> np.ndarray:
    words = decode(cells, lambda text: _TRUTHS.get(text.lower(), text), blank=None)
    return numbers(pd.Series(words, cells.index, dtype=object, name=cells.name), (0, 31))


def _a_row_for_each_month(rows: pd.DataFrame, year: pd.Series, wide: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        rows.assign(start=_dates(year, _MONTHS[name], 1), fog=_amounts(wide[name]), daily=False)
        for name in wide.columns
    )


def _first_of_month(days: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    return days.to_numpy().astype("M8[M]").astype("M8[s]")
