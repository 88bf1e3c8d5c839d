"""Excel workbooks, in which text stays text."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from fogmap.errors import OutputError

MOST_ROWS = 1_048_575  # Excel's limit, less the header.
WIDEST_COLUMN = 100
ROWS_MEASURED = 200
BOLD = Font(bold=True)
WRAPPED = Alignment(wrap_text=True, vertical="top")


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A sheet for each table, with its header held in view."""
    if any(len(table) > MOST_ROWS for table in sheets.values()):
        raise OutputError(f"A sheet holds at most {MOST_ROWS:,} rows. Write a .csv instead.")
    book = Workbook(write_only=True)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for number, (name, column) in enumerate(table.head(ROWS_MEASURED).items(), 1):
            width = max(len(str(each)) for each in (name, *column))
            sheet.column_dimensions[get_column_letter(number)].width = min(width + 3, WIDEST_COLUMN)
        header = [_text(sheet, name) for name in table.columns]
        for cell in header:
            cell.font = BOLD
        sheet.append(header)
        for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
            sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def about_sheet(about: Mapping[str, str]) -> pd.DataFrame:
    """A row for each line of each entry."""
    lines = [(name, line) for name, text in about.items() for line in text.splitlines()]
    return pd.DataFrame(lines, columns=["about", "text"])


def _cell(sheet: Worksheet, value: object) -> object:
    is_plain_date = isinstance(value, pd.Timestamp) and value.tz is None
    if value is None or isinstance(value, int | float) or is_plain_date:
        return value
    return _text(sheet, value)


def _text(sheet: Worksheet, value: object) -> Cell:
    text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Or "=1+1" would become a formula, and "#N/A" an error.
    if len(text) > WIDEST_COLUMN:
        cell.alignment = WRAPPED
    return cell
