"""From a table in any shape (wide, a row a caption, or a list a clip) to captions grouped by clip."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from simdiv.core.arrays import Ints, lengths_of, offsets_of, owners
from simdiv.core.errors import InputError, some_of, warn
from simdiv.core.files import MAX_FILE_BYTES
from simdiv.core.inputs import MAX_TEXT_LENGTH
from simdiv.core.keywords import given, public
from simdiv.core.texts import compact, holds_only_text
from simdiv.readers import roles, values
from simdiv.readers.blocks import read_blocks
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import counted, list_in, names_in, number_in, text_of, texts_of
from simdiv.readers.clip_ids import clip_column, ids_in, start_column
from simdiv.readers.columns import Column, Columns, pick, taken
from simdiv.readers.places import Places
from simdiv.readers.reader import read_columns, require_use, short_name
from simdiv.readers.roles import ANY_CAPTIONS as ANY_CAPTIONS
from simdiv.readers.roles import ReadOptions, Tiers
from simdiv.readers.sampling import drawn_rows
from simdiv.text.clips import Clips

NO_CLIP_COLUMN = "no column is known to name the clip, so each row is one"
_PRINTED_NUMBERS = re.compile(r"\[[-\d\s,.\[\]]+")
_OTHER_DIVIDERS = re.compile(r"[;\n\t]")  # these also occur within one caption
_BARS = re.compile(r"\|+")


class Flat(NamedTuple):
    """All captions, row after row."""

    cells: Sequence[Any]
    offsets: Ints  # where each row's start
    origin: str  # for the line that says how the file was read


@public
def read_captions(
    source: Any,
    *,
    caption_column: Column | None = None,
    clip_column: Column | None = None,
    hints_column: Column | None = None,
    tags_column: Column | None = None,
    annotator_column: Column | None = None,
    competence_column: Column | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    most_bytes: int = MAX_FILE_BYTES,
) -> CaptionTable:
    """Read a file, a `datasets` object or a data frame. The result's `reading` says how it was understood.

    Give a column, by its name or its number from 1, only where the reader cannot tell or guesses wrongly.
    `most_bytes` limits the file and what it unpacks to.
    """
    options = ReadOptions(**given(locals(), "source"))
    require_use([source], sheet, encoding)
    return caption_table(source, options)


def caption_table(source: Any, options: ReadOptions, tiers: Tiers = ANY_CAPTIONS) -> CaptionTable:
    if isinstance(source, Mapping) and source and all(hasattr(split, "with_format") for split in source.values()):
        splits = [replace(caption_table(split, options, tiers), name=str(name)) for name, split in source.items()]
        return CaptionTable.joined("dataset", splits, "split")
    name, layout = short_name(source), options.layout(tiers)
    if options.sample is None:
        return grouped(name, read_columns(source, layout), options, tiers)
    columns, rows = drawn_rows(
        name,
        read_blocks(source, layout),
        options.sample,
        lambda block: grouped(name, block, options, tiers).clip_column,
    )
    if rows > len(columns):
        columns = replace(columns, source=f"{columns.source}, a sample of its {counted(rows, 'row')}")
    return replace(grouped(name, columns, options, tiers), is_sample=rows > len(columns))


def grouped(name: str, columns: Columns, options: ReadOptions, tiers: Tiers) -> CaptionTable:
    if not len(columns):
        raise InputError(f"{columns.source} holds no captions.")
    text_columns = roles.text_columns(columns, options.caption_column, *tiers)
    if len(text_columns) > 1 and not columns.headed and options.caption_column is None:
        problem = f"there is no header, and {some_of(text_columns)} are all taken as captions"
        warn(str(columns.doubt(problem, "caption_column")))
    options, flat = by_name(options, columns), flat_captions(columns, text_columns)
    rows = owners(flat.offsets)
    texts = checked_texts(flat.cells, columns, rows)
    kept = lengths_of(texts).nonzero()[0]
    if not len(kept):
        raise InputError(f"{columns.source} holds no captions.")
    if len(blank := (np.bincount(rows[kept], minlength=len(columns)) == 0).nonzero()[0]):
        numbers = some_of(pick(columns.numbers, blank))
        warn(f"{columns.source}: rows without a caption were left out: {columns.unit} {numbers}.")
    others = beside_captions(columns, text_columns, flat.offsets, kept)
    table = _with_roles(name, texts if len(kept) == len(texts) else taken(texts, kept), others, options)
    table = replace(table, origins=kept.astype(np.int32))

    # A row with several captions is a clip of its own, even if another row has its id.
    a_row_a_clip = len(texts) > len(columns)
    id_column = clip_column(others, options.clip_column)
    if id_column is None:
        if not a_row_a_clip and others.cells:
            warn(str(columns.doubt(NO_CLIP_COLUMN, "clip_column")))
        table = table.regrouped(rows[kept].data) if a_row_a_clip else table
        clips = f"each {columns.unit} is a clip"
    else:
        with_starts = options.clip_column is None
        ids = ids_in(others, id_column, with_starts=with_starts)
        table = replace(table, clip_ids=ids, clip_column=id_column)
        table = table.regrouped(zip(rows[kept].data, ids, strict=True) if a_row_a_clip else ids)
        start = start_column(others) if with_starts else None
        clips = f"clips from {id_column!r}" + (f" and {start!r}" if start else "")
    counts = f"{counted(len(kept), 'caption')} of {counted(table.captions.clip_count, 'clip')}"
    line = f"{columns.source}: {counts}; {', '.join([f'captions from {flat.origin}', clips, *table.reading])}"
    return replace(table, reading=(line,), by_line=is_plain_text(columns))


def is_plain_text(columns: Columns) -> bool:
    return not columns.headed and len(columns.cells) == 1


def by_name(options: ReadOptions, columns: Columns) -> ReadOptions:
    """With numbers turned into names, since later steps see only some of the columns."""
    chosen = {
        option: value for option, value in vars(options).items() if option.endswith("_column") and value is not None
    }
    names: dict[str, Any] = {option: columns.named(value) or value for option, value in chosen.items()}
    return replace(options, **names)


def checked_texts(cells: Sequence[Any], columns: Columns, rows: Ints) -> Sequence[str]:
    if not holds_only_text(cells):
        for cell, row in zip(cells, rows, strict=True):
            if isinstance(cell, list | tuple | dict | bytes):
                raise InputError(f"{columns.place(row)}: a caption must be text, not a {type(cell).__name__}.")
    texts = texts_of(cells)
    if max(map(len, texts), default=0) > MAX_TEXT_LENGTH:
        row = rows[lengths_of(texts).argmax()]
        raise InputError(f"{columns.place(row)}: a caption is longer than the limit of {MAX_TEXT_LENGTH:,} characters.")
    return texts


def flat_captions(columns: Columns, names: list[str]) -> Flat:
    """From a series of columns, or from one whose cells may be lists, printed lists, or captions between bars."""
    origin = "the lines" if is_plain_text(columns) else repr(names[0]) + (f" to {names[-1]!r}" if names[1:] else "")
    cells = columns.cells[names[0]]
    if len(names) > 1:
        cells = compact(chain.from_iterable(zip(*(columns.cells[name] for name in names), strict=True)))
    offsets = np.arange(len(columns) + 1) * len(names)
    if not holds_only_text(cells) or any(cell.lstrip()[:1] in "[(" for cell in cells if "[" in cell or "(" in cell):
        lists = [[cell] if (listed := list_in(cell)) is None else listed for cell in cells]
    elif _mostly_several(cells, _BARS):
        lists, origin = list(map(_BARS.split, cells)), f"{origin}, split at the bars (|)"
    else:
        if len(names) == 1 and names[0].endswith("s") and _mostly_several(cells, _OTHER_DIVIDERS):
            warn(f"{columns.source}: each cell under {origin} is taken as one caption. Put | between several.")
        return Flat(cells, offsets, origin)
    return Flat(list(chain.from_iterable(lists)), offsets_of(lengths_of(lists))[offsets], origin)


def _mostly_several(cells: Sequence[str], divider: re.Pattern[str]) -> bool:
    some = values.sample(cells)
    divided = list(filter(divider.search, some))
    pieces = [piece for cell in divided for piece in divider.split(cell)]
    return 2 * len(divided) >= len(some) and values.main_kind(pieces) is values.Kind.SENTENCE


def beside_captions(columns: Columns, text_columns: list[str], offsets: Ints, kept: Ints) -> Columns:
    """The other columns, with a row for each caption that is kept."""
    rows = owners(offsets)[kept]
    is_same = np.array_equal(rows, np.arange(len(columns)))
    others = {name: cells for name, cells in columns.cells.items() if name not in text_columns}
    numbers = [roles.stem(name)[1] for name in text_columns]
    by_stem = {roles.stem(name): name for name in others}
    is_wide = len(numbers) > 1 and columns.headed and offsets[-1] == len(numbers) * len(columns)
    found: dict[str, Sequence[Any]] = {}
    for name, cells in others.items():
        stem, number = roles.stem(name)
        if (lists := _lined_up(cells, stem, offsets)) is not None:
            found[name] = pick(list(chain.from_iterable(lists)), kept)
        else:
            found[name] = cells if is_same else taken(cells, rows)
        if is_wide and number == numbers[0] and all((stem, other) in by_stem for other in numbers):
            series = [others[by_stem[stem, other]] for other in numbers]  # annotator_1, annotator_2, ...
            found[stem] = pick(list(chain.from_iterable(zip(*series, strict=True))), kept)
    return replace(columns, cells=found, numbers=columns.numbers if is_same else pick(columns.numbers, rows))


def _lined_up(cells: Sequence[Any], name: str, offsets: Ints) -> list[Any] | None:
    """The cells as lists, if each has a value for each of its row's captions. A clip's tags can do so by accident."""
    lists = []
    for cell, start, end in zip(cells, offsets.data, offsets[1:].data, strict=False):
        if (listed := _values_in(cell)) is None or len(listed) != end - start:
            return None
        lists.append(listed)
    is_nested = any(isinstance(item, list) for listed in lists for item in listed)
    return lists if is_nested or name in roles.ANNOTATOR + roles.COMPETENCE + roles.CLIP + roles.START else None


def _values_in(cell: Any) -> list[Any] | None:
    if isinstance(cell, str) and _PRINTED_NUMBERS.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=str, parse_float=str)
    return list_in(cell)


def _with_roles(name: str, texts: Sequence[str], columns: Columns, options: ReadOptions) -> CaptionTable:
    """Each caption as a clip of its own, for now; `reading` lists the columns that were given a role."""
    used = []

    def cells(what: str, option: str, *tiers: tuple[str, ...]) -> Sequence[Any] | None:
        if (column := columns.find(f"the {what}", option, getattr(options, option), *tiers)) is None:
            return None
        used.append(f"{what} from {column!r}")
        return columns.cells[column]

    hints, tags = cells("hints", "hints_column", *roles.HINTS), cells("tags", "tags_column", *roles.TAGS)
    annotators = cells("annotators", "annotator_column", roles.ANNOTATOR)
    competences = cells("competences", "competence_column", roles.COMPETENCE)
    return CaptionTable(
        name,
        Clips(texts, np.arange(len(texts) + 1), grouped=False),
        None,
        Places.of(columns.unit, columns.numbers),
        tuple(used),
        hints=hints and list(map(names_in, hints)),
        tags=tags and list(map(names_in, tags)),
        annotators=annotators and texts_of(annotators),
        competences=competences
        and [
            number_in(cell, columns.place(row)) if text_of(cell) else math.nan for row, cell in enumerate(competences)
        ],
        columns=columns.cells,
    )
