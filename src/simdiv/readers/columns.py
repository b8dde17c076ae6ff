"""A table as named columns, whatever file it came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from simdiv.core.arrays import Ints
from simdiv.core.errors import InputError, some_of
from simdiv.core.files import MAX_FILE_BYTES
from simdiv.core.options import Settings
from simdiv.core.texts import PackedTexts

MAX_COLUMNS = 1000

Column: TypeAlias = str | int  # its name, or its number from 1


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
    rank: Callable[[str], int]  # how strongly a name suggests the text that is sought; 0 for not at all
    starts_with_ids: bool = False  # the user says so of plain text
    keep_empty_lines: bool = False  # in plain text, where a model's empty output must keep its place
    verbatim: bool = False  # keep the spaces at the start of a cell
    as_stored: bool = False  # for writing rows again: JSON's numbers stay numbers, and no column is added


@dataclass(frozen=True, eq=False)
class Columns:
    """A cell is text as it was typed, a list of cells, or None. Typed sources can also give numbers."""

    source: str
    cells: dict[str, Sequence[Any]]
    numbers: Sequence[int]  # of each row in its file
    unit: str = "line"
    headed: bool = True  # whether the file names its columns
    looked_up: frozenset[str] = frozenset()  # columns from a side table, such as COCO's images; never guessed
    records: Sequence[Any] = ()  # the dicts that the rows are, if `as_stored`: some may lack a field

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.numbers[row]}"

    def only(self, rows: Ints) -> Self:
        cells = {name: taken(column, rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, numbers=pick(self.numbers, rows), records=())

    def own(self) -> list[str]:
        return [column for column in self.cells if column not in self.looked_up]

    def doubt(self, problem: str, option: str) -> InputError:
        flag = option.replace("_", "-")
        found = some_of(list(self.cells), most=30)
        advice = f"Give a name or a number with {option} (--{flag})."
        return InputError(f"{self.source}: {problem}. Its columns are {found}. {advice}")

    def named(self, chosen: Column) -> str | None:
        """The column with this name, or else with this number. Without a header, its first cell names it too."""
        if isinstance(chosen, str):
            if chosen in self.cells:
                return chosen
            for column, cells in self.cells.items():
                if simplified(column) == simplified(chosen) or (
                    not self.headed and cells[:1] == [chosen] and not chosen.isdecimal()
                ):
                    return column
        return {str(number): column for number, column in enumerate(self.cells, start=1)}.get(str(chosen))

    def find(self, what: str, option: str, chosen: Column | None, *tiers: Iterable[str]) -> str | None:
        """The column that the user chose, or else the one with a usual name; earlier tiers of names win."""
        if chosen is not None:
            if (column := self.named(chosen)) is None:
                raise self.doubt(f"there is no column {chosen!r}", option)
            return column
        for names in tiers:
            found = [column for column in self.own() if simplified(column) in names]
            if len(found) > 1:
                raise self.doubt(f"{some_of(found)} could each hold {what}", option)
            if found:
                return found[0]
        return None

    def require(self, what: str, option: str, chosen: Column | None, *tiers: Iterable[str]) -> str:
        if column := self.find(what, option, chosen, *tiers):
            return column
        raise self.doubt(f"no column is known to hold {what}", option)


def simplified(name: str) -> str:
    """`File Name`, `file-name` and `fileName` are one name."""
    return re.sub(r"[\W_]+", "", name.lower())


def pick(values: Sequence[Any], places: Ints) -> list[Any]:
    return list(values.take(places) if isinstance(values, PackedTexts) else map(values.__getitem__, places.data))


def taken(cells: Sequence[Any], places: Ints) -> Sequence[Any]:
    """`pick`, for a column that is kept: a packed one stays so."""
    return cells.take(places) if isinstance(cells, PackedTexts) else pick(cells, places)


def numbered(place: int) -> str:
    """The name of a column that has none."""
    return f"column {place + 1}"
