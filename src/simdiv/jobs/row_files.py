"""Writes some of a file's rows as data: nothing in a cell is escaped or tidied."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simdiv.core.arrays import Ints
from simdiv.core.errors import InputError, some_of
from simdiv.readers.columns import numbered, pick
from simdiv.readers.formats.typed import is_media
from simdiv.readers.rows import StoredRows

Cells = dict[str, list[Any]]
Added = Mapping[str, list[str]]  # more columns, with a cell for each row that is written


def write_rows(stored: StoredRows, rows: Ints, added: Added, path: Path) -> None:
    try:
        WRITERS[path.suffix.lower()](stored, rows, added, path)
    except UnicodeError as error:
        raise InputError(f"{stored.columns.source} holds text that is not valid Unicode: {error}") from error


def require_writable(stored: StoredRows, path: Path) -> None:
    if (schema := _parquet_schema(stored)) is None or path.suffix.lower() == ".parquet":
        return
    if media := [field.name for field in schema if is_media(field.type)]:
        raise InputError(f"Only Parquet can hold the bytes under {some_of(media)}. End the output's name in .parquet.")


def _cells(stored: StoredRows, rows: Ints, added: Added) -> Cells:
    return {**{name: pick(cells, rows) for name, cells in stored.columns.cells.items()}, **added}


def _write_delimited(stored: StoredRows, rows: Ints, added: Added, path: Path) -> None:
    cells = _cells(stored, rows, added)
    # A header's empty cell, as above pandas's index, got a name for reading only.
    header = ["" if stored.columns.headed and name == numbered(place) else name for place, name in enumerate(cells)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(header)
        writer.writerows(zip(*(map(_flat, column) for column in cells.values()), strict=True))


def _flat(cell: Any) -> Any:
    return _json(cell) if isinstance(cell, list | dict) else cell


_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def _write_json_lines(stored: StoredRows, rows: Ints, added: Added, path: Path) -> None:
    cells, records = _cells(stored, rows, added), stored.columns.records
    # Half a surrogate pair can only be written as JSON's own escape, which is what this handler spells.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for place, row in enumerate(rows.tolist()):
            names = (*records[row], *added) if records else cells  # a field that a record lacked stays away
            file.write(_json({name: cells[name][place] for name in names}) + "\n")


def _write_parquet(stored: StoredRows, rows: Ints, added: Added, path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    try:
        if (schema := _parquet_schema(stored)) is None:
            # All rows decide the types, so both outputs get the same.
            whole = pyarrow.table({name: list(cells) for name, cells in stored.columns.cells.items()})
            parquet.write_table(_with_columns(whole.take(rows), added), path)
            return
        with parquet.ParquetWriter(
            path, _with_columns(schema.empty_table(), dict.fromkeys(added, ())).schema
        ) as writer:
            for part, table in _stored_tables(stored, rows):
                for name in stored.text_columns if stored.edited else ():
                    field, place = schema.field(name), schema.get_field_index(name)
                    texts = pyarrow.array(pick(stored.columns.cells[name], rows[part]), field.type)
                    table = table.set_column(place, field, texts)
                writer.write_table(_with_columns(table, {name: cells[part] for name, cells in added.items()}))
    except (pyarrow.ArrowException, OverflowError) as error:
        raise InputError(f"Parquet needs one type for each column ({error}). Write .jsonl instead.") from error


def _with_columns(table: Any, added: Mapping[str, Any]) -> Any:
    import pyarrow

    for name, cells in added.items():
        table = table.append_column(name, pyarrow.array(cells, pyarrow.string()))
    return table


def _parquet_schema(stored: StoredRows) -> Any:
    """That of Parquet files whose own rows were read, or else None. It has audio and images, which the cells lack."""
    if any(path.suffix.lower() != ".parquet" for path in stored.files):
        return None
    from pyarrow.parquet import read_metadata, read_schema

    first, *others = map(read_schema, stored.files)
    for path, other in zip(stored.files[1:], others, strict=True):
        if not other.equals(first):
            raise InputError(f"{path} has other columns or types than {stored.files[0]}. Clean them one by one.")
    rows = sum(read_metadata(path).num_rows for path in stored.files)
    if rows != len(stored.columns) or not set(stored.columns.cells) <= set(first.names):
        if any(is_media(field.type) for field in first):
            raise InputError(f"{stored.columns.source} has bytes beside nested captions, and they would be lost.")
        return None
    return first


def _stored_tables(stored: StoredRows, rows: Ints) -> Iterator[tuple[slice, Any]]:
    """A row group at a time, since audio need not fit in memory; with the part of `rows` that it holds."""
    from pyarrow.parquet import ParquetFile

    start = 0
    for file in map(ParquetFile, stored.files):
        for group in map(file.read_row_group, range(file.num_row_groups)):
            part = slice(*np.searchsorted(rows, [start, start + len(group)]))
            if len(rows[part]):
                yield part, group.take(rows[part] - start)
            start += len(group)


WRITERS: dict[str, Callable[[StoredRows, Ints, Added, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
