"""Several files of references as one table, each adding its captions to the same clips."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from simdiv.core.errors import InputError, some_of
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import composed
from simdiv.readers.columns import pick
from simdiv.readers.joining import best_keys, keyed_by, match, other_keys

_ORIGIN = "(file)"


def side_by_side(tables: Sequence[CaptionTable]) -> CaptionTable:
    if len(tables) == 1:
        return tables[0]
    tables = _with_shared_ids(tables)
    whole = CaptionTable.joined(tables[0].name, tables, _ORIGIN)
    whole = replace(whole, columns={name: cells for name, cells in whole.columns.items() if name != _ORIGIN})
    if all(table.by_line and table.places[-1] == tables[0].places[-1] for table in tables):
        # An empty line is a reference that one file lacks.
        merged = whole.regrouped(pick(whole.places.numbers.tolist(), whole.captions.clip_of_caption))
        return merged.only(merged.places.numbers.argsort())
    keys = _by_id(tables) if any(table.clip_ids for table in tables) else _by_position(tables)
    return whole.regrouped(pick(keys, whole.captions.clip_of_caption))


def _with_shared_ids(tables: Sequence[CaptionTable]) -> Sequence[CaptionTable]:
    """Ids under a name that we do not know show by being the same in all files."""
    if any(table.clip_ids for table in tables):
        return tables
    first, *others = ([key for key in other_keys(table) if not key.counts_rows] for table in tables)
    found = [best_keys(keys, first, table.name) for keys, table in zip(others, tables[1:], strict=True)]
    if len(shared := [keys for keys in found if keys]) < len(others):
        return tables
    return list(map(keyed_by, tables, [shared[0][1].name, *(own.name for own, _, _ in shared)]))


def _by_id(tables: Sequence[CaptionTable]) -> Sequence[Hashable]:
    keys: list[str] = []
    for table in tables:
        if table.clip_ids is None:
            with_ids = some_of([table.name for table in tables if table.clip_ids])
            raise InputError(f"Of the references, only {with_ids} can be joined by id. Give ids in all, or in none.")
        ids = composed(table.clip_ids)
        partners = match(ids, keys).partners
        if keys and not partners:
            raise InputError(f"The references {tables[0].name} and {table.name} share no id.")
        keys += [partners.get(clip, clip) for clip in ids]
    return keys


def _by_position(tables: Sequence[CaptionTable]) -> Sequence[Hashable]:
    count = tables[0].captions.clip_count
    has_gaps = any(table.by_line and len(np.unique(np.diff(table.places.numbers))) > 1 for table in tables)
    if has_gaps or any(table.captions.clip_count != count for table in tables):
        found = "; ".join(f"{table.name} has {table.captions.clip_count}, up to {table.places[-1]}" for table in tables)
        raise InputError(f"The references have no ids, and their clips do not line up: {found}.")
    return list(range(count)) * len(tables)
