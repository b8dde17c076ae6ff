"""From dicts and lists to a table, a level at a time: `table_of` reads one level, and `unnested` goes down."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from simdiv.core.arrays import lengths_of, offsets_of, owners
from simdiv.core.errors import InputError, some_of
from simdiv.core.texts import ColumnBuilder, blocks_from
from simdiv.readers import values
from simdiv.readers.cells import texts_of
from simdiv.readers.columns import MAX_COLUMNS, Columns, Layout, numbered, pick, simplified
from simdiv.readers.values import Kind

_KEY, _VALUE = "key", "captions"  # the columns of a dict from ids to anything
_SPLITS = frozenset(("train", "val", "valid", "validation", "dev", "development", "test", "eval", "evaluation"))
_MOST_FIELDS = 100  # a dict with more keys of one shape is keyed by ids, whatever they are called
_DEPTH = 6  # levels that are searched for captions
_GLANCE = 20  # values that stand for a level


def table_of(value: Any, source: str, layout: Layout, lines: Sequence[int] | None = None) -> Columns:
    if isinstance(value, Mapping):
        cells = _by_column(value, source, layout) or fields_of(_entries(value, _is_keyed(value, layout)), source)
        return Columns(source, cells, range(1, 1 + max(map(len, cells.values()), default=0)), "record")
    if not isinstance(value, list):
        raise InputError(f"{source} holds no list of records.")
    if lines and _has_an_id_a_line(value, layout):
        value = [entry for line in value for entry in _entries(line, keyed=True)]
    numbers, unit = lines or range(1, len(value) + 1), "line" if lines else "record"
    if _are_rows(value):
        cells = {numbered(place): list(column) for place, column in enumerate(zip(*value, strict=True))}
        return Columns(source, cells, numbers, unit, headed=False)
    records = value if layout.as_stored and all(isinstance(record, dict) for record in value) else ()
    return Columns(source, fields_of(value, source), numbers, unit, records=records)


def unnested(columns: Columns, layout: Layout) -> Columns:
    """While the text that is sought lies in inner records, those become the rows, and keep the outer fields."""
    for _ in range(_DEPTH):
        nested = [name for name, cells in columns.cells.items() if _holds_records(cells)]
        if not nested:
            break
        promise = {name: _promise(name, cells, layout) for name, cells in columns.cells.items()}
        if len(columns) == 1 and any(promise[name] for name in nested):
            # A lone record's title or description is about the whole file.
            least = 1 + max(layout.rank("caption"), 1)
            promise = {name: value for name, value in promise.items() if name in nested or value >= least}
        best = [name for name in promise if promise[name] == max(promise.values())]
        if not max(promise.values()) or set(best).difference(nested):
            break
        if len(best) > 1 and "annotations" not in best:
            raise InputError(f"{columns.source}: {some_of(best)} could each hold the records. Keep one of them.")
        columns = _opened(columns, best[0] if len(best) == 1 else "annotations", layout)
    return columns


def fields_of(records: Iterable[Any], source: str) -> dict[str, Sequence[Any]]:
    """From dicts, or from bare captions."""
    columns: dict[Any, ColumnBuilder] = {}
    done = 0
    for block in blocks_from(records):
        rows = [record if isinstance(record, (dict, Mapping)) else {"caption": record} for record in block]
        new = [name for name in dict.fromkeys(chain.from_iterable(rows)) if name not in columns]
        if len(columns) + len(new) > MAX_COLUMNS:
            raise InputError(f"{source} has more different fields than the limit of {MAX_COLUMNS:,}.")
        columns |= {name: ColumnBuilder([None] * done) for name in new}
        for name, column in columns.items():
            column.extend([row.get(name) for row in rows])
        done += len(rows)
    return {str(name): column.built() for name, column in columns.items()}


def _entries(value: Any, keyed: bool) -> list[Any]:
    if not isinstance(value, Mapping):
        return value if isinstance(value, list) else [] if value is None else [value]
    if not keyed:
        return [value]
    label = "split" if _SPLITS.issuperset(value) else _KEY
    return [{label: key, _VALUE: item} for key, item in value.items()]


def _has_an_id_a_line(lines: list[Any], layout: Layout) -> bool:
    are_single = all(isinstance(line, dict) and len(line) == 1 for line in lines)
    return are_single and lines[0].keys() != lines[-1].keys() and not _names_fields(lines[0], layout)


def _are_rows(items: list[Any]) -> bool:
    """Lists of one length are rows if a place in them holds ids or numbers; otherwise each lists a clip's captions."""
    if not items or not all(isinstance(item, list | tuple) for item in items) or len(set(map(len, items))) > 1:
        return False
    return len(items[0]) <= MAX_COLUMNS and _mixed(list(zip(*values.sample(items), strict=True)))


def _mixed(columns: Sequence[Sequence[Any]]) -> bool:
    """Whether some hold sentences and others nothing like them, as a table's columns do."""
    plain = [{Kind.SENTENCE, Kind.NESTED}.isdisjoint(map(values.kind_of, values.sample(cells))) for cells in columns]
    telling = any(
        is_plain and (len(cells) > 2 or values.main_kind(cells) is not Kind.WORD)
        for cells, is_plain in zip(columns, plain, strict=True)
    )
    return telling and any(map(values.holds_sentences, columns))


def _names_fields(value: Mapping[Any, Any], layout: Layout) -> bool:
    return len(value) <= _MOST_FIELDS and any(layout.recognises(str(key)) for key in value)


def _look_like_ids(value: Mapping[Any, Any]) -> bool:
    keys = list(map(str, islice(value, _GLANCE)))
    return all(values.kind_of(key) is Kind.FILE or any(map(str.isdigit, key)) for key in keys)


def _is_keyed(value: Mapping[Any, Any], layout: Layout) -> bool:
    """Whether a dict's keys are ids, with one kind of thing under each; otherwise they are a record's fields."""
    if _names_fields(value, layout):
        return False
    if _look_like_ids(value) or len(value) > _MOST_FIELDS or _SPLITS.issuperset(value):
        return True
    items = [item for item in value.values() if item]
    if not any(_holds_records([item]) for item in items):
        return not _mixed([item if isinstance(item, list) else [item] for item in items])
    return len(value) > 1 and len({(type(item), _promise("", [item], layout)) for item in items}) == 1


def _by_column(value: Mapping[Any, Any], source: str, layout: Layout) -> dict[str, Sequence[Any]] | None:
    """A dict of lists, or pandas's orients `columns` and `split`; None if the dict is something else."""
    index, cells = None, dict(value)
    if isinstance(value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        if not all(isinstance(row, list) and len(row) == len(value["columns"]) for row in rows):
            raise InputError(f"{source}: each row of `data` must have a value for each of `columns`.")
        index = value.get("index") if isinstance(value.get("index"), list) else None
        cells = {str(name): [row[place] for row in rows] for place, name in enumerate(value["columns"])}
    else:
        if not 0 < len(value) <= _MOST_FIELDS:
            return None
        first = next(iter(value.values()))
        if all(isinstance(item, dict) and item.keys() == first.keys() for item in value.values()):
            if _names_fields(first, layout):
                return None
            index, cells = list(first), {name: [item[key] for key in first] for name, item in value.items()}
        if not all(
            isinstance(item, list) and not any(isinstance(cell, dict) for cell in item[:1]) for item in cells.values()
        ):
            return None
        is_even = len(set(map(len, cells.values()))) == 1
        if not _names_fields(value, layout) and (_look_like_ids(value) or not is_even or not _mixed([*cells.values()])):
            return None
    if index and not values.is_counter(index):
        cells.setdefault(_KEY if values.main_kind(index) is not Kind.FIGURE or len(cells) == 1 else "index", index)
    if len(lengths := {len(column): name for name, column in cells.items()}) > 1:
        found = ", ".join(f"{name!r} has {length}" for length, name in islice(lengths.items(), 5))
        raise InputError(f"{source}: columns must have the same length, but {found}.")
    return cells


def _holds_records(cells: Sequence[Any]) -> bool:
    some = values.sample(cells, _GLANCE)
    return any(isinstance(cell[0] if isinstance(cell, list) else cell, dict) for cell in some)


def _promise(name: str, cells: Sequence[Any], layout: Layout, depth: int = _DEPTH) -> int:
    """How surely a field holds the text that is sought, itself or further down. 0 if it holds nothing like it."""
    rank = layout.rank(name)
    if not _holds_records(cells):
        is_text = values.holds_sentences(values.sample(cells, _GLANCE)) or (rank and layout.recognises(name))
        return 1 + rank if is_text else 0
    inner: dict[str, list[Any]] = {}
    for cell in values.sample(cells, _GLANCE) if depth else ():
        for record in values.sample(_entries(cell, keyed=False), 3):
            for key, item in islice(record.items(), _MOST_FIELDS) if isinstance(record, dict) else ():
                inner.setdefault(str(key), []).append(item)
    below = max((_promise(key, items, layout, depth - 1) for key, items in inner.items()), default=0)
    return below and max(below, 1 + rank * (name != _VALUE))


def _opened(outer: Columns, name: str, layout: Layout) -> Columns:
    cells, is_wrapper = outer.cells[name], len(outer) == 1
    first = values.sample(cells, _GLANCE)[0]
    if is_wrapper:
        inner = table_of(first, outer.source, layout)
        rows, numbers, unit = np.zeros(len(inner), np.int32), inner.numbers, inner.unit
        fields = inner.cells
    else:
        keyed = isinstance(first, dict) and _is_keyed(first, layout)
        groups = [_entries(cell, keyed) or [{}] for cell in cells]
        rows = owners(offsets_of(lengths_of(groups)))
        fields = fields_of(list(chain.from_iterable(groups)), outer.source)
        numbers, unit = pick(outer.numbers, rows), outer.unit
    tables = {other: kept[0] for other, kept in outer.cells.items() if is_wrapper and _holds_records(kept)}
    kept: dict[str, Sequence[Any]] = {
        other: pick(column, rows)
        for other, column in outer.cells.items()
        if other != name and other not in tables and not (is_wrapper and other in fields)
    }
    kept |= {f"{name}.{field}" if field in kept else field: column for field, column in fields.items()}
    extra: dict[str, Sequence[Any]] = {}
    for other in tables.keys() - {name}:
        extra |= {
            field: column for field, column in _looked_up(kept, other, tables[other]).items() if field not in kept
        }
    return Columns(
        outer.source, kept | dict(sorted(extra.items())), numbers, unit, looked_up=outer.looked_up.union(extra)
    )


def _looked_up(cells: dict[str, Sequence[Any]], name: str, records: Any) -> dict[str, Sequence[Any]]:
    """The fields of a side table, such as `images`, for rows that point into it by `image_id`."""
    pointer = next(
        (column for column in cells if simplified(column) == simplified(name).removesuffix("s") + "id"), None
    )
    if pointer is None or not isinstance(records, list):
        return {}
    fields = fields_of(records, name)
    keys = texts_of(fields.get(pointer) or fields.get("id") or [])
    place = {key: row for row, key in enumerate(keys)}
    rows = np.array([place.get(key, -1) for key in texts_of(cells[pointer])])
    return {field: pick([*column, None], rows) for field, column in fields.items() if field != "id" and keys}
