"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from simdiv.core.archives import checked_zip
from simdiv.core.errors import InputError, some_of, unknown
from simdiv.readers.cells import text_of
from simdiv.readers.columns import MAX_COLUMNS, Columns, Layout
from simdiv.readers.formats.grid import HEADER_DEPTH, Row, columns_of, filled, header_of

MAX_UNPACKED_BYTES = 256 << 20
_SHEET_ROWS = 1 << 20
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')


def read_workbook(path: Path, layout: Layout) -> Columns:
    from openpyxl import load_workbook

    with checked_zip(path, min(MAX_UNPACKED_BYTES, layout.file.most_bytes)) as archive, path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it does not keep
                book = load_workbook(file, read_only=True, data_only=True)
            sheet = _choose({sheet.title: sheet for sheet in book.worksheets}, path, layout)
            rows = _unmerged(_rows(sheet), archive.read(sheet._worksheet_path))
            return columns_of(str(path), rows, layout, unit="row")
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
    fitting = [name for name, top in tops.items() if header_of(top, layout).known]
    if len(fitting) > 1:
        raise InputError(f"{path}: the sheets {some_of(fitting)} could each be meant. Name one with sheet (--sheet).")
    return sheets[(fitting or list(sheets))[0]]


def _unmerged(rows: Iterator[Row], sheet_xml: bytes) -> Iterator[Row]:
    """A clip's name is often merged across its captions' rows. openpyxl does not tell when it streams a sheet."""
    from openpyxl.utils import column_index_from_string

    starting: dict[int, dict[int, int]] = {}  # by first row and column: the last row
    for letters, top, bottom in _MERGED.findall(sheet_xml):
        if (column := column_index_from_string(letters.decode()) - 1) < MAX_COLUMNS:
            starting.setdefault(int(top), {})[column] = int(bottom)
    carried: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        carried = {column: held for column, held in carried.items() if number <= held[1]}
        for column, (text, _) in carried.items() if any(cells) else ():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        carried |= {
            column: (cells[column], end) for column, end in starting.get(number, {}).items() if column < len(cells)
        }
        yield number, cells


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the size that a sheet states can be wrong
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _SHEET_ROWS), start=1):
        if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
            raise InputError(f"Row {number} of the sheet {sheet.title!r} has more than {MAX_COLUMNS:,} columns.")
        yield number, list(map(text_of, cells[:MAX_COLUMNS]))
