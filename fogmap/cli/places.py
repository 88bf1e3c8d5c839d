"""Commands that answer for named places: sites, regions and roads."""

from pathlib import Path
from typing import Annotated

import typer

import fogmap
from fogmap.cli.options import (
    Clock,
    Inputs,
    Limits,
    Overwrite,
    Report,
    limits,
    numbers,
    option,
    require,
)
from fogmap.cli.output import Results
from fogmap.cli.remedies import for_the_command_line


def sites(
    model: Annotated[str, option("A model file from `fogmap train`.")],
    at: Annotated[str, option("The sites: a CSV, Excel or vector file of points.")],
    out: Annotated[Path, option("A .xlsx, .csv, .json or .gpkg file. The page goes beside it.")],
    inputs: Inputs,
    visibility: Limits = None,
    hours: Annotated[
        str | None, option("Rank by the fog in these hours of the clock, such as 6-22.")
    ] = None,
    clock: Clock = None,
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank sites by their fog, with a page on when it forms and whether they truly differ."""
    from fogmap.write.table import check_table_path

    require("--stations", inputs.stations, timezone=inputs.timezone)
    page = report or out.with_suffix(".html")
    check_table_path(out)
    Results([model, at, *inputs.paths()], overwrite, file=out, report=page).check()
    comparison = fogmap.compare_sites(
        inputs.cube(),
        fogmap.load_model(model),
        at,
        inputs.terrain(),
        visibility=limits(visibility),
        hours=numbers(hours),
        timezone=clock,
        stations=inputs.obs() if inputs.stations else None,
        counts=inputs.counted(),
    )
    for path in (out, page):
        comparison.save(path, overwrite=overwrite)
    typer.echo(f"{for_the_command_line(str(comparison))}\nWrote {out} and {page}")


def regions(
    maps: Annotated[str, option("A Zarr store or .nc file from `fogmap map`.")],
    regions: Annotated[str, option("A vector file of polygons or lines, in any CRS.")],
    out: Annotated[Path, option("A .gpkg (with a style for QGIS), .xlsx, .csv or .json file.")],
    segment_km: Annotated[float | None, option("Cut lines into segments of this length.")] = None,
    figure: Annotated[
        Path | None, option("Also draw the route above its profile, as .png, .svg or .pdf.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Mean fog for each region, or ranked for each stretch of road."""
    from fogmap.regions.ranking import foggiest_segments
    from fogmap.write.table import check_table_path, write_table

    results = Results([maps, regions], overwrite, file=out, figure=figure)
    results.check()
    check_table_path(out)
    opened = fogmap.open_maps(maps)
    table = opened.fog.by_region(regions, segment_km=segment_km)
    drawn = fogmap.plot.route(opened, table) if figure else None
    write_table(table, out)
    typer.echo(f"Wrote {out}")
    results.save_figure(drawn)
    if segment_km is not None:
        typer.echo(foggiest_segments(table).to_string(index=False, float_format="%.2f"))
    if "verdict" in table:
        typer.echo(for_the_command_line(table["verdict"].iloc[0]))
