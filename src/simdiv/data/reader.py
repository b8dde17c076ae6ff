"""The one reader: any supported file or object, as named columns."""

import os
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.files import FilePath, existing_file, lines_of, read_text
from simdiv.data.cells import names_in
from simdiv.data.columns import Columns, Layout
from simdiv.data.formats.delimited import read_delimited, read_plain
from simdiv.data.formats.nested import MAX_YAML_BYTES, read_json, read_yaml
from simdiv.data.formats.typed import read_object, read_parquet
from simdiv.data.formats.workbook import read_workbook

ENDINGS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".parquet", ".xlsx")


def read_columns(source: Any, layout: Layout) -> Columns:
    if not isinstance(source, str | os.PathLike):
        return read_object(source, type(source).__name__)
    path = existing_file(source, most_bytes=None)
    match path.suffix.lower():
        case ".parquet":
            return read_parquet(path, layout.most_bytes)
        case ".xlsx":
            return read_workbook(path, layout)
        case ".yaml" | ".yml":
            return read_yaml(read_text(path, layout.encoding, min(MAX_YAML_BYTES, layout.most_bytes)), str(path), layout)
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(read_text(path, layout.encoding, layout.most_bytes), str(path), layout)
        case ".csv" | ".tsv":
            return read_delimited(read_text(path, layout.encoding, layout.most_bytes), str(path), layout)
        case ".txt" | "":
            return read_plain(read_text(path, layout.encoding, layout.most_bytes), str(path), layout)
    raise InputError(f"{path}: cannot read a {path.suffix} file. Save it as one of: {', '.join(ENDINGS)}.")


def read_vocabulary(path: FilePath, encoding: str) -> dict[str, list[str]]:
    """A class a line: its name, then any synonyms, with commas between."""
    rows = filter(None, map(names_in, lines_of(read_text(path, encoding))))
    return {name: synonyms for name, *synonyms in rows}


def short_name(source: Any) -> str:
    return Path(source).stem if isinstance(source, str | os.PathLike) else "dataset"
