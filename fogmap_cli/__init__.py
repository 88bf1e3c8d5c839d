"""The `fogmap` command.

It is a package of its own so that `fogmap --help` need not import xarray, which importing
`fogmap` must do to register the accessor. Commands import what they need when they run.
"""

import typer

from fogmap_cli import data, maps, models
from fogmap_cli.command import command
from fogmap_cli.demo import demo

app = typer.Typer(
    help="Map fog days from reanalysis, terrain and station reports, and forecast visibility.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (
    demo, data.download, data.check, data.stations, models.train, models.evaluate, models.compare,
    maps.map_, maps.regions, models.forecast,
):  # fmt: skip
    app.command(function.__name__.rstrip("_"))(command(function))


def main() -> None:
    app(prog_name="fogmap")
