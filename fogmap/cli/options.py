"""The options that several commands take, and how they become fogmap's arguments."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
import xarray as xr

import fogmap
from fogmap.errors import InputError
from fogmap.provenance import credited

if TYPE_CHECKING:
    from fogmap.train.recipe import Recipe


def option(text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, show_default=False)


def _html(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("its name must end in .html.")
    return path


Report = Annotated[
    Path | None, typer.Option(help="Also write an HTML report here.", callback=_html)
]
Overwrite = Annotated[bool, option("Replace existing output, but never an input.", "--overwrite")]
CountFiles = Annotated[
    list[str] | None, option("Counted fog days: a path, folder or quoted glob. Repeatable.")
]
Legend = Annotated[
    str | None, option("worldcover, igbp, corine, or codes such as 1=water,7=built_up.")
]
Clock = Annotated[str | None, option("The zone of --hours. Default: that of the places.")]
Limits = Annotated[
    str | None,
    option("Limits of visibility in metres, such as 200,550,1000. Default: the model's."),
]


def numbers(text: str | None) -> list[int] | None:
    """From "2015-2018,2020"."""
    if text is None:
        return None
    if not re.fullmatch(r"\d{1,5}(-\d{1,5})?(,\d{1,5}(-\d{1,5})?)*", text):
        raise InputError(f"Expected whole numbers such as 3 or 1-6,12, but got {text!r}.")
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    if any(ends[0] > ends[-1] for ends in ranges):
        raise InputError(f"A range must rise, but got {text!r}. Write 22-2 as 22-23,0-2.")
    return [number for ends in ranges for number in range(ends[0], ends[-1] + 1)]


def limits(text: str | None) -> list[float] | float | None:
    """From "200,550". A single limit makes no dimension."""
    try:
        metres = [float(word) for word in words(text) or ()]
    except ValueError as error:
        raise InputError(f"--visibility is in metres, such as 200,550, not {text!r}.") from error
    return metres[0] if len(metres) == 1 else metres or None


def words(text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


def pairs(items: list[str] | None) -> dict[str, str] | None:
    if items and not all("=" in item for item in items):
        raise InputError(f"Expected NAME=VALUE, but got {items}.")
    return dict(item.split("=", 1) for item in items) if items else None


def require(needed: str, given: object, **dependants: object) -> None:
    """Refuse the options in `dependants` if the one that they need is not `given`."""
    idle = [f"--{name.replace('_', '-')}" for name in without_none(**dependants)]
    if idle and not given:
        verb = "does" if len(idle) == 1 else "do"
        raise InputError(
            f"{' and '.join(idle)} {verb} nothing without {needed}. Add that, or drop "
            f"{'it' if len(idle) == 1 else 'them'}."
        )


def without_none(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@dataclass
class StationFiles:
    stations: Annotated[
        list[str] | None, option("Station files: a path, folder or quoted glob. Repeatable.")
    ] = None
    locations: Annotated[
        str | None, option("A table or vector file of the stations' positions.")
    ] = None
    timezone: Annotated[
        str | None,
        option("The zone of times in files that state none, and a map's default --clock."),
    ] = None
    columns: Annotated[
        list[str] | None, option("VARIABLE=HEADER, for a general table. Repeatable.")
    ] = None
    units: Annotated[
        list[str] | None, option("VARIABLE=UNIT, for a general table. Repeatable.")
    ] = None
    encoding: Annotated[
        str | None, option("The text encoding of station files, such as cp1252. Default: detect.")
    ] = None
    period: Annotated[str | None, option("Read only this time, such as 2020 or 2015:2020-06.")] = (
        None
    )
    credit: Annotated[
        list[str] | None, option("A data credit for the outputs to carry. Repeatable.")
    ] = None
    skip_check: Annotated[
        list[str] | None, option("Overrule the check on input of this name. Repeatable.")
    ] = None

    def __post_init__(self) -> None:
        require(
            "--stations",
            self.stations,
            locations=self.locations,
            columns=self.columns,
            units=self.units,
            encoding=self.encoding,
        )

    def paths(self) -> list[str | None]:
        """Every input, as the user named it."""
        return [*(self.stations or ()), self.locations]

    @property
    def span(self) -> tuple[str | None, str | None] | None:
        ends = (self.period or "").split(":")
        return (ends[0] or None, ends[-1] or None) if self.period else None

    def obs(self) -> xr.Dataset:
        if not self.stations:
            raise InputError("This command needs --stations.")
        options = without_none(
            columns=pairs(self.columns),
            units=pairs(self.units),
            period=self.span,
            encoding=self.encoding,
        )
        obs = fogmap.read_stations(self.stations, self.locations, self.timezone, **options)
        return credited(obs, self.credit or ())

    def read_counts(self, paths: list[str]) -> xr.Dataset:
        """With the locations, encoding, credits and period that these options give."""
        from fogmap.read.counts.dataset import within

        counts = fogmap.read_counts(paths, self.locations, encoding=self.encoding)
        counts = credited(counts, self.credit or ())
        return within(counts, self.span) if self.span else counts


@dataclass
class PlaceFiles(StationFiles):
    dem: Annotated[list[str] | None, option("Terrain: a raster, or its tiles.")] = None
    resolution: Annotated[
        float | None, option("The map's cell size, in the terrain's own units.")
    ] = None
    land_cover: Annotated[list[str] | None, option("Land cover: a raster, or its tiles.")] = None
    legend: Legend = None
    extra: Annotated[
        list[str] | None, option("NAME=RASTER, for a trait of your own. Repeatable.")
    ] = None
    counts: CountFiles = None

    def __post_init__(self) -> None:
        require("--stations", self.stations, columns=self.columns, units=self.units)
        has_tables = self.stations or self.counts
        require(
            "--stations or --counts", has_tables, locations=self.locations, encoding=self.encoding
        )
        require(
            "--dem",
            self.dem,
            resolution=self.resolution,
            land_cover=self.land_cover,
            extra=self.extra,
        )
        require("--land-cover", self.land_cover, legend=self.legend)

    def paths(self) -> list[str | None]:
        rasters = [*(self.dem or ()), *(self.land_cover or ()), *(pairs(self.extra) or {}).values()]
        return [*super().paths(), *rasters, *(self.counts or ())]

    def terrain(self) -> xr.DataArray | xr.Dataset | None:
        if not self.dem:
            return None
        may_be_a_surface = self.dem[0].rstrip("/").lower().endswith((".nc", ".zarr"))
        if not (self.land_cover or self.extra or may_be_a_surface):
            return fogmap.open_dem(self.dem, self.resolution)
        legend = pairs(words(self.legend)) if "=" in (self.legend or "") else self.legend
        options = without_none(legend=legend, extra=pairs(self.extra), resolution=self.resolution)
        return fogmap.open_surface(self.dem, self.land_cover, **options)

    def counted(self) -> xr.Dataset | None:
        return self.read_counts(self.counts) if self.counts else None


@dataclass
class Inputs(PlaceFiles):
    reanalysis: Annotated[
        list[str] | None, option("Hourly weather: a path, folder, URL or quoted glob. Repeatable.")
    ] = None
    bbox: Annotated[
        tuple[float, float, float, float] | None,
        option("Cut the weather to WEST SOUTH EAST NORTH."),
    ] = None
    variables: Annotated[list[str] | None, option("NAME_IN_FILE=ERA5_NAME. Repeatable.")] = None
    accumulations: Annotated[
        str | None, option("hourly or running, where the values cannot tell.")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            "--reanalysis",
            self.reanalysis,
            dem=self.dem,
            counts=self.counts,
            bbox=self.bbox,
            variables=self.variables,
            accumulations=self.accumulations,
        )

    def paths(self) -> list[str | None]:
        return [*super().paths(), *(self.reanalysis or ())]

    def cube(self) -> xr.Dataset:
        if not self.reanalysis:
            raise InputError("This command needs --reanalysis.")
        options = without_none(
            bbox=self.bbox,
            period=self.span,
            variables=pairs(self.variables),
            accumulations=self.accumulations,
        )
        return credited(fogmap.open_reanalysis(self.reanalysis, **options), self.credit or ())

    def for_training(
        self, training: "Training"
    ) -> tuple[xr.Dataset, xr.Dataset, xr.DataArray | xr.Dataset | None]:
        """Weather, observations and terrain. With no reanalysis, the stations give both."""
        require("--reanalysis", self.reanalysis, neighbours=training.neighbours)
        obs = self.obs()
        return (self.cube(), obs, self.terrain()) if self.reanalysis else (obs, obs, None)


@dataclass
class Training:
    target: Annotated[str | None, option("fog (the default), visibility or weather.")] = None
    classifier: Annotated[
        str | None, option("lightgbm (the default), ensemble or other names, with commas.")
    ] = None
    preset: Annotated[str | None, option("paper: follow the target's paper.")] = None
    lead: Annotated[str | None, option("Hours ahead, such as 1 or 1-12.")] = None
    features: Annotated[str | None, option("Feature names, with commas.")] = None
    resample: Annotated[
        str | None, option("none, smote, borderline_smote, tomek, undersample or class_weight.")
    ] = None
    caution: Annotated[
        float | None, option("From 0 to 2: higher misses less, and alarms more.")
    ] = None
    bounds: Annotated[
        str | None, option("Visibility classes in metres, such as 500,1000,5000.")
    ] = None
    years: Annotated[str | None, option("Use only these years, such as 2015-2018.")] = None
    seasons: Annotated[str | None, option("Use only these seasons, such as SON,DJF.")] = None
    only_stations: Annotated[str | None, option("Use only these station ids, with commas.")] = None
    day_offset: Annotated[float | None, option("Hours from UTC to the clock that cuts days.")] = (
        None
    )
    fog_visibility: Annotated[
        float | None, option("Fog is visibility under this many metres (1000).")
    ] = None
    min_humidity: Annotated[float | None, option("Not fog under this humidity (88).")] = None
    max_rain: Annotated[float | None, option("Not fog over this many mm an hour (14).")] = None
    neighbours: Annotated[int | None, option("Cells in each kriging system (16).")] = None
    seed: Annotated[int | None, option("For subsampling and classifiers (0).")] = None

    def arguments(self) -> dict[str, Any]:
        leads, names = numbers(self.lead), words(self.classifier)
        limits = without_none(
            visibility=self.fog_visibility, min_humidity=self.min_humidity, max_rain=self.max_rain
        )
        return without_none(
            target=self.target,
            classifier=names[0] if names and len(names) == 1 else names,
            preset=self.preset,
            lead=leads[0] if leads and len(leads) == 1 else leads,
            features=words(self.features),
            resample=self.resample,
            caution=self.caution,
            bounds=numbers(self.bounds),
            years=numbers(self.years),
            seasons=words(self.seasons),
            stations=words(self.only_stations),
            day_offset=self.day_offset,
            definition=fogmap.FogDefinition(**limits) if limits else None,
            neighbours=self.neighbours,
            seed=self.seed,
        )

    def recipe(self) -> "Recipe":
        from fogmap.collocate.selection import Selection
        from fogmap.train.recipe import Recipe

        arguments = self.arguments()
        of_selection = [each.name for each in fields(Selection) if each.name in arguments]
        selection = Selection(**{name: arguments.pop(name) for name in of_selection})
        return Recipe(selection=selection, **arguments)
