"""A table as named columns, whatever file it came from."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simdiv.core.errors import InputError, some_of
from simdiv.core.files import MAX_FILE_BYTES
from simdiv.core.options import Settings

MAX_COLUMNS = 1000


@dataclass(frozen=True, kw_only=True)
class FileOptions(Settings):
    encoding: str = "utf-8"
    sheet: str | None = None
    most_bytes: int = MAX_FILE_BYTES  # of the file, and of what it unpacks to


@dataclass(frozen=True)
class Layout:
    """What a format's reader must know to find the table in a file."""

    file: FileOptions
    recognises: Callable[[str], bool]  # whether a cell is a known column name, which marks the header
    keep_empty_lines: bool = False  # in plain text, where a model's empty output must keep its place
    verbatim: bool = False  # keep the spaces at the start of a cell


@dataclass(frozen=True, eq=False)
class Columns:
    """A cell is text as it was typed, a list of cells, or None. Typed sources can also give numbers."""

    source: str
    cells: dict[str, list[Any]]
    numbers: Sequence[int]  # of each row in its file
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.numbers[row]}"

    def doubt(self, problem: str, option: str) -> InputError:
        flag = option.replace("_", "-")
        found = some_of(list(self.cells), most=30)
        return InputError(f"{self.source}: {problem}. Its columns are {found}. Name one with {option} (--{flag}).")

    def find(self, what: str, option: str, chosen: str | None, *tiers: Iterable[str]) -> str | None:
        """The column that the user chose, or else the one with a usual name; earlier tiers of names win."""
        if chosen in self.cells:
            return chosen
        for names in [[simplified(chosen)]] if chosen else tiers:
            found = [column for column in self.cells if simplified(column) in names]
            if len(found) > 1:
                raise self.doubt(f"{some_of(found)} could each hold {what}", option)
            if found:
                return found[0]
        if chosen:
            raise self.doubt(f"there is no column {chosen!r}", option)
        return None

    def require(self, what: str, option: str, chosen: str | None, *tiers: Iterable[str]) -> str:
        if column := self.find(what, option, chosen, *tiers):
            return column
        raise self.doubt(f"no column is known to hold {what}", option)


def simplified(name: str) -> str:
    """`File Name`, `file-name` and `fileName` are one name."""
    return re.sub(r"[\W_]+", "", name.lower())


def from_records(source: str, records: Sequence[Any], numbers: Sequence[int] | None = None) -> Columns:
    """From dicts, or from bare captions."""
    unit = "line" if numbers else "record"
    numbers = numbers or range(1, len(records) + 1)
    rows = [record if isinstance(record, Mapping) else {"caption": record} for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{source} has {len(names):,} different fields; the limit is {MAX_COLUMNS:,}.")
    return Columns(source, {str(name): [row.get(name) for row in rows] for name in names}, numbers, unit)
