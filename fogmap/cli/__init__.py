"""The `fogmap` command. Each command imports what it needs when it runs, so `--help` is quick."""

import typer

from fogmap.cli import change, data, maps, models, places
from fogmap.cli.command import command
from fogmap.cli.demo import demo

app = typer.Typer(
    help="Map fog days from reanalysis, terrain and station reports, and forecast visibility.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (
    demo, data.download, data.check, data.stations, models.train, models.calibrate, models.evaluate,
    models.compare, maps.map_, maps.interpolate, places.sites, places.regions, change.trend,
    change.anomaly, change.breaks, models.forecast,
):  # fmt: skip
    app.command(function.__name__.rstrip("_"))(command(function))


def main() -> None:
    app(prog_name="fogmap")
