"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError, some_of, unknown
from simdiv.data.cells import text_of
from simdiv.data.columns import MAX_COLUMNS, Columns, Layout
from simdiv.data.formats.archives import checked_zip
from simdiv.data.formats.grid import HEADER_DEPTH, Row, columns_of, filled, header_of

MAX_UNPACKED_BYTES = 256 << 20
_SHEET_ROWS = 1 << 20


def read_workbook(path: Path, layout: Layout) -> Columns:
    from openpyxl import load_workbook

    with checked_zip(path, min(MAX_UNPACKED_BYTES, layout.file.most_bytes)), path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not keep
                book = load_workbook(file, read_only=True, data_only=True)
            sheet = _choose({sheet.title: sheet for sheet in book.worksheets}, path, layout)
            return columns_of(str(path), _rows(sheet), layout, unit="row")
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever its XML parser and its own code raise
            raise InputError(f"{path} is not a readable workbook: {error}") from error


def _choose(sheets: dict[str, Any], path: Path, layout: Layout) -> Any:
    if layout.file.sheet is not None:
        if layout.file.sheet not in sheets:
            raise unknown("sheet", layout.file.sheet, sheets)
        return sheets[layout.file.sheet]
    tops = {name: list(islice(filled(_rows(sheet)), HEADER_DEPTH)) for name, sheet in sheets.items()}
    fitting = [name for name, top in tops.items() if header_of(top, layout)[1]]
    if len(fitting) > 1:
        raise InputError(f"{path}: the sheets {some_of(fitting)} could each be meant. Name one with sheet (--sheet).")
    return sheets[(fitting or list(sheets))[0]]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a sheet states can be wrong
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _SHEET_ROWS), start=1):
        if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
            raise InputError(f"Row {number} of the sheet {sheet.title!r} has more than {MAX_COLUMNS:,} columns.")
        yield number, list(map(text_of, cells[:MAX_COLUMNS]))
