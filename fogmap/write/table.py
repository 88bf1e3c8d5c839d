"""Tables as CSV, JSON or GeoPackage."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fogmap.atomic import replacing
from fogmap.errors import OutputError

# Where a spreadsheet would start a formula. Many split cells at semicolons or tabs, not commas.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")


def write_table(frame: pd.DataFrame, path: str | PathLike) -> None:
    """Write .csv, .json or .gpkg, replacing any such file. Only a GeoPackage keeps geometry."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".json", ".gpkg"):
        raise OutputError(f"{path} must end in .csv, .json or .gpkg.")
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    plain = pd.DataFrame(frame.loc[:, [kind.name != "geometry" for kind in frame.dtypes]])
    with replacing(path) as new:
        if suffix == ".gpkg":
            _geopackage(frame, new, Path(path))
        elif suffix == ".json":
            plain.to_json(new, orient="records", date_format="iso", force_ascii=False, indent=1)
        else:
            text = plain.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
            plain[text.columns] = text.astype(object).map(_as_text)
            # Without the byte-order mark, Excel does not read the file as UTF-8.
            plain.rename(columns=_as_text).to_csv(new, index=False, encoding="utf-8-sig")


def _as_text(cell: Any) -> Any:
    return FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def _geopackage(frame: pd.DataFrame, new: Path, final: Path) -> None:
    import pyogrio

    try:
        layers = pyogrio.list_layers(final)[:, 0] if final.exists() else []
        if others := [layer for layer in layers if layer != new.stem]:
            raise OutputError(
                f"{final} holds other layers ({', '.join(others)}), so it is left alone."
            )
        # A column "fid" would be taken for the key, which the segments of one road would share.
        key = "fogmap_fid" if "fid" in frame.columns.astype(str).str.lower() else "fid"
        pyogrio.write_dataframe(frame, new, new.stem, "GPKG", layer_options={"FID": key})
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OutputError(f"{final} cannot be written: {error}") from error
