"""A system's captions, joined to their references by id."""

import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from simdiv.core.errors import InputError, some_of
from simdiv.core.inputs import is_missing
from simdiv.readers import roles
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.captions import caption_table, checked_texts, clip_ids
from simdiv.readers.cells import list_in
from simdiv.readers.reader import read_columns
from simdiv.readers.roles import ReadOptions

REFERENCE_NAMES = (roles.REFERENCE, roles.CAPTION)


def read_system(predictions: Any, references: Any, **options: Any) -> tuple[list[str], list[tuple[str, ...]]]:
    """Two files or tables, joined by id, as the inputs of `caption_similarity`. Options: those of `read_captions`."""
    reading = ReadOptions.of(options)
    table = caption_table(references, reading, REFERENCE_NAMES)
    return read_predictions(predictions, table, replace(reading, caption_column=None)), table.captions.clips()


def read_predictions(source: Any, references: CaptionTable, options: ReadOptions) -> list[str]:
    """One caption for each clip of the references, in their order. Without ids on either side, rows go by position."""
    layout = replace(options.layout(), keep_empty_lines=True)
    columns = read_columns(source, layout)
    column = columns.require(
        "the predictions", "prediction_column", options.caption_column, roles.PREDICTION, roles.CAPTION
    )
    cells = [listed[0] if (listed := list_in(cell)) and len(listed) == 1 else cell for cell in columns.cells[column]]
    rows = np.arange(len(columns))
    if missing := [row for row, cell in enumerate(cells) if is_missing(cell)]:
        raise InputError(f'{columns.place(missing[0])}: the prediction is missing. An empty one is written "".')
    texts = checked_texts(cells, columns, rows)
    ids = clip_ids(columns, options, rows)
    if (ids is None) != (references.clip_ids is None):
        lacking = columns.source if ids is None else references.name
        raise InputError(f"{lacking} has no column of ids to join by. Name it with clip_column (--clip-column).")
    if ids is None or references.clip_ids is None:
        if len(texts) != references.captions.clip_count:
            raise InputError(
                f"{columns.source} has {len(texts)} predictions, for {references.captions.clip_count} clips."
            )
        return texts
    by_id: dict[str, str] = {}
    for row, (clip, text) in enumerate(zip(_composed(ids), texts, strict=True)):
        if by_id.setdefault(clip, text) != text:
            raise InputError(f"{columns.place(row)}: {clip!r} has a second, different prediction.")
    clips = _composed(references.clip_ids)
    _require_same_clips(by_id, clips, columns.source)
    return [by_id[clip] for clip in clips]


def _composed(ids: list[str]) -> list[str]:
    """macOS lists file names with their accents as separate characters."""
    return [unicodedata.normalize("NFC", clip) for clip in ids]


def _require_same_clips(predicted: dict[str, str], clips: list[str], source: str) -> None:
    counts = Counter(clips)
    if repeated := [clip for clip, count in counts.items() if count > 1]:
        raise InputError(f"The references list these clips more than once: {some_of(repeated)}.")
    problems = []
    if missing := [clip for clip in clips if clip not in predicted]:
        problems.append(f"has no prediction for {some_of(missing)}")
    if extra := [clip for clip in predicted if clip not in counts]:
        problems.append(f"has predictions without references: {some_of(extra)}")
    if problems:
        raise InputError(f"{source} {', and '.join(problems)}.")
