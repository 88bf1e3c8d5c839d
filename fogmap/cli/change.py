"""Commands on change over time: trends, anomalies, and the breaks in stations' records."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import pandas as pd
import typer
import xarray as xr

import fogmap
from fogmap.cli.options import (
    CountFiles,
    Legend,
    Overwrite,
    PlaceFiles,
    StationFiles,
    numbers,
    option,
    require,
)
from fogmap.cli.output import Results
from fogmap.errors import InputError
from fogmap.provenance import credited, sentences_of

if TYPE_CHECKING:
    from fogmap.calendar.periods import By

OnlyYears = Annotated[str | None, option("Only these years, such as 1960-2023.")]
AddUpBy = Annotated[str | None, option("season or year, to add shorter periods up first.")]
NoRescale = Annotated[
    bool, option("Leave a model's changes as small as it makes them.", "--no-rescale")
]


@dataclass
class StationRecords(StationFiles):
    counts: CountFiles = None

    def __post_init__(self) -> None:
        require(
            "--stations",
            self.stations,
            columns=self.columns,
            units=self.units,
            timezone=self.timezone,
        )
        require(
            "--stations or --counts",
            self.stations or self.counts,
            locations=self.locations,
            encoding=self.encoding,
            period=self.period,
        )

    def paths(self) -> list[str | None]:
        return [*super().paths(), *(self.counts or ())]

    def read(self) -> xr.Dataset:
        if bool(self.counts) == bool(self.stations):
            raise InputError("This command needs either --counts or --stations.")
        return self.read_counts(self.counts) if self.counts else self.obs()


@dataclass
class Records(StationRecords):
    maps: Annotated[str | None, option("A .zarr or .nc from `fogmap map` or `interpolate`.")] = None

    def paths(self) -> list[str | None]:
        return [*super().paths(), self.maps]

    def read(self) -> xr.Dataset:
        if sum(map(bool, (self.maps, self.counts, self.stations))) != 1:
            raise InputError("This command needs one of --maps, --counts and --stations.")
        if not self.maps:
            return super().read()
        return credited(fogmap.open_maps(self.maps), self.credit or ())


@dataclass
class Outputs:
    out: Annotated[
        str | None,
        option("A .zarr or .nc, a grid's .tif, or stations' .csv, .xlsx, .json or .gpkg."),
    ] = None
    figure: Annotated[Path | None, option("Draw the result in this .png, .pdf or .svg.")] = None
    dem: Annotated[
        list[str] | None, option("Terrain, for the figure's relief and coast: a raster or tiles.")
    ] = None
    land_cover: Annotated[
        list[str] | None, option("Land cover, for the figure's water: a raster or tiles.")
    ] = None
    legend: Legend = None
    overwrite: Overwrite = False

    def __post_init__(self) -> None:
        require("--figure", self.figure, dem=self.dem, land_cover=self.land_cover)
        self._base = PlaceFiles(dem=self.dem, land_cover=self.land_cover, legend=self.legend)

    def read_after_checks(self, records: Records) -> xr.Dataset:
        """The input, once it is sure that the results can be written and would cost no file."""
        if not (self.out or self.figure):
            raise InputError("This command needs --out or --figure.")
        self._results(records).check()
        self._terrain = self._base.terrain()
        source = records.read()
        if self.out:
            self._check_format(self.out, is_of_points="station" in source.dims)
        if self.figure:
            _check_can_be_drawn(source)
        return source

    def _check_format(self, out: str, *, is_of_points: bool) -> None:
        from fogmap.write.table import check_table_path

        if self._is_table and not is_of_points:
            raise InputError("These maps are a grid, so --out must end in .zarr, .tif or .nc.")
        if self._is_table:
            check_table_path(out)
        elif is_of_points and not out.rstrip("/").lower().endswith((".nc", ".zarr")):
            raise InputError(
                "These are stations, so --out must end in .csv, .xlsx, .json, .gpkg, .nc or .zarr."
            )

    def save(self, result: xr.Dataset, records: Records) -> None:
        from fogmap.change.tables import station_table
        from fogmap.write.batch import write_maps

        if self.out and self._is_table:
            result = result.compute()
            _write_points(station_table(result), self.out)
        elif self.out:
            result = write_maps(result, self.out, overwrite=self.overwrite)
            typer.echo(f"Wrote {self.out}")
        if self.figure:
            self._results(records).save_figure(result.fog.plot(dem=self._terrain))
        typer.echo(result.attrs["comment"])

    @property
    def _is_table(self) -> bool:
        from fogmap.write.table import SUFFIXES

        return str(self.out).lower().endswith(SUFFIXES)

    def _results(self, records: Records) -> Results:
        file, map_path = (self.out, None) if self._is_table else (None, self.out)
        inputs = [*records.paths(), *self._base.paths()]
        return Results(inputs, self.overwrite, file, map_path, figure=self.figure, resumes=False)


def trend(
    outputs: Outputs,
    records: Records,
    years: OnlyYears = None,
    by: AddUpBy = None,
    min_years: Annotated[int, option("Leave out places with fewer counted years (10).")] = 10,
    level: Annotated[float, option("How often the interval holds the true slope (0.95).")] = 0.95,
    false_discovery_rate: Annotated[
        float, option("The share of significant places that may be so by chance (0.05).")
    ] = 0.05,
    no_rescale: NoRescale = False,
) -> None:
    """The trend in fog days or hours a decade, from --maps, --counts or --stations."""
    result = fogmap.trend(
        outputs.read_after_checks(records),
        numbers(years),
        cast("By | None", by),
        level=level,
        false_discovery_rate=false_discovery_rate,
        min_years=min_years,
        rescale=not no_rescale,
    )
    outputs.save(result, records)


def anomaly(
    outputs: Outputs,
    records: Records,
    reference: Annotated[
        str | None, option("The years of the mean, such as 1991-2020. Default: all.")
    ] = None,
    years: OnlyYears = None,
    by: AddUpBy = None,
    no_rescale: NoRescale = False,
) -> None:
    """Each period's fog less its usual, from --maps, --counts or --stations."""
    if "," in (reference or ""):
        raise InputError(f"--reference is one range, such as 1991-2020, not {reference}.")
    reference_years = numbers(reference)
    result = fogmap.anomaly(
        outputs.read_after_checks(records),
        (reference_years[0], reference_years[-1]) if reference_years else None,
        numbers(years),
        cast("By | None", by),
        rescale=not no_rescale,
    )
    outputs.save(result, records)


def breaks(
    records: StationRecords,
    out: Annotated[Path | None, option("A .csv, .xlsx, .json or .gpkg file.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """List where a record in --counts or --stations jumps against its neighbours'."""
    from fogmap.write.table import check_table_path

    require("--out", out, overwrite=overwrite or None)
    Results(records.paths(), overwrite, file=out).check()
    if out:
        check_table_path(out)
    table = fogmap.breaks(records.read())
    typer.echo(f"Jumps found: {len(table):,}, at {table.station.nunique():,} of the stations.")
    if out:
        _write_points(table.assign(**sentences_of(table.attrs)), out)
    elif len(table):
        shown = table[["station", "year", "ratio", "p_value"]]
        typer.echo(shown.to_string(index=False, float_format="{:.2g}".format))


def _check_can_be_drawn(source: xr.Dataset) -> None:
    if source.sizes.get("hour", 1) > 1:
        raise InputError(
            "--figure cannot draw each hour of these maps by itself. Leave it out and use --out, "
            "or map the hours together, as with `fogmap map --hours 6-9`."
        )


def _write_points(table: pd.DataFrame, path: str | Path) -> None:
    from fogmap.write.table import with_points, write_table

    write_table(with_points(table), path)
    typer.echo(f"Wrote {path}")
