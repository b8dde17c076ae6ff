"""Text in lines: a table with any usual separator, an id and a caption on each line, or just a caption."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, pairwise, zip_longest

from simdiv.core.errors import InputError
from simdiv.core.files import lines_of, lines_with_ends, numbered_lines
from simdiv.core.texts import compact
from simdiv.readers import values
from simdiv.readers.columns import MAX_COLUMNS, Columns, Layout
from simdiv.readers.formats.grid import Row, columns_of, filled, header_of
from simdiv.readers.values import Kind

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\0"  # in a single column, a comma is part of the text
_START = 1 << 16  # characters in which to look for the layout
_FIRST_WORD = re.compile(r"\s*([^\s#]\S*?):?(?:\s+|$)")
_ID_AND_TIMES = re.compile(r"(\S+) +([0-9.]+) +([0-9.]+)(?: *##| +)")
_ID_KINDS = (Kind.FILE, Kind.CODE, Kind.FIGURE)


def read_delimited(text: str, source: str, layout: Layout) -> Columns:
    table = _table(text, source, layout, is_plain=False)
    return _parse(text, source, layout, _NO_SEPARATOR) if table is None else table


def read_plain(text: str, source: str, layout: Layout) -> Columns:
    """A caption a line, unless a known header, tabs or ids make it a table."""
    if (table := _table(text, source, layout, is_plain=True)) is not None:
        return table
    numbers = array("q")
    lines = compact(numbered_lines(text, numbers, keep_empty=layout.keep_empty_lines))
    return Columns(source, {"caption": lines}, numbers, headed=False)


def _table(text: str, source: str, layout: Layout, is_plain: bool) -> Columns | None:
    """None if the lines have one column."""
    lines = [line for line in lines_of(text[:_START]) if line.strip()][: values.SAMPLE_SIZE]
    grids = {separator: _cells(lines, separator) for separator in _SEPARATORS}
    fit = {separator: _evenness(grid, separator, is_plain) for separator, grid in grids.items()}
    known = {
        separator: _known_header(grid, layout, is_plain, is_best_fit=fit[separator] == max(fit.values()))
        for separator, grid in grids.items()
    }
    best = max(known, key=known.__getitem__)
    if known[best][0]:
        return _parse(text, source, layout, best) if known[best][1] > 1 else None
    best = "\t" if fit["\t"] else max(fit, key=fit.__getitem__)
    if best in "\t|" and fit[best]:
        return _parse(text, source, layout, best)
    if fit[best] and _only_the_first_separates(lines, best):
        return columns_of(source, _split_once(text, best), layout)
    if fit[best]:
        return _parse(text, source, layout, best)
    if layout.starts_with_ids or _start_with_ids([line for line in lines if not line.startswith("#")]):
        return columns_of(source, _split_off_ids(text), layout)
    return None


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    """Line by line, so that a stray quote spoils only its own."""
    if separator == "\t":
        return [[cell.strip('" ') for cell in line.split("\t")] for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


def _known_header(grid: list[list[str]], layout: Layout, is_plain: bool, is_best_fit: bool) -> tuple[int, int]:
    """How many known names the header has, and how many cells. Such a word may also just follow a caption's comma."""
    rows = list(filled(enumerate(grid)))
    start = header_of(rows, layout)
    header = rows[start.row][1] if rows else []
    is_doubtful = len(header) > 1 and (start.known == 1 or any(values.word_count(cell) > 2 for cell in header))
    if is_doubtful and (
        not is_best_fit
        or 0 < start.row == len(rows) - 1
        or ((is_plain or start.row) and not _evenness(grid[start.row :], "\t", is_plain))
    ):
        return 0, len(header)
    return start.known, len(header)


def _evenness(grid: list[list[str]], separator: str, is_plain: bool) -> float:
    """The share of rows with the usual number of cells; 0 if the separator makes no table."""
    body = list(dropwhile(lambda cells: len(cells) < 2, grid))
    if not body or 2 * len(body) <= len(grid) or sum(len(cells) > 1 for cells in body) < values.MOST * len(body):
        return 0
    columns = [cells for cells in zip_longest(*(cells[:MAX_COLUMNS] for cells in body), fillvalue="") if any(cells)]
    ends = [values.main_kind(cells[len(body) > 2 :]) for cells in columns[:1] + columns[-1:]]
    may_group_digits = separator == "," and len(columns) == 2 and ends[-1] is Kind.FIGURE  # "a crowd of 1,000"
    has_ids = any(kind in _ID_KINDS for kind in ends[: 1 if may_group_digits else 2])
    if not has_ids and (len(columns) < 2 or (is_plain and (separator != "\t" or len(body) < 2))):
        return 0
    return has_ids + max(Counter(map(len, body)).values()) / len(body)


def _only_the_first_separates(lines: list[str], separator: str) -> bool:
    """As in `kite.jpg,A kite, red and blue`, where later commas are followed by a space."""
    starts, _, rests = zip(*(line.partition(separator) for line in lines), strict=True)
    is_cell = re.compile(rf'^[ "]|{separator}(?! )')
    return values.main_kind(starts) in _ID_KINDS and not any(map(is_cell.search, rests))


def _start_with_ids(lines: list[str]) -> bool:
    """Whether each line's first word is an id. Captions start with small numbers too, but never count up."""
    firsts = [match[1] if (match := values.LEADING_FILE.match(line)) else line.split()[0] for line in lines]
    kinds = [values.kind_of(first) for first in firsts]
    if 2 * kinds.count(Kind.FILE) > len(kinds):
        return True
    if (kind := values.main_kind(firsts)) and kind is values.main_kind([line.split()[-1] for line in lines]):
        return False  # the lines end as they start, or nothing follows
    if all(first.isdecimal() and len(first) < 3 for first in firsts):
        steps = {after - before for before, after in pairwise(map(int, firsts))}
        return len(lines) > 2 and int(firsts[0]) <= 1 and steps in ({1}, {0, 1})
    return len(set(firsts)) > 1 and sum(kind in _ID_KINDS for kind in kinds) >= values.MOST * len(kinds)


def _split_once(text: str, separator: str) -> Iterator[Row]:
    return enumerate((list(line.strip().partition(separator)[::2]) for line in lines_with_ends(text)), start=1)


def _split_off_ids(text: str) -> Iterator[Row]:
    """An id, perhaps a start and an end, and a caption. A line without an id, such as a comment, stays whole."""
    lines = lines_of(text)
    some = values.sample(lines)
    patterns = (_ID_AND_TIMES, values.LEADING_FILE, _FIRST_WORD)
    pattern = next(
        (each for each in patterns if 2 * sum(bool(each.match(line)) for line in some) > len(some)), _FIRST_WORD
    )
    for number, line in enumerate(lines, start=1):
        match = pattern.match(line)
        yield number, [*match.groups(), line[match.end() :]] if match else [line]


class _BadQuotes(InputError):
    pass


def _parse(text: str, source: str, layout: Layout, separator: str) -> Columns:
    def table(quoting: int) -> Columns:
        rows = _rows(text, source, layout, separator, quoting)
        return columns_of(source, rows, layout, ragged=separator in "\t|")

    try:
        return table(csv.QUOTE_MINIMAL)
    except _BadQuotes:
        if separator in ",;":
            raise
        return table(csv.QUOTE_NONE)  # programs that write tabs, bars or one column mostly write quotes as they come


def _rows(text: str, source: str, layout: Layout, separator: str, quoting: int) -> Iterator[Row]:
    # Under a header such as `id, caption`, the spaces belong to the separator, and a quote may follow them.
    is_padded = layout.as_stored and f"{separator} " in lines_of(text[:_START])[0]
    reader = csv.reader(
        lines_with_ends(text),
        delimiter=separator,
        quoting=quoting,  # type: ignore[arg-type]
        skipinitialspace=is_padded or not layout.verbatim,
        strict=True,
    )
    line, width = 1, 0
    try:
        for cells in reader:
            # Two stray quotes can pair up, and swallow the rows between them.
            if reader.line_num > line and separator in "\t|" and _swallows_rows(cells, separator, width):
                raise csv.Error("a cell spans rows")
            yield line, cells
            line, width = reader.line_num + 1, len(cells)
    except csv.Error as error:
        raise _BadQuotes(f"{source}, line {line}: a quote is out of place, or a cell is too long ({error}).") from error


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether each of a row's lines has enough separators to be a row itself."""
    return all(line.count(separator) >= max(width - 1, 1) for line in lines_of(separator.join(cells)))
