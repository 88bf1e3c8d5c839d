"""What a command writes: checked before the work, and announced after it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import typer

from fogmap.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fogmap.write.guard import Output

PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Results:
    """A command's outputs, and the inputs that they must spare."""

    inputs: Sequence[str | None]
    overwrite: bool
    file: str | Path | None = None
    map_path: str | None = None
    table_folder: Path | None = None
    report: Path | None = None
    figure: Path | None = None
    resumes: bool = True  # Whether the command can go on with a map that exists.

    def check(self, table_names: Iterable[str] = ()) -> None:
        """Refuse now if any output could not be written, or would cost the user a file."""
        from fogmap.write.batch import finished_outputs, map_outputs
        from fogmap.write.guard import Output, check_outputs

        outputs = map_outputs(self.map_path) if self.map_path else []
        if self.map_path and not self.resumes:
            outputs = finished_outputs(self.map_path)
        if self.file:
            outputs.append(Output(self.file))
        if self.figure:
            if self.figure.suffix.lower() not in PICTURES:
                raise InputError(f"{self.figure} must end in one of {', '.join(PICTURES)}.")
            outputs.append(Output(self.figure))
        if self.table_folder:
            outputs += [Output(self.table_folder / f"{name}.csv") for name in table_names]
        if self.report:
            outputs.append(self._report_output(self.report))
        if self.overwrite and not outputs:
            raise InputError(
                "--overwrite does nothing without --out or --report. Add one, or drop it."
            )
        check_outputs(outputs, filter(None, self.inputs), overwrite=self.overwrite)

    def save_tables(self, tables: Mapping[str, "pd.DataFrame"]) -> None:
        from fogmap.write.table import write_table

        if self.table_folder is None:
            return
        self.check(tables)  # Again, since files may have appeared during the work.
        for name, table in tables.items():
            write_table(table, self.table_folder / f"{name}.csv")
        typer.echo(f"Wrote {', '.join(f'{name}.csv' for name in tables)} in {self.table_folder}")

    def save_figure(self, figure: "Figure | None") -> None:
        from fogmap.atomic import replacing

        if self.figure is None or figure is None:
            return
        with replacing(self.figure, overwrite=self.overwrite) as new:
            figure.savefig(new, dpi=200)
        typer.echo(f"Wrote {self.figure}")

    def save_report(self, **content: Any) -> None:
        """Write the report, if one was asked for. `content` is as for `write_report`."""
        if self.report is None:
            return
        from fogmap.atomic import replacing
        from fogmap.report import write_report
        from fogmap.write.seal import sealed

        may_replace = self.overwrite or not self._report_output(self.report).needs_overwrite
        with replacing(self.report, overwrite=may_replace) as new:
            write_report(new, **content)
            if self.map_path:
                new.write_bytes(sealed(new.read_bytes(), _seen_from(self.report, self.map_path)))
        typer.echo(f"Wrote {self.report}")

    def _report_output(self, report: Path) -> "Output":
        """A map's own report is renewed along with the map, unless the user has edited it."""
        from fogmap.write.guard import Output
        from fogmap.write.seal import is_sealed

        is_own = self.map_path and is_sealed(report, _seen_from(report, self.map_path))
        return Output(report, needs_overwrite=not is_own)


def _seen_from(report: Path, map_path: str) -> str:
    """The map's path relative to its report, which stays the same when both are moved."""
    if "://" in map_path:
        return map_path.rstrip("/")
    target = Path(map_path).expanduser().resolve()
    try:
        return Path(os.path.relpath(target, report.expanduser().resolve().parent)).as_posix()
    except ValueError:  # They are on different drives.
        return target.as_posix()
