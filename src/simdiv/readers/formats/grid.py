"""Finds the table in rows of cells, below any title and among any empty rows; and whether it has a header."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from simdiv.core.errors import InputError, some_of, warn
from simdiv.core.texts import ColumnBuilder
from simdiv.readers import values
from simdiv.readers.columns import MAX_COLUMNS, Columns, Layout, numbered, simplified
from simdiv.readers.values import Kind

HEADER_DEPTH = 30  # how many rows that are not empty are searched for the header

Row = tuple[int, list[str]]  # its number in the file, and its cells
_BLOCK = 500
_SENTENCE = 4  # words; few columns have so long a name


class Start(NamedTuple):
    row: int  # the table's first, below any title
    known: int  # column names in it
    is_header: bool


def header_of(rows: Sequence[Row], layout: Layout) -> Start:
    """The row with the most known column names, or else the first below any title; unless it reads like the rest."""
    grid = [cells[:MAX_COLUMNS] for _, cells in rows[:HEADER_DEPTH]]
    known = [sum(map(layout.recognises, cells)) for cells in grid]
    is_wide = (sum(map(bool, cells)) > 1 or _is_lone_id(cells) for cells in grid)
    first = next((place for place, wide in enumerate(is_wide) if wide), 0)
    if any(known):
        best = known.index(max(known))
        # A clip may be called "video"; its row is then one among others like it.
        is_among_data = best > first and known[best] == 1 and Kind.SENTENCE in _signs_of_data(grid[best:])
        if len(_signs_of_data(grid[best:])) < 2 and not (is_among_data and _signs_of_data(grid[first:])):
            return Start(best, known[best], is_header=True)
    return Start(first, 0, is_header=not _signs_of_data(grid[first:]))


def _is_lone_id(cells: list[str]) -> bool:
    """A row whose caption is empty is no title."""
    return len(cells) > 1 and values.kind_of(cells[0]) in (Kind.FILE, Kind.FIGURE)


def _signs_of_data(grid: list[list[str]]) -> set[Kind]:
    """The kinds of value that the first row shares with the rows below, and that no header would hold."""
    signs: list[Kind] = []
    has_label = False
    for first, *rest in zip_longest(*grid, fillvalue=""):
        if not first.strip():
            continue
        own = values.kind_of(first)
        below = values.main_kind(rest) if any(rest) else own
        has_label |= below in (Kind.FIGURE, Kind.FILE) and own not in (below, Kind.CODE)
        has_label |= below is Kind.SENTENCE and own in (Kind.FIGURE, Kind.CODE)
        has_label |= below is Kind.CODE and own is Kind.WORD and all(map(_has_digit, rest))
        if own is Kind.SENTENCE and below in (own, None):
            shortest = min((values.word_count(cell) for cell in rest if cell), default=_SENTENCE)
            signs += [own] * (values.word_count(first) >= min(shortest, _SENTENCE) or first.endswith("."))
        elif own is below and own is not Kind.WORD and (own is not Kind.CODE or _has_digit(first)):
            signs.append(own)
    # Two sentences outweigh one odd cell, such as a score that is not a number.
    return set() if has_label and signs.count(Kind.SENTENCE) < 2 else set(signs)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def filled(rows: Iterable[Row]) -> Iterable[Row]:
    return (row for row in rows if any(row[1]) and not "".join(row[1]).isspace())


def columns_of(source: str, rows: Iterable[Row], layout: Layout, unit: str = "line", ragged: bool = True) -> Columns:
    """If `ragged`, a table without a header is as wide as its longest row."""
    rest = iter(filled(rows))
    top = list(islice(rest, HEADER_DEPTH))
    if not top:
        raise InputError(f"{source} is empty.")
    start = header_of(top, layout)
    line, first = top[start.row]
    header = first if start.is_header else None
    if start.row and not header:
        warn(f"{source}: taken as a title and left out: {unit} {some_of([number for number, _ in top[: start.row]])}.")
    if header and not start.known and any(values.word_count(cell) >= _SENTENCE for cell in header):
        warn(f"{source}: {unit} {line} was taken as the header, although it holds a sentence.")
    cells, numbers = [ColumnBuilder() for _ in (_trimmed(header) if header else first)], array("q")
    block = top[start.row + start.is_header :] + list(islice(rest, _BLOCK))
    while block:
        if ragged and not header:
            widest = min(max(len(row) for _, row in block), MAX_COLUMNS + 1)
            cells += [ColumnBuilder([""] * len(numbers)) for _ in range(widest - len(cells))]
        if (width := len(cells)) > MAX_COLUMNS:
            break
        # Files that were joined end to end repeat their header.
        body = [
            row if len(row[1]) == width else _fitted(row, width, f"{source}, {unit}")
            for row in block
            if row[1] != header
        ]
        numbers.extend([number for number, _ in body])
        for column, new in zip(cells, zip(*[row for _, row in body], strict=True), strict=False):
            column.extend(new)
        block = list(islice(rest, _BLOCK))
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"{source}, {unit} {line}: there are more columns than the limit of {MAX_COLUMNS:,}.")
    names = [(header[place].strip() if header else "") or numbered(place) for place in range(len(cells))]
    if len({simplified(name) or name for name in names}) < len(names):
        raise InputError(f"{source}, {unit} {line}: two columns have the same name: {', '.join(names)[:300]}.")
    built = {name: column.built() for name, column in zip(names, cells, strict=True)}
    return Columns(source, built, numbers, unit, headed=start.is_header)


def _fitted(row: Row, width: int, place: str) -> Row:
    number, cells = row[0], _trimmed(row[1])
    if len(cells) > width:
        raise InputError(
            f"{place} {number}: the row has {len(cells)} cells, but the first has {width}. "
            "Text that holds the separator must be in double quotes."
        )
    return number, cells + [""] * (width - len(cells))


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
