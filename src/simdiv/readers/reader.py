"""The one reader: any supported file or object, as named columns."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.files import FilePath, existing_file, lines_of, read_text
from simdiv.readers.cells import names_in
from simdiv.readers.columns import Columns, FileOptions, Layout
from simdiv.readers.formats.delimited import read_delimited, read_plain
from simdiv.readers.formats.nested import MAX_YAML_BYTES, read_json, read_yaml
from simdiv.readers.formats.records import unnested
from simdiv.readers.formats.typed import read_object, read_parquet
from simdiv.readers.formats.workbook import read_workbook
from simdiv.readers.shards import as_one, shards_of, stacked

_TEXT_FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".yaml", ".yml"), read_yaml),
    ".txt": read_plain,
}
# No ending; those of token files and of translation tools, such as `.en` and `.ref0`.
_PLAIN_ENDING = re.compile(r"|\.(?:[a-z]{2}|text|tok|token|out|(?:ref|hyp|)[0-9]*)")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def read_columns(source: Any, layout: Layout) -> Columns:
    if is_path(source) and (files := shards_of(source)):
        if (size := sum(path.stat().st_size for path in files if path.suffix != ".parquet")) > layout.file.most_bytes:
            limit = layout.file.most_bytes >> 20
            raise InputError(f"{source} is {size >> 20:,} MB; the limit is {limit:,} MB. An audit can take a --sample.")
        parts = ((path, read_columns(path, layout)) for path in files)
        return stacked(str(source), list(as_one(str(source), parts, files, label=not layout.as_stored)))
    columns = _read_file(source, layout) if is_path(source) else read_object(source, type(source).__name__, layout)
    return unnested(columns, layout)


def _read_file(source: FilePath, layout: Layout) -> Columns:
    path, most_bytes = existing_file(source, most_bytes=None), layout.file.most_bytes
    if path.suffix.lower() == ".parquet":
        return read_parquet(path, most_bytes)
    if path.suffix.lower() == ".xlsx":
        return read_workbook(path, layout)
    most_bytes = min(most_bytes, MAX_YAML_BYTES) if parser_for(path, "") is read_yaml else most_bytes
    text = read_text(path, layout.file.encoding, most_bytes)
    return parser_for(path, text)(text, str(path), layout)


def parser_for(path: Path, start: str) -> Callable[[str, str, Layout], Columns]:
    """By a text file's ending, and by how it starts."""
    ending = ending_of(path)
    if parse := _TEXT_FORMATS.get(".txt" if _PLAIN_ENDING.fullmatch(ending) else ending):
        return read_json if parse is read_plain and _JSON_START.match(start) else parse
    raise InputError(
        f"{path}: cannot read a {ending + path.name.removeprefix(_unpacked_name(path))} file. "
        f"Save it as one of: {', '.join(_TEXT_FORMATS)}, .parquet, .xlsx."
    )


def ending_of(path: Path) -> str:
    return Path(_unpacked_name(path)).suffix.lower()


def require_use(sources: Sequence[Any], sheet: str | None, encoding: str | None = None) -> None:
    """An option that applies to none of the sources is a mistake."""
    endings = {Path(source).suffix.lower() for source in sources if is_path(source)}
    if sheet is not None and ".xlsx" not in endings:
        raise InputError("sheet (--sheet) applies only to .xlsx workbooks, and none was given.")
    if encoding not in (None, FileOptions.encoding) and endings <= {".xlsx", ".parquet"}:
        raise InputError("encoding applies only to text files, and none was given.")


def read_vocabulary(path: FilePath, encoding: str) -> dict[str, list[str]]:
    """A class a line: its name, then any synonyms, with commas between."""
    rows = filter(None, map(names_in, lines_of(read_text(path, encoding))))
    return {name: synonyms for name, *synonyms in rows}


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def short_name(source: Any) -> str:
    if not is_path(source):
        return "dataset"
    path = Path(source)
    if path.is_dir() or (not path.is_file() and "*" in path.name):
        return path.absolute().name if path.is_dir() else str(path)
    return Path(_unpacked_name(path)).stem


def _unpacked_name(path: Path) -> str:
    return path.stem if path.suffix.lower() == ".gz" else path.name


def distinct_names(short: list[str], full: list[str]) -> list[str]:
    """The short names if they tell the inputs apart; otherwise the full ones, numbered if need be."""
    numbered = [f"{name} ({number})" for number, name in enumerate(full, start=1)]
    return next(names for names in (short, full, numbered) if len(set(names)) == len(names))
