"""A row for each report: the one path from any format's cells to fogmap's units and UTC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, timedelta, tzinfo
from fnmatch import fnmatch
from pathlib import PurePath

import numpy as np
import pandas as pd

from fogmap.calendar.clock import Zone, parse_zone
from fogmap.errors import InputError, warn
from fogmap.provenance import CREDITS, credits_in
from fogmap.read.files import Paths, expand
from fogmap.read.stations import metar, tables, times
from fogmap.read.stations.archives import texts_in
from fogmap.read.stations.cells import quantity
from fogmap.read.stations.formats import AGENCIES, general, kma
from fogmap.read.stations.formats.format import Format, Reports
from fogmap.read.stations.headers import chosen_columns
from fogmap.read.stations.repeats import check_repeats
from fogmap.read.stations.variables import POSITION, WEATHER

Zones = Zone | Mapping[str, Zone] | None


def read_reports(
    paths: Paths | pd.DataFrame,
    timezone: Zones = None,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Every report as a row, unscreened, with `station`, `time` (UTC) and fogmap's variables.

    `timezone` is for files whose format fixes none: a zone, or {file name pattern: zone}.
    `columns` ({variable: header}) and `units` ({variable: unit}) describe a general table.
    `encoding` is that of text files, such as "cp1257". By default it is detected.
    """
    reader = _Reader(timezone, chosen_columns(columns), units or {}, encoding)
    if isinstance(paths, pd.DataFrame):
        frames = [reader.read_frame(paths)]
        reader.credits.update(credits_in(paths.attrs))
    else:
        frames = [frame for path in expand(paths) for frame in reader.read_file(path)]
    check_repeats(reader.general_tables)
    reports = pd.concat(frames, ignore_index=True)
    for flag in {"special", "suspect"} & set(reports):
        reports[flag] = reports[flag].eq(True)  # blank for formats that lack it
    reports.attrs[CREDITS] = "\n".join(sorted(reader.credits))
    return reports


@dataclass
class _Reader:
    timezone: Zones
    columns: Mapping[str, str]
    units: Mapping[str, str]
    encoding: str | None
    # The reports so far, by table, whose stations and times rest on a guess at the columns.
    general_tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    credits: set[str] = field(default_factory=set)

    def read_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        table = tables.from_frame(frame, "table")
        reports = self._read_first(table.name, iter([table]))
        if reports is None:
            raise _unrecognised("The table", ", ".join(table.header))
        return reports

    def read_file(self, path: str) -> list[pd.DataFrame]:
        frames, skipped = [], {}
        for name, text in texts_in(path, self.encoding):
            as_csv = general.with_ogimet_header(kma.api_reply_as_csv(text))
            reports = self._read_first(name, tables.candidates(name, as_csv))
            if reports is None:
                skipped[name] = text[:1000].strip().partition("\n")[0]
            else:
                frames.append(reports)
        if not frames:
            raise _unrecognised(path, next(iter(skipped.values()), ""))
        if skipped:
            warn(f"No station reports were found in {', '.join(skipped)}.")
        return frames

    def _read_first(self, name: str, candidates: Iterator[tables.Table]) -> pd.DataFrame | None:
        with tables.naming_the_table(name):
            for table in candidates:
                if file_format := self._format(table):
                    return self._read(table, file_format)
        return None

    def _format(self, table: tables.Table) -> Format | None:
        keys = set(table.keys)
        named = {tables.key(header) for header in self.columns.values()}
        described_by_user = "visibility" in self.columns and named <= keys
        for agency in AGENCIES:
            if keys.issuperset(agency.signature) and not described_by_user:
                return agency
        return general.describe(table, self.columns, self.units)

    def _read(self, table: tables.Table, file_format: Format) -> pd.DataFrame:
        cells = table.cells(
            numeric=[
                *file_format.codes,
                *(column for column, _ in file_format.quantities.values()),
            ],
            text=[*file_format.text, *table.keys[: file_format.time_comes_first]],
        )
        measured = {
            name: quantity(cells[column], unit, name)
            for name, (column, unit) in file_format.quantities.items()
            if column in cells
        }
        reports = file_format.quirks(table, cells, measured)
        self.credits.update(filter(None, [file_format.credit]))
        reports["station"] = np.broadcast_to(np.asarray(reports["station"], object), len(cells))
        if (unnamed := pd.isna(reports["station"])).any():
            place = f"{cells.index.name or 'row'} {cells.index[unnamed.argmax()]}"
            raise InputError(f"{place} names no station. Fill it in, or remove the row.")
        if "visibility" not in reports:
            warn(f"{table.name} has no column known as visibility. See columns (--columns).")
        if "wind_speed" in reports and "wind_direction" in reports:
            reports["wind_direction"][reports["wind_speed"] == 0] = np.nan
        frame = _frame(_in_utc(reports, self._zone(table.name, file_format, reports)))
        # METAR gives its own station and time. Only reports read before are marked as suspect or
        # not, and those from NOAA rightly have a SYNOP and a METAR in the same minute.
        if file_format not in AGENCIES and reports.keys().isdisjoint(["issued", "suspect"]):
            self.general_tables[table.name] = frame
        return frame

    def _zone(self, name: str, file_format: Format, reports: Reports) -> tzinfo:
        time = reports["time"]
        in_header = reports.get("zone", "")
        if time.tz is not None:
            return time.tz
        if fixed := file_format.zone or (in_header.startswith(("UTC", "GMT")) and in_header):
            return parse_zone(fixed)
        if "issued" in reports and metar.shows_utc(time, reports["issued"]):
            return UTC
        given = self.timezone
        if isinstance(given, Mapping):
            names = (name, PurePath(name).name)
            given = next((given[p] for p in given if any(fnmatch(n, p) for n in names)), None)
        if given is None:
            raise InputError(
                "the time zone of its times is not known. Give timezone (--timezone), "
                "such as UTC, UTC+3 or Europe/Istanbul."
            )
        zone = parse_zone(given)
        return times.standard_time(zone, time[0]) if in_header == "LST" else zone


def _in_utc(reports: Reports, zone: tzinfo) -> Reports:
    time = reports["time"]
    offset = times.standard_time(zone, time[0]).utcoffset(None) or timedelta()
    if offset or "/" in str(zone).removeprefix("Etc/"):  # a local clock, London's included
        reports.setdefault("day_offset", offset / timedelta(hours=1))
    has_own_times = "issued" in reports and bool(np.isfinite(reports["issued"]).any())
    if time.tz:
        utc = time.tz_convert(UTC)
    else:
        utc = times.to_utc(time, zone, reports["station"], allow_skipped=has_own_times)
    if has_own_times:
        utc = _by_own_times(utc, reports["issued"])
    return reports | {"time": utc.as_unit("us")}


def _by_own_times(stamps: pd.DatetimeIndex, issued: np.ndarray) -> pd.DatetimeIndex:
    """A METAR's own time wins. A row without one is on the same clock as the row before it."""
    own = metar.issue_times(stamps, issued)
    clock_error = pd.Series(own - stamps).dt.round("30min").ffill().bfill()
    corrected = stamps + pd.TimedeltaIndex(clock_error.fillna(pd.Timedelta(0)))
    return own.where(own.notna(), corrected)


def _frame(reports: Reports) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        weather = {name: np.float32(reports[name]) for name in WEATHER if name in reports}
    others = (*POSITION, "name", "special", "suspect", "day_offset")
    return pd.DataFrame(
        {"station": reports["station"], "time": reports["time"]}
        | weather
        | {name: reports[name] for name in others if name in reports},
        copy=False,
    )


def _unrecognised(name: str, first_line: str) -> InputError:
    is_text = first_line and first_line.replace("\t", " ").strip().isprintable()
    begins = f" It begins '{first_line.strip()[:120]}'." if is_text else ""
    return InputError(
        f"{name} is in no known format of station reports, and has no header with a time and "
        f"a visibility.{begins} If it is such a table, name its columns in columns "
        "(--columns time=... and visibility=...)."
    )
