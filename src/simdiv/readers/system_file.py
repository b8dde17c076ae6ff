"""A file of predictions: which column holds them, and which columns it could be joined by."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from simdiv.core.arrays import lengths_of, owners, sizes
from simdiv.core.errors import InputError, some_of, warn
from simdiv.core.inputs import is_missing
from simdiv.readers import roles, values
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.captions import Flat, beside_captions, by_name, checked_texts, flat_captions, is_plain_text
from simdiv.readers.clip_ids import clip_column, ids_in
from simdiv.readers.columns import Column, Columns, pick
from simdiv.readers.joining import Key
from simdiv.readers.reader import read_columns
from simdiv.readers.roles import AS_PREDICTIONS, ReadOptions


@dataclass(frozen=True, kw_only=True)
class SystemOptions:
    prediction_column: Column | None = None
    prediction_clip_column: Column | None = None
    subset: bool = False  # leave out the clips that have no prediction
    candidates: bool = False  # give a list of captions for each clip


@dataclass(frozen=True, eq=False)
class SystemFile:
    """A file of predictions, with an entry for each caption."""

    texts: list[str]
    rows: list[int]
    others: Columns
    keys: list[Key]
    origin: str


def read_system_file(source: Any, references: CaptionTable, reading: ReadOptions, options: SystemOptions) -> SystemFile:
    own_ids, shared_ids = options.prediction_clip_column, reading.clip_column
    own = replace(reading, caption_column=options.prediction_column, clip_column=own_ids or shared_ids)
    columns = read_columns(source, replace(own.layout(AS_PREDICTIONS), keep_empty_lines=True))
    if not len(columns):
        raise InputError(f"{columns.source} holds no predictions.")
    if own_ids is None and isinstance(shared_ids, str) and not shared_ids.isdecimal():
        own_ids = columns.named(shared_ids)  # the references' column serves here too, if there is one so named
    names = _prediction_columns(columns, references, options)
    flat = flat_captions(columns, names)
    rows = owners(flat.offsets)
    texts = checked_texts(flat.cells, columns, rows)
    if len(names) == 1:
        _require_all(flat, columns)
    # In a series of columns, a clip with fewer candidates leaves the last ones empty.
    is_kept = (lengths_of(texts) > 0) | (len(names) == 1)
    is_kept[flat.offsets[:-1][sizes(flat.offsets) > 0]] = True
    kept = is_kept.nonzero()[0]
    # Empty lines at the end of plain text are no predictions, unless there are clips for them.
    while is_plain_text(columns) and len(kept) > references.captions.clip_count and not texts[kept[-1]]:
        kept = kept[:-1]
    others, predictions = beside_captions(columns, names, flat.offsets, kept), pick(texts, kept)
    chosen = by_name(replace(own, clip_column=own_ids), columns).clip_column
    keys = _keys(others, chosen, lambda key: _names_rows(key, len(columns), predictions, options))
    return SystemFile(predictions, rows[kept].tolist(), others, keys, flat.origin)


def _require_all(flat: Flat, columns: Columns) -> None:
    missing = [*owners(flat.offsets)[list(map(is_missing, flat.cells))], *(sizes(flat.offsets) == 0).nonzero()[0]]
    if missing:
        raise InputError(f'{columns.place(min(missing))}: the prediction is missing. An empty one is written "".')


def _keys(columns: Columns, chosen: Column | None, names_rows: Callable[[Key], bool]) -> list[Key]:
    """The column that seems to name the clip; and unless the user chose it, others that could."""
    column = clip_column(columns, chosen, "prediction_clip_column")
    keys = [Key.of(column, ids_in(columns, column, with_starts=chosen is None), is_guess=True)] if column else []
    others = (
        Key.of(name, cells) for name, cells in columns.cells.items() if name != column and values.could_be_ids(cells)
    )
    return keys if chosen else keys + list(filter(names_rows, others))


def _names_rows(key: Key, row_count: int, texts: Sequence[str], options: SystemOptions) -> bool:
    """Whether a column tells the predictions apart, as a split's or a model's name does not."""
    distinct = len(set(key.ids))
    if "" in key.ids or (distinct == 1 and row_count > 1):
        return False
    return options.candidates or distinct in (row_count, len(set(zip(key.ids, texts, strict=True))))


def _prediction_columns(columns: Columns, references: CaptionTable, options: SystemOptions) -> list[str]:
    """A column that repeats the references is the ground truth, if another can be the predictions."""
    option = "prediction_column"
    if options.prediction_column is not None:
        return roles.text_columns(columns, options.prediction_column, option=option)
    fitting = roles.fitting_columns(columns, AS_PREDICTIONS)
    said = [name for name in fitting if roles.rank(name, (roles.PREDICTION,))]
    if len(fitting) == len(said) < 2 or (not columns.headed and len(fitting) == 1):
        return roles.best_of(fitting, columns, AS_PREDICTIONS, option)
    truths = set(map(_bare, references.captions.texts) if len(fitting) > 1 else references.captions.texts)
    fresh = [name for name in fitting if not _repeats(columns.cells[name], truths)]
    best = roles.best_of(fresh or fitting, columns, AS_PREDICTIONS, option)
    if fresh and said and not set(said).intersection(fresh):
        raise columns.doubt(f"{said[0]!r} repeats the references, and {some_of(fresh)} could be meant", option)
    if not fresh and not said:
        problem = f"the predictions under {best[0]!r} repeat the references"
        if unfit := [name for name in columns.own() if roles.rank(name, (roles.PREDICTION,))]:
            raise columns.doubt(f"{problem}, and {unfit[0]!r} holds no sentences", option)
        warn(f"{columns.source}: {problem}.")
    return best


def _bare(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def _repeats(cells: Sequence[Any], truths: set[str]) -> bool:
    some = [str(piece).strip() for piece in values.pieces(cells)]
    return bool(some) and sum(text in truths or _bare(text) in truths for text in some) >= values.MOST * len(some)
