"""Checks that turn whatever a caller passes into plain lists, or say what is wrong with it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Set, Sized
from itertools import chain, pairwise
from numbers import Real
from typing import Any

from simdiv.core.errors import InputError

MAX_TEXT_LENGTH = 100_000


def as_list(name: str, values: Any) -> list[Any]:
    """A new list from any ordered collection: a tuple, an array, a tensor, or a pandas, Arrow or datasets column."""
    if type(values) is list:
        return values.copy()
    if values is None:
        raise InputError(f"{name} is missing: a list is expected.")
    if isinstance(values, str | bytes):
        raise InputError(f"{name} is a single string, but a list is expected. Wrap it: {name}=[...].")
    kind = type(values).__name__
    if hasattr(values, "columns") or hasattr(values, "column_names"):
        raise InputError(f"{name} is a whole {kind}, but a list is expected. Pass one of its columns.")
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{name} is of type {kind}, but a list is expected.")
    for method in ("to_pylist", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def as_texts(name: str, values: Any, *, any_length: bool = False) -> list[str]:
    """A list of strings."""
    texts = as_list(name, values)
    if any_length and set(map(type, texts)) <= {str}:
        return texts
    return texts if _all_plain(texts) else [_as_text(f"{name}[{index}]", text) for index, text in enumerate(texts)]


def as_text_rows(name: str, values: Any) -> list[Any]:
    """A list in which each item is a string or a tuple of strings."""
    rows = as_list(name, values)
    if _all_plain(rows):
        return rows
    if set(map(type, rows)) <= {list, tuple} and _all_plain(list(chain.from_iterable(rows))):
        return list(map(tuple, rows))
    return [_as_text_row(f"{name}[{index}]", row) for index, row in enumerate(rows)]


def as_tuples(rows: Iterable[Any]) -> tuple[tuple[str, ...], ...]:
    """Checked rows, with each lone string as a row of one."""
    return tuple((row,) if isinstance(row, str) else row for row in rows)


def as_numbers(name: str, values: Any) -> list[float]:
    """A list of floats, in which a missing value is NaN. A column of shape (n, 1), as models give, counts as flat."""
    numbers = as_list(name, values)
    if set(map(type, numbers)) <= {float}:
        return numbers
    return [_as_number(f"{name}[{index}]", value) for index, value in enumerate(numbers)]


def as_ids(name: str, values: Any) -> list[int | str]:
    ids = [value.tolist() if hasattr(value, "tolist") else value for value in as_list(name, values)]
    if not (set(map(type, ids)) <= {int} or set(map(type, ids)) <= {str}):
        raise InputError(f"{name} must be all whole numbers or all strings.")
    return ids


def require_same_length(columns: Mapping[str, Sized]) -> None:
    if len(set(map(len, columns.values()))) > 1:
        counts = " and ".join(f"{len(column)} {name}" for name, column in columns.items())
        raise InputError(f"Got {counts}; their lengths must be equal.")


def index_of(values: Any) -> list[Any] | None:
    """The labels of a pandas Series."""
    return values.index.tolist() if hasattr(getattr(values, "index", None), "tolist") else None


def require_same_order(indexes: Mapping[str, list[Any] | None]) -> None:
    """Two Series with the same labels in different orders may be meant by label or by position."""
    series = [(name, index) for name, index in indexes.items() if index]
    for (one, labels), (other, others) in pairwise(series):
        if labels != others and Counter(labels) == Counter(others):
            raise InputError(
                f"{one} and {other} have the same index in different orders. To join them by it, pass "
                f"{other}.loc[{one}.index]; to join them by position, pass {other}.tolist()."
            )


def _all_plain(texts: list[Any]) -> bool:
    return set(map(type, texts)) <= {str} and max(map(len, texts), default=0) <= MAX_TEXT_LENGTH


def _as_text_row(place: str, row: Any) -> str | tuple[str, ...]:
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        return _as_text(place, row)
    return tuple(as_texts(place, row))


def _as_text(place: str, value: Any) -> str:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise InputError(f"{place} has {len(value):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
        return str(value)
    if is_missing(value):
        raise InputError(f"{place} is missing ({'None' if value is None else 'NaN'}), but text is expected.")
    if _holds_numbers(value):
        raise InputError(
            f"{place} holds numbers, but text is expected. If these are token ids, decode them first: "
            "tokenizer.batch_decode(ids, skip_special_tokens=True)."
        )
    tokens = ' If these are its tokens, join them: " ".join(tokens).' if isinstance(value, list | tuple) else ""
    raise InputError(f"{place} is of type {type(value).__name__}, but one string is expected.{tokens}")


def _as_number(place: str, value: Any) -> float:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and len(value) == 1:
        return _as_number(place, value[0])
    if not is_missing(value) and not isinstance(value, Real):
        raise InputError(f"{place} is of type {type(value).__name__}, but a number is expected.")
    return math.nan if is_missing(value) else float(value)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and math.isnan(value))


def _holds_numbers(value: Any) -> bool:
    if hasattr(value, "tolist"):
        value = value.tolist()
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, Real)
