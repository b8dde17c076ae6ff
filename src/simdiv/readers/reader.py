"""The one reader: any supported file or object, as named columns."""

import os
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.files import FilePath, existing_file, lines_of, read_text
from simdiv.readers.cells import names_in
from simdiv.readers.columns import Columns, Layout
from simdiv.readers.formats.delimited import read_delimited, read_plain
from simdiv.readers.formats.nested import MAX_YAML_BYTES, read_json, read_yaml
from simdiv.readers.formats.typed import read_object, read_parquet
from simdiv.readers.formats.workbook import read_workbook

_TEXT_FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".yaml", ".yml"), read_yaml),
    ".txt": read_plain,
}


def read_columns(source: Any, layout: Layout) -> Columns:
    if not isinstance(source, str | os.PathLike):
        return read_object(source, type(source).__name__)
    path = existing_file(source, most_bytes=None)
    ending, most_bytes = path.suffix.lower(), layout.file.most_bytes
    if ending == ".parquet":
        return read_parquet(path, most_bytes)
    if ending == ".xlsx":
        return read_workbook(path, layout)
    if parse := _TEXT_FORMATS.get(ending or ".txt"):
        most_bytes = min(most_bytes, MAX_YAML_BYTES) if parse is read_yaml else most_bytes
        return parse(read_text(path, layout.file.encoding, most_bytes), str(path), layout)
    raise InputError(
        f"{path}: cannot read a {path.suffix} file. Save it as one of: {', '.join(_TEXT_FORMATS)}, .parquet, .xlsx."
    )


def read_vocabulary(path: FilePath, encoding: str) -> dict[str, list[str]]:
    """A class a line: its name, then any synonyms, with commas between."""
    rows = filter(None, map(names_in, lines_of(read_text(path, encoding))))
    return {name: synonyms for name, *synonyms in rows}


def short_name(source: Any) -> str:
    return Path(source).stem if isinstance(source, str | os.PathLike) else "dataset"
