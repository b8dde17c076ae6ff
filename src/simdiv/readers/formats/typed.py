"""Sources whose columns have types: Parquet, `datasets` objects, data frames, and Python's own containers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.inputs import as_list, require_same_length
from simdiv.core.texts import ColumnBuilder, compact
from simdiv.readers.columns import Columns, Layout
from simdiv.readers.formats.records import table_of

_BYTES_A_VALUE = 16  # the least that it takes as a Python object
_BATCH_ROWS = 1024


def read_parquet(path: Path, most_bytes: int) -> Columns:
    """A few bytes of Parquet can stand for billions of values, so the limit is on what comes out."""
    too_large = InputError(f"{path} unpacks to more than the limit of {most_bytes >> 20:,} MB.")
    with _parquet_file(path) as (file, names):
        cells = {name: ColumnBuilder() for name in names}
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        chunks = (group.column(column) for group in groups for column in range(group.num_columns))
        wanted = (chunk for chunk in chunks if chunk.path_in_schema.partition(".")[0] in cells)
        if sum(max(chunk.total_uncompressed_size, chunk.num_values * _BYTES_A_VALUE) for chunk in wanted) > most_bytes:
            raise too_large
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS, columns=list(cells)):
            if (size := size + batch.nbytes) > most_bytes:
                raise too_large
            for name, values in batch.to_pydict().items():
                cells[name].extend(values)
        rows = file.metadata.num_rows if names else 0
    return Columns(str(path), {name: column.built() for name, column in cells.items()}, range(1, rows + 1), "row")


def parquet_blocks(path: Path, rows: int) -> Iterator[Columns]:
    with _parquet_file(path) as (file, names):
        first = 1
        for group in range(file.num_row_groups):  # asked for all at once, Arrow reads ahead
            for batch in file.iter_batches(rows, [group], names):
                yield replace(_columns(str(path), batch.to_pydict()), numbers=range(first, first := first + len(batch)))


@contextmanager
def _parquet_file(path: Path) -> Iterator[tuple[Any, list[str]]]:
    """With the names of the columns to read."""
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            yield file, [field.name for field in file.schema_arrow if not is_media(field.type)]
    except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error
    pyarrow.default_memory_pool().release_unused()  # its buffers, which nothing later would use


def without_media(data: Any) -> Any:
    """A `datasets` object that gives plain Python values."""
    if data.features:
        data = data.remove_columns([field.name for field in data.features.arrow_schema if is_media(field.type)])
    return data.with_format(None)


def read_object(data: Any, name: str, layout: Layout) -> Columns:
    """A `Dataset`, `IterableDataset`, data frame or Arrow table; or dicts and lists, as JSON would give them."""
    if hasattr(data, "with_format"):
        data = without_media(data)
        return _columns(name, data[:]) if hasattr(data, "__len__") else table_of(list(data), name, layout)
    if hasattr(data, "reset_index") and any(
        level not in (None, *getattr(data, "columns", ())) for level in data.index.names
    ):
        data = data.reset_index()  # a named index is a column like any other
    if hasattr(data, "column_names") or hasattr(data, "columns"):
        names = getattr(data, "column_names", None) or list(data.columns)
        return _columns(name, {column: data[column] for column in names})
    if isinstance(data, Mapping):
        return table_of({str(key): _plain(str(key), value) for key, value in data.items()}, name, layout)
    if not isinstance(data, Iterable):
        raise InputError(f"Cannot read a table from a {type(data).__name__}.")
    return table_of(list(data), name, layout)


def _plain(name: str, value: Any) -> Any:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return _plain_cells(as_list(name, value)) if is_list else value


def _columns(source: str, columns: Mapping[Any, Any]) -> Columns:
    cells = {str(name): compact(_plain_cells(as_list(str(name), column))) for name, column in columns.items()}
    require_same_length(cells)
    return Columns(source, cells, range(1, 1 + max(map(len, cells.values()), default=0)), "row")


def _plain_cells(cells: list[Any]) -> list[Any]:
    """pandas holds a list as an array."""
    if not any(hasattr(kind, "tolist") for kind in set(map(type, cells))):
        return cells
    return [_plain_cells(cell.tolist()) if getattr(cell, "ndim", 0) else cell for cell in cells]


def is_media(arrow_type: Any) -> bool:
    """Audio and images are large, and reading them would decode them."""
    return "binary" in str(arrow_type)
