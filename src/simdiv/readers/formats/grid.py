"""Finds the table in rows of cells, below any title and among any empty rows."""

from collections.abc import Iterable, Sequence
from itertools import islice

from simdiv.core.errors import InputError
from simdiv.readers.columns import MAX_COLUMNS, Columns, Layout, simplified

HEADER_DEPTH = 30  # how many rows that are not empty are searched for the header

Row = tuple[int, list[str]]  # its number in the file, and its cells
_BLOCK = 500


def header_of(rows: Sequence[Row], layout: Layout) -> tuple[int, int]:
    """The place of the row with the most known column names, and how many it has. With none, below any title."""
    known = [sum(map(layout.recognises, cells[:MAX_COLUMNS])) for _, cells in rows[:HEADER_DEPTH]]
    if any(known):
        return known.index(max(known)), max(known)
    return next((place for place, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0), 0


def filled(rows: Iterable[Row]) -> Iterable[Row]:
    return (row for row in rows if any(row[1]) and not "".join(row[1]).isspace())


def columns_of(source: str, rows: Iterable[Row], layout: Layout, unit: str = "line") -> Columns:
    rest = iter(filled(rows))
    top = list(islice(rest, HEADER_DEPTH))
    if not top:
        raise InputError(f"{source} is empty.")
    start, _ = header_of(top, layout)
    line, header = top[start][0], _trimmed(top[start][1])
    names = [name.strip() or f"(column {place + 1})" for place, name in enumerate(header)]
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{source}, {unit} {line}: there are {len(names):,} columns; the limit is {MAX_COLUMNS:,}.")
    if len({simplified(name) or name for name in names}) < len(names):
        raise InputError(f"{source}, {unit} {line}: two columns have the same name: {', '.join(names)[:300]}.")
    cells: list[list[str]] = [[] for _ in names]
    numbers: list[int] = []
    block = top[start + 1 :] + list(islice(rest, _BLOCK))
    while block:
        # Files that were joined end to end repeat their header.
        body = [
            row if len(row[1]) == len(names) else _fitted(row, len(names), f"{source}, {unit}")
            for row in block
            if row[1] != top[start][1]
        ]
        numbers += [number for number, _ in body]
        for column, new in zip(cells, zip(*[row for _, row in body], strict=True), strict=False):
            column += new
        block = list(islice(rest, _BLOCK))
    return Columns(source, dict(zip(names, cells, strict=True)), numbers, unit)


def _fitted(row: Row, width: int, place: str) -> Row:
    number, cells = row[0], _trimmed(row[1])
    if len(cells) > width:
        raise InputError(
            f"{place} {number}: the row has {len(cells)} cells, but the header has {width}. "
            "Text that holds the separator must be in double quotes."
        )
    return number, cells + [""] * (width - len(cells))


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
