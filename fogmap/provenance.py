"""Where a result comes from: the steps that made it, the files they read, and whom to credit.

A reader notes its files in the `encoding` of what it returns, as xarray does, and its credits in
the attribute `credits`. A user may set that attribute on any input.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import PurePath
from typing import Self, TypeVar

import pandas as pd
import xarray as xr

FILES = "input_files"
CREDITS = "credits"
# The attributes under which other makers' files say whom to credit.
CREDITS_IN_FILES = (CREDITS, "acknowledgement", "license", "institution", "TIFFTAG_COPYRIGHT")
MOST_NAMES = 3
# The attributes of a result that a table or a page passes on.
ABOUT = (
    "fog_definition", "clock", "period", "skill", "source", "model", "comment", "methods",
    "stations", "history", "inputs", CREDITS, "references",
)  # fmt: skip
# Attributes of a result that go into every row, by column, since a CSV has nowhere else for them.
SENTENCES = {
    "fog_definition": "fog_definition",
    "clock": "clock",
    "verdict": "skill",
    "data_credits": "credits",
}

Data = TypeVar("Data", xr.Dataset, xr.DataArray)


def as_read_from(data: Data, files: Iterable[object], credits: Iterable[str] = ()) -> Data:
    """Only the files' names are kept. Their folders would tell of the user's machine."""
    names = sorted({PurePath(str(file)).name for file in files})
    if len(names) > MOST_NAMES:
        data.encoding[FILES] = f"{len(names):,} files, from {names[0]} to {names[-1]}"
    elif names:
        data.encoding[FILES] = ", ".join(names)
    return credited(data, credits)


def credited(data: Data, credits: Iterable[str]) -> Data:
    """With these credits after any that it has."""
    if lines := _once([*_lines(data.attrs.get(CREDITS)), *credits]):
        data.attrs[CREDITS] = "\n".join(lines)
    return data


def credits_in(attrs: Mapping) -> tuple[str, ...]:
    """From the attributes of anyone's file."""
    return _once(line for name in CREDITS_IN_FILES for line in _lines(attrs.get(name)))


@dataclass(frozen=True)
class Provenance:
    """Each is a line of text. It holds no date, so that the same job gives the same result."""

    history: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()

    @classmethod
    def recorded_in(cls, attrs: Mapping) -> Self:
        return cls(*(_lines(attrs.get(name)) for name in ("history", "inputs", CREDITS)))

    def then(self, step: str, **inputs: xr.Dataset | xr.DataArray | None) -> Self:
        """After one more `step`, which is named first in it, on these inputs by their roles."""
        given = {role: data for role, data in inputs.items() if data is not None}
        verb = step.partition("(")[0]
        described = (f"{role} for {verb}: {_described(data)}" for role, data in given.items())
        credits = (line for data in given.values() for line in credits_in(data.attrs))
        return type(self)(
            history=(*self.history, f"fogmap {version('fogmap')}: {step}"),
            inputs=_once([*self.inputs, *described]),
            credits=_once([*self.credits, *credits]),
        )

    def ends_with(self, function: str) -> bool:
        return any(f": {function}(" in line for line in self.history[-1:])

    @property
    def attrs(self) -> dict[str, str]:
        lines = {"history": self.history, "inputs": self.inputs, CREDITS: self.credits}
        return {name: "\n".join(each) for name, each in lines.items() if each}


def step(function: str, **options: object) -> str:
    """As "fog_days(by='season')". Options that were not given are left out."""
    given = (f"{name}={value!r}" for name, value in options.items() if value is not None)
    return f"{function}({', '.join(given)})"


def after_step(result: xr.Dataset, step_taken: str) -> xr.Dataset:
    """For a result that is made from another, and has kept its attributes."""
    return result.assign_attrs(Provenance.recorded_in(result.attrs).then(step_taken).attrs)


def stations_in_words(stations: pd.DataFrame) -> str:
    """As "240 (Schiphol); 260 (De Bilt)", from the columns `station` and any `name`."""
    ids = stations.station.astype(str)
    pairs = zip(ids, stations.get("name", ids).fillna(ids), strict=True)
    return "; ".join(each if each == name else f"{each} ({name})" for each, name in pairs)


def about(attrs: Mapping) -> dict[str, str]:
    """What a result says of itself in words."""
    return {name: str(attrs[name]) for name in ABOUT if attrs.get(name)}


def sentences_of(attrs: Mapping) -> dict[str, str]:
    """The columns that say what was counted, how far to trust it, and whom to credit."""
    held = {column: str(attrs[key]) for column, key in SENTENCES.items() if attrs.get(key)}
    return {column: "; ".join(text.splitlines()) for column, text in held.items()}


def _described(data: xr.Dataset | xr.DataArray) -> str:
    facts = [data.encoding.get(FILES), data.attrs.get("source")]
    if "station" in data.dims:
        facts.append(f"{data.sizes['station']:,} stations")
    elif {"x", "y"} <= set(data.dims):
        facts.append(f"{data.sizes['y']:,} by {data.sizes['x']:,} cells")
    for axis, unit in (("time", "M8[D]"), ("year", int)):
        if data.sizes.get(axis) and axis in data.coords:
            facts.append("{} to {}".format(*data[axis].values[[0, -1]].astype(unit)))
    return "; ".join(map(str, filter(None, facts))) or "given in memory"


def _lines(text: object) -> tuple[str, ...]:
    return tuple(line.strip() for line in str(text or "").splitlines() if line.strip())


def _once(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))
