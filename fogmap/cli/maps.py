"""Commands that make maps."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

import fogmap
from fogmap import cluster
from fogmap.cli.options import (
    Clock,
    Inputs,
    Limits,
    Overwrite,
    PlaceFiles,
    Report,
    limits,
    numbers,
    option,
    require,
)
from fogmap.cli.output import Results
from fogmap.cli.remedies import for_the_command_line
from fogmap.errors import InputError

if TYPE_CHECKING:
    from fogmap.calendar.periods import By
    from fogmap.correct.correction import CorrectionMethod

MapPath = Annotated[str, option("A Zarr store (path or URL), or a .tif or .nc file.")]


def map_(
    model: Annotated[str, option("A model file from `fogmap train`.")],
    out: MapPath,
    inputs: Inputs,
    by: Annotated[str, option("season (the default), month or year.")] = "season",
    correction: Annotated[
        str | None, option("expected, threshold or none. Default: the model's.")
    ] = None,
    hours: Annotated[
        str | None, option("Map hours of fog in these hours of the clock: 6-9, 0-23 or each.")
    ] = None,
    clock: Clock = None,
    visibility: Limits = None,
    day_offset: Annotated[
        float | None, option("Hours from UTC to the clock that cuts days. Default: the place's.")
    ] = None,
    members: Annotated[bool, option("Add each ensemble member's map.", "--members")] = False,
    min_coverage: Annotated[
        float, option("The share of a period's days that a count needs (0.9).")
    ] = 0.9,
    workers: Annotated[int | None, option("Start a local cluster of this many processes.")] = None,
    scheduler: Annotated[str | None, option("The address of a dask scheduler.")] = None,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Map fog days, with any --stations and --counts blended in. Run it again to resume."""
    if not inputs.dem:
        raise InputError("This command needs --dem.")
    require("--hours or --stations", hours or inputs.stations, timezone=inputs.timezone)
    require("--hours", hours, clock=clock)
    results = Results([model, *inputs.paths()], overwrite, map_path=out, report=report)
    results.check()
    trained = fogmap.load_model(model)
    dem = inputs.terrain()
    assert dem is not None
    cube = inputs.cube()
    obs = inputs.obs() if inputs.stations else None
    with cluster.connected(workers, scheduler) as client:
        if client:
            typer.echo(cluster.describe(client))
        outcome = fogmap.map_to(
            cube,
            out,
            trained,
            dem,
            overwrite=overwrite,
            by=cast("By", by),
            correction=cast("CorrectionMethod | None", correction),
            stations=obs,
            counts=inputs.counted(),
            members=members,
            hours="each" if hours == "each" else numbers(hours),
            visibility=limits(visibility),
            timezone=(clock or inputs.timezone) if hours else None,
            day_offset=day_offset,
            min_coverage=min_coverage,
        )
    typer.echo(f"Wrote {out}: {outcome.computed} pieces computed, {outcome.reused} already done.")
    for fact in ("fog_definition", "clock", "skill"):
        typer.echo(for_the_command_line(outcome.maps.attrs[fact]))
    results.save_report(maps=outcome.maps, model=trained, obs=obs)


def interpolate(
    out: MapPath,
    files: PlaceFiles,
    by: Annotated[str, option("season (the default), month or year.")] = "season",
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Map fog days from --counts or --stations and the surface alone, with no reanalysis."""
    from fogmap.write.batch import write_maps

    if not files.dem or bool(files.counts) == bool(files.stations):
        raise InputError("This command needs --dem, and either --counts or --stations.")
    require("--stations", files.stations, timezone=files.timezone)
    results = Results(files.paths(), overwrite, map_path=out, report=report, resumes=False)
    results.check()
    counts = files.counted() if files.counts else files.obs()
    dem = files.terrain()
    assert counts is not None and dem is not None
    maps = fogmap.interpolate(counts, dem, by=cast("By", by))
    maps = write_maps(maps, out, overwrite=overwrite)
    typer.echo(f"Wrote {out}\n{maps.attrs['skill']}")
    results.save_report(maps=maps, obs=counts if files.stations else None)
