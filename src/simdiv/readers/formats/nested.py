"""JSON, JSON Lines and YAML. Numbers stay text, so that an id or a caption is read as it was typed."""

import json
from array import array
from itertools import chain
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.files import numbered_lines
from simdiv.core.texts import holds_only_text
from simdiv.readers.columns import Columns, Layout
from simdiv.readers.formats.records import fields_of, table_of

MAX_DEPTH = 32
MAX_YAML_BYTES = 128 << 20

_CONTAINERS = list, dict
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_json(text: str, source: str, layout: Layout) -> Columns:
    """One JSON value, or one on each line, whatever the file's ending."""
    if not text.strip():
        raise InputError(f"{source} is empty.")
    start = len(text) - len(text.lstrip())
    decoder = json.JSONDecoder() if layout.as_stored else _JSON
    value, end = _json_value(decoder, text, start, source, first_line=1)
    if not text[end:].strip():
        return _shallow(table_of(value, source, layout))
    numbers = array("q")

    def record(line: str) -> Any:
        value, end = _json_value(decoder, line, 0, source, numbers[-1])
        if end < len(line):
            raise InputError(f"{source}, line {numbers[-1]}: there is more after the JSON value.")
        return value

    records = map(record, map(str.strip, numbered_lines(text, numbers)))
    if isinstance(value, dict) and len(value) > 1 and not layout.as_stored:  # then no other shape fits
        return _shallow(Columns(source, fields_of(records, source), numbers))
    return _shallow(table_of(list(records), source, layout, numbers))


def read_yaml(text: str, source: str, layout: Layout) -> Columns:
    from simdiv.readers.formats.yaml_values import yaml_value

    try:
        return _shallow(table_of(yaml_value(text, source), source, layout))
    except RecursionError as error:
        raise _too_deep(source) from error


def _json_value(decoder: json.JSONDecoder, text: str, start: int, source: str, first_line: int) -> tuple[Any, int]:
    try:
        return decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {first_line + error.lineno - 1}: this is not JSON ({error.msg}).") from error
    except RecursionError as error:
        raise _too_deep(source) from error


def _shallow(columns: Columns) -> Columns:
    for level in columns.cells.values():
        depth = 0
        while not holds_only_text(level) and (nested := [cell for cell in level if isinstance(cell, _CONTAINERS)]):
            if (depth := depth + 1) > MAX_DEPTH:
                raise _too_deep(columns.source)
            level = list(chain.from_iterable(cell.values() if isinstance(cell, dict) else cell for cell in nested))
    return columns


def _too_deep(source: str) -> InputError:
    return InputError(f"{source} is nested more than {MAX_DEPTH} levels deep.")
