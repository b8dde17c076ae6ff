"""A file's rows with every cell as it is stored, and the captions in them: for writing some of them out again."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from simdiv.core.arrays import Ints, owners
from simdiv.core.files import FilePath
from simdiv.readers import roles
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.captions import flat_captions, grouped
from simdiv.readers.columns import Columns
from simdiv.readers.reader import read_columns, short_name
from simdiv.readers.roles import ReadOptions
from simdiv.readers.shards import shards_of


@dataclass(frozen=True, eq=False)
class StoredRows:
    files: list[Path]
    columns: Columns
    text_columns: list[str]
    table: CaptionTable
    row_of_caption: Ints
    edited: bool = False

    @classmethod
    def read(cls, source: FilePath, options: ReadOptions) -> Self:
        columns = read_columns(source, replace(options.layout(), verbatim=True, as_stored=True))
        table = grouped(short_name(source), columns, options, roles.ANY_CAPTIONS)
        names = roles.text_columns(columns, options.caption_column, *roles.ANY_CAPTIONS)
        rows = owners(flat_captions(columns, names).offsets)[table.origins]
        return cls(shards_of(source) or [Path(source)], columns, names, table, rows)

    def place(self, row: int) -> str:
        return f"{self.columns.unit} {self.columns.numbers[row]}"

    def reworded(self, wordings: Mapping[int, Mapping[str, str]]) -> Self:
        """`wordings` has new captions for old ones, by row. What stands around a caption in its cell stays."""
        cells = {name: list(self.columns.cells[name]) for name in self.text_columns}
        for row, new in wordings.items():
            for name in self.text_columns:
                cells[name][row] = _reworded(cells[name][row], new)
        return replace(self, columns=replace(self.columns, cells={**self.columns.cells, **cells}), edited=True)


def _reworded(cell: Any, new: Mapping[str, str]) -> Any:
    if isinstance(cell, list):
        return [_reworded(item, new) for item in cell]
    if not isinstance(cell, str):
        return cell
    # A caption is a whole cell, or stands between the quotes of a printed list, or between bars.
    old = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
    return re.sub(rf"""((?:^|['"|])\s*)({old})(?=\s*(?:$|['"|]))""", lambda match: match[1] + new[match[2]], cell)
