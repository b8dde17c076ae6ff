"""From a table in any shape (wide, a row a caption, or a list a clip) to captions grouped by clip."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from simdiv.core.arrays import Ints, lengths_of, number_distinct, offsets_of, owners
from simdiv.core.errors import InputError, some_of, warn
from simdiv.core.inputs import MAX_TEXT_LENGTH
from simdiv.readers import roles
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import list_in, names_in, number_in, text_of, texts_of
from simdiv.readers.columns import Columns
from simdiv.readers.reader import read_columns, short_name
from simdiv.readers.roles import ReadOptions
from simdiv.text.clips import Clips

ANY_CAPTIONS = (roles.CAPTION + roles.PREDICTION + roles.REFERENCE,)


def read_captions(source: Any, **options: Any) -> CaptionTable:
    """Read a file, a `datasets` object or a data frame.

    Options: caption_column, clip_column, hints_column, tags_column, annotator_column, competence_column,
    encoding and sheet.
    """
    return caption_table(source, ReadOptions.of(options))


def caption_table(source: Any, options: ReadOptions, tiers: tuple[tuple[str, ...], ...] = ANY_CAPTIONS) -> CaptionTable:
    if isinstance(source, Mapping) and source and all(hasattr(split, "with_format") for split in source.values()):
        splits = [replace(caption_table(split, options, tiers), name=str(name)) for name, split in source.items()]
        return CaptionTable.joined("dataset", splits, "split")
    return grouped(short_name(source), read_columns(source, options.layout()), options, tiers)


def grouped(name: str, columns: Columns, options: ReadOptions, tiers: tuple[tuple[str, ...], ...]) -> CaptionTable:
    text_columns = roles.text_columns(columns, options.caption_column, *tiers)
    cells, offsets = _flat_captions(columns, text_columns)
    row_of_caption = owners(offsets)
    texts = checked_texts(cells, columns, row_of_caption)
    a_row_a_clip = len(texts) > len(columns)
    kept = lengths_of(texts).nonzero()[0]
    if not len(kept):
        raise InputError(f"{columns.source} holds no captions.")
    if len(blank := (np.bincount(row_of_caption[kept], minlength=len(columns)) == 0).nonzero()[0]):
        numbers = some_of([columns.numbers[row] for row in blank])
        warn(f"{columns.source}: rows without a caption were left out: {columns.unit} {numbers}.")

    ids = clip_ids(columns, options, row_of_caption[kept], warn_if_none=not a_row_a_clip)
    keys = row_of_caption[kept].tolist() if ids is None or a_row_a_clip else _pick(ids, row_of_caption[kept])
    clip_of_caption = number_distinct(keys)[1]
    order = kept[clip_of_caption.argsort(kind="stable")]
    clip_offsets = offsets_of(np.bincount(clip_of_caption))
    rows = row_of_caption[order]
    others = _other_columns(columns, text_columns, offsets)
    per_caption = Columns(
        columns.source,
        {column: _pick(values, order if is_flat else rows) for column, (values, is_flat) in others.items()},
        np.array(columns.numbers)[rows],  # type: ignore[arg-type]
        columns.unit,
    )
    captions = Clips(_pick(texts, order), clip_offsets, grouped=len(order) >= len(clip_offsets))
    return _with_roles(name, captions, ids and _pick(ids, rows[clip_offsets[:-1]]), per_caption, options)


def checked_texts(cells: list[Any], columns: Columns, rows: Ints) -> list[str]:
    if not set(map(type, cells)) <= {str}:
        for cell, row in zip(cells, rows, strict=True):
            if isinstance(cell, list | tuple | dict | bytes):
                raise InputError(f"{columns.place(row)}: a caption must be text, not a {type(cell).__name__}.")
    texts = texts_of(cells)
    if max(map(len, texts), default=0) > MAX_TEXT_LENGTH:
        row = rows[lengths_of(texts).argmax()]
        raise InputError(f"{columns.place(row)}: a caption is longer than the limit of {MAX_TEXT_LENGTH:,} characters.")
    return texts


def clip_ids(columns: Columns, options: ReadOptions, rows: Ints, *, warn_if_none: bool = False) -> list[str] | None:
    """Each row's clip, which `rows` must have. Stretches of one video that start at different times are clips."""
    column = roles.clip_column(columns, options.clip_column)
    if column is None:
        if warn_if_none and len(columns.cells) > 1:
            warn(str(columns.doubt("no column is known to name the clip, so each row is one", "clip_column")))
        return None
    ids = texts_of(columns.cells[column])
    if len(nameless := rows[lengths_of(ids)[rows] == 0]):
        raise InputError(f"{columns.place(nameless[0])}: the cell under {column!r} is empty.")
    if not options.clip_column and (start_column := columns.find("the start", "clip_column", None, roles.START)):
        starts = texts_of(columns.cells[start_column])
        stretches = Counter(clip for clip, _ in set(zip(ids, starts, strict=True)))
        ids = [f"{clip}_{start}" if stretches[clip] > 1 else clip for clip, start in zip(ids, starts, strict=True)]
    return ids


def _flat_captions(columns: Columns, names: list[str]) -> tuple[list[Any], Ints]:
    """All captions, row after row, and where each row's start."""
    first = columns.cells[names[0]]
    if len(names) == 1 and (set(map(type, first)) != {str} or names[0].strip().lower().endswith("s")):
        lists = [[cell] if (listed := list_in(cell)) is None else listed for cell in first]
        return list(chain.from_iterable(lists)), offsets_of(lengths_of(lists))
    by_row = zip(*(columns.cells[name] for name in names), strict=True)
    return list(chain.from_iterable(by_row)), np.arange(len(columns) + 1) * len(names)


def _other_columns(columns: Columns, text_columns: list[str], offsets: Ints) -> dict[str, tuple[list[Any], bool]]:
    """Each column, and whether it has a value for each caption rather than for each row."""
    others = {name: (cells, False) for name, cells in columns.cells.items() if name not in text_columns}
    numbers = [roles.stem(name)[1] for name in text_columns]
    by_stem = {roles.stem(name): name for name in others}
    for name in list(others):
        stem, number = roles.stem(name)
        if len(numbers) > 1 and number == numbers[0] and all((stem, other) in by_stem for other in numbers):
            series = [columns.cells[by_stem[stem, other]] for other in numbers]  # annotator_1, annotator_2, ...
            others[stem] = list(chain.from_iterable(zip(*series, strict=True))), True
        elif _lines_up(columns.cells[name], stem, offsets):
            others[name] = list(chain.from_iterable(columns.cells[name])), True
    return others


def _lines_up(cells: list[Any], name: str, offsets: Ints) -> bool:
    """Whether each cell lists a value for each of its row's captions. A clip's tags can do so by accident."""
    if not all(isinstance(cell, list) for cell in cells) or (offsets_of(lengths_of(cells)) != offsets).any():
        return False
    return name in roles.ANNOTATOR + roles.COMPETENCE or any(isinstance(item, list) for cell in cells for item in cell)


def _with_roles(
    name: str, captions: Clips, ids: list[str] | None, columns: Columns, options: ReadOptions
) -> CaptionTable:
    def cells(what: str, option: str, *tiers: tuple[str, ...]) -> list[Any] | None:
        column = columns.find(what, option, getattr(options, option), *tiers)
        return columns.cells[column] if column else None

    hints, tags = cells("the hints", "hints_column", *roles.HINTS), cells("the tags", "tags_column", *roles.TAGS)
    annotators = cells("the annotators", "annotator_column", roles.ANNOTATOR)
    competences = cells("the competences", "competence_column", roles.COMPETENCE)
    return CaptionTable(
        name,
        captions,
        ids,
        [f"{columns.unit} {number}" for number in np.take(columns.numbers, captions.clip_offsets[:-1]).tolist()],
        hints=hints and list(map(names_in, hints)),
        tags=tags and list(map(names_in, tags)),
        annotators=annotators and texts_of(annotators),
        competences=competences
        and [
            number_in(cell, columns.place(row)) if text_of(cell) else math.nan for row, cell in enumerate(competences)
        ],
        columns=columns.cells,
    )


def _pick(values: list[Any], places: Ints) -> list[Any]:
    return list(map(values.__getitem__, places.data))
