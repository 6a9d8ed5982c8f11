"""The sheets of an Excel workbook, as grids of text."""

import io
import warnings
from datetime import date

from transformer.errors import UserError, brief

from ...sources.archives import File
from .delimited import Grid, filled

MOST_BYTES = 2**30


def sheets_in(file: File) -> list[tuple[str, Grid]]:
    import openpyxl

    data, sheets = file.office_package(MOST_BYTES, "a workbook"), []
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are no matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record the wrong size
                cells = ([cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
                sheets.append((f"{file.name}, sheet {sheet.title}", filled(enumerate(cells, start=1))))
    except Exception as error:  # the library raises whatever its parsers do
        raise UserError(
            f"{file.name} is not an Excel workbook, or is damaged ({brief(error)}). Save it again."
        ) from None
    return sheets


def cell_text(value: object) -> str:
    """A typed cell as a person would write it."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str):  # Excel keeps a carriage return as _x000D_
        return value.replace("_x000D_", "")
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)
