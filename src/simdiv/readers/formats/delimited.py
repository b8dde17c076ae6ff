"""CSV and TSV, with whichever separator the header has; and plain text, a caption a line."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from simdiv.core.errors import InputError
from simdiv.core.files import lines_of
from simdiv.readers.columns import Columns, Layout
from simdiv.readers.formats.grid import HEADER_DEPTH, Row, columns_of, filled, header_of

_SEPARATORS = ",\t;|"
_START = 1 << 16  # characters in which to look for the header


def read_delimited(text: str, source: str, layout: Layout) -> Columns:
    separator, _, width = _header_shape(text, layout)
    try:
        return _parse(text, source, layout, separator, width, csv.QUOTE_MINIMAL)
    except _BadQuotes:
        if separator != "\t" and width > 1:
            raise
        # Programs that write tabs, or one column, mostly write quotes as they come.
        return _parse(text, source, layout, separator, width, csv.QUOTE_NONE)


def read_plain(text: str, source: str, layout: Layout) -> Columns:
    """Spreadsheets also save tables as `.txt`; a known header tells them apart."""
    if _header_shape(text, layout)[1] > 1:
        return read_delimited(text, source, layout)
    every_line = lines_of(text)[: -1 if text.endswith(("\n", "\r")) else None]
    lines = {number: line for number, line in enumerate(every_line, start=1) if line.strip() or layout.keep_empty_lines}
    return Columns(source, {"caption": list(lines.values())}, list(lines))


class _BadQuotes(InputError):
    pass


def _header_shape(text: str, layout: Layout) -> tuple[str, int, int]:
    """The separator that shows the most known column names, their number, and the header's width."""
    lines = [line for line in lines_of(text[:_START]) if line.strip()]
    shapes = []
    for separator in _SEPARATORS:
        cells = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
        top = list(islice(filled(enumerate(cells)), HEADER_DEPTH))
        start, known = header_of(top, layout)
        shapes.append((separator, known, len(top[start][1]) if top else 0))
    return max(shapes, key=lambda shape: shape[1:])


def _parse(text: str, source: str, layout: Layout, separator: str, width: int, quoting: int) -> Columns:
    def rows() -> Iterator[Row]:
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=separator if width > 1 else "\0",  # in a single column, a comma is part of the text
            quoting=quoting,  # type: ignore[arg-type]
            skipinitialspace=not layout.verbatim,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise _BadQuotes(
                f"{source}, line {line}: a quote is out of place, or a cell is too long ({error})."
            ) from error

    return columns_of(source, rows(), layout)
