"""What all commands share: groups of options, progress bars, and one-line warnings and errors."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import typer

from fogmap.cli.remedies import for_the_command_line
from fogmap.errors import FogmapError, FogmapWarning
from fogmap.overrule import skip_checks


def command(function: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass stands for that class's fields, as options."""
    declared = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in declared if is_dataclass(each.annotation)
    }

    def run(**options: Any) -> None:
        from fogmap import progress

        with warnings.catch_warnings(), progress.showing():
            warnings.simplefilter("ignore")
            warnings.simplefilter("default", FogmapWarning)
            warnings.showwarning = lambda message, *_, **__: typer.echo(
                f"Warning: {for_the_command_line(str(message))}", err=True
            )
            try:
                skipped = options.get("skip_check") or ()
                for name, group in groups.items():
                    members = {field.name: options.pop(field.name) for field in fields(group)}
                    options[name] = group(**members)
                with skip_checks(*skipped):
                    function(**options)
            except (FogmapError, OSError) as error:
                message = for_the_command_line(" ".join(str(error).split()))
                typer.echo(f"Error: {message}", err=True)
                raise typer.Exit(1) from error

    flat = [
        option.replace(kind=option.KEYWORD_ONLY)
        for each in declared
        for option in (
            inspect.signature(groups[each.name]).parameters.values()
            if each.name in groups
            else [each]
        )
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in flat}
    run.__doc__ = function.__doc__
    return run
