"""Any source a block of rows at a time, so that memory does not grow with its size."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from simdiv.core.errors import InputError, collected_warnings
from simdiv.core.files import existing_file
from simdiv.readers.columns import Columns, Layout
from simdiv.readers.formats.records import table_of, unnested
from simdiv.readers.formats.typed import parquet_blocks, without_media
from simdiv.readers.reader import ending_of, is_path, parser_for, read_columns
from simdiv.readers.shards import as_one, shards_of

_ROWS = 20_000
_CHARACTERS = 1 << 22
_HEAD = 1 << 16  # characters; the layout is guessed from no more
_LONGEST_CELL = 1000  # lines
_WHOLE_FILES = (".json", ".yaml", ".yml", ".xlsx")


def read_blocks(source: Any, layout: Layout) -> Iterator[Columns]:
    if is_path(source):
        if files := shards_of(source):
            parts = ((path, block) for path in files for block in _file_blocks(path, layout))
            return as_one(str(source), parts, files, label=True)
        return _file_blocks(existing_file(source, most_bytes=None), layout)
    if hasattr(source, "with_format"):
        return _record_blocks(iter(without_media(source)), type(source).__name__, layout)
    if isinstance(source, Iterator):
        return _record_blocks(source, type(source).__name__, layout)
    return iter([read_columns(source, layout)])


def _record_blocks(records: Iterator[Any], name: str, layout: Layout) -> Iterator[Columns]:
    before = 0
    while block := list(islice(records, _ROWS)):
        yield _shifted(unnested(replace(table_of(block, name, layout), unit="row"), layout), before)
        before += len(block)


def _file_blocks(path: Path, layout: Layout) -> Iterator[Columns]:
    if path.suffix.lower() == ".parquet":
        yield from (unnested(block, layout) for block in parquet_blocks(path, _ROWS))
    elif ending_of(path) in _WHOLE_FILES:
        yield read_columns(path, layout)
    else:
        parser_for(path, "")  # refuses an unknown ending
        encoding = layout.file.encoding
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(
                path, "rt", encoding=encoding, newline=""
            ) as file:
                yield from _text_blocks(file, path, layout)
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{path} is not {encoding} text. Name its encoding (--encoding): {error}") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a readable gzip file: {error}") from error


def _text_blocks(file: TextIO, path: Path, layout: Layout) -> Iterator[Columns]:
    """Each block is parsed below the file's first lines, and so gets the same header and separator."""
    top = _whole_rows(file, _HEAD)
    head, skipped = "".join(top).removeprefix("\ufeff"), 0
    if "\0" in head:
        raise UnicodeError("it has a NUL character.")
    parse = parser_for(path, head)
    yield unnested(parse(head, str(path), layout), layout)
    while lines := _whole_rows(file, _CHARACTERS):
        try:
            with collected_warnings():  # the head has given them
                both = unnested(parse(head + "".join(lines), str(path), layout), layout)
        except InputError as error:
            message = re.sub(r"(?<=, line )[0-9]+", lambda line: str(int(line[0]) + skipped), str(error), count=1)  # noqa: B023
            raise InputError(message) from error
        yield _shifted(both.only((np.asarray(both.numbers) > len(top)).nonzero()[0]), skipped)
        skipped += len(lines)


def _whole_rows(file: TextIO, characters: int) -> list[str]:
    """Lines up to one that leaves no quote open. A stray quote never closes, so that search has an end."""
    lines = file.readlines(characters)
    quotes = "".join(lines).count('"')
    for _ in range(_LONGEST_CELL):
        if quotes % 2 == 0 or not (line := file.readline()):
            break
        lines.append(line)
        quotes += line.count('"')
    return lines


def _shifted(block: Columns, rows: int) -> Columns:
    return replace(block, numbers=[number + rows for number in block.numbers])
