"""Writing tables and reports, and saying so."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer


def save_tables(tables: Mapping[str, Any], folder: Path | None) -> None:
    from fogmap.write.table import write_table

    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            write_table(table, folder / f"{name}.csv")
        typer.echo(f"Wrote {', '.join(f'{name}.csv' for name in tables)} in {folder}")


def save_report(path: Path | None, **content: Any) -> None:
    if path is not None:
        from fogmap.report import write_report

        write_report(path, **content)
        typer.echo(f"Wrote {path}")
