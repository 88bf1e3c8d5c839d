"""Tables as CSV, JSON, Excel or GeoPackage."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import geopandas
import pandas as pd

from fogmap.atomic import replacing
from fogmap.errors import OutputError
from fogmap.provenance import about
from fogmap.regions.ranking import MAIN_COLUMN
from fogmap.write.seal import write_style
from fogmap.write.vector_style import vector_style

SUFFIXES = (".csv", ".xlsx", ".json", ".gpkg")
# Where a spreadsheet would start a formula. Many split cells at semicolons or tabs, not commas.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])")


def write_table(frame: pd.DataFrame, path: str | PathLike) -> None:
    """Write .csv, .xlsx, .json or .gpkg, replacing any such file.

    Only a GeoPackage keeps geometry. It and a workbook also keep the provenance in `frame.attrs`.
    A GeoPackage of regions gets a style for QGIS beside it. Any other style there is kept.
    """
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    plain = pd.DataFrame(frame.loc[:, [kind.name != "geometry" for kind in frame.dtypes]])
    with replacing(path) as new:
        if suffix == ".gpkg":
            _geopackage(frame, new, Path(path))
        elif suffix == ".xlsx":
            _workbook(plain, about(frame.attrs), new)
        elif suffix == ".json":
            plain.to_json(new, orient="records", date_format="iso", force_ascii=False, indent=1)
        else:
            text = plain.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
            plain[text.columns] = text.astype(object).map(_as_text)
            # Without the byte-order mark, Excel does not read the file as UTF-8.
            plain.rename(columns=_as_text).to_csv(new, index=False, encoding="utf-8-sig")
    if suffix == ".gpkg" and frame.attrs.get(MAIN_COLUMN) in frame.columns:
        path = Path(path).expanduser()
        if style := vector_style(frame):
            write_style(str(path.with_suffix(".qml")), style, path.name, overwrite=False)


def with_points(table: pd.DataFrame) -> geopandas.GeoDataFrame:
    """From its longitudes and latitudes, so that a GeoPackage shows the rows on a map."""
    points = geopandas.points_from_xy(table.longitude, table.latitude, crs=4326)
    located = geopandas.GeoDataFrame(table, geometry=points)
    located.attrs = table.attrs
    return located


def check_table_path(path: str | PathLike) -> None:
    """Refuse a format that is not written, and a GeoPackage that holds more than this table."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in SUFFIXES:
        raise OutputError(f"{path} must end in .csv, .xlsx, .json or .gpkg.")
    if path.suffix.lower() != ".gpkg" or not path.is_file():
        return
    import pyogrio

    try:
        layers = pyogrio.list_layers(path)[:, 0]
    except pyogrio.errors.DataSourceError as error:
        raise OutputError(f"{path} cannot be written: {error}") from error
    if others := [layer for layer in layers if layer != path.resolve().stem]:
        raise OutputError(
            f"{path} holds other layers ({', '.join(others)}), so it is left alone. "
            "Write to a file of its own."
        )


def _workbook(table: pd.DataFrame, described: Mapping[str, str], new: Path) -> None:
    from fogmap.write.workbook import about_sheet, write_workbook  # openpyxl is slow to import.

    write_workbook({"Fog": table} | ({"About": about_sheet(described)} if described else {}), new)


def _as_text(cell: object) -> object:
    return FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def _geopackage(frame: pd.DataFrame, new: Path, final: Path) -> None:
    import pyogrio

    try:
        # A column "fid" would be taken for the key, which the segments of one road would share.
        key = "fogmap_fid" if "fid" in frame.columns.astype(str).str.lower() else "fid"
        pyogrio.write_dataframe(
            frame,
            new,
            new.stem,
            "GPKG",
            layer_options={"FID": key},
            layer_metadata=about(frame.attrs) or None,
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OutputError(f"{final} cannot be written: {error}") from error
