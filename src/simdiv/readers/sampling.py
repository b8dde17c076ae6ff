"""Whole clips drawn in one pass: those whose ids have the lowest hashes. A clip's rows may lie anywhere."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from simdiv.core.arrays import Ints
from simdiv.core.errors import collected_warnings
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import texts_of
from simdiv.readers.clip_ids import without_caption_numbers
from simdiv.readers.columns import Columns
from simdiv.readers.shards import stacked


def drawn_rows(
    name: str, blocks: Iterable[Columns], clips: int, clip_column_of: Callable[[Columns], str | None]
) -> tuple[Columns, int]:
    """The rows of that many clips, and how many rows there were in all."""
    parts: list[Columns] = []
    hashes: list[Ints] = []
    column, highest, rows, waiting = None, np.iinfo(np.int64).max, 0, 0

    def thin() -> int:
        pool, values = stacked(name, parts), np.concatenate(hashes)
        bar = np.unique(values)[clips - 1 :][:1].min(initial=highest)
        kept = (values <= bar).nonzero()[0]
        parts[:], hashes[:] = [pool.only(kept)], [values[kept]]
        return int(bar)

    for block in filter(len, blocks):
        if not rows:
            with collected_warnings():  # reading the sample gives them again
                column = clip_column_of(block)
        if column is None:
            values = _hashes(map(str, block.numbers))
        else:
            values = _hashes(without_caption_numbers(texts_of(block.cells.get(column) or [""] * len(block))))
        wanted = (values <= highest).nonzero()[0]
        parts.append(block.only(wanted))
        hashes.append(values[wanted])
        rows, waiting = rows + len(block), waiting + len(wanted)
        if waiting > clips:
            highest, waiting = thin(), 0
    thin()
    return parts[0], rows


def at_most(table: CaptionTable, clips: int) -> CaptionTable:
    """The same draw from a table, such as one that joins a sample of each split."""
    if table.captions.clip_count <= clips:
        return table
    ids = table.recordings() or list(map(str, table.places.numbers))
    drawn = table.only(np.sort(_hashes(ids).argsort(kind="stable")[:clips]))
    return replace(drawn, is_sample=True)


def _hashes(ids: Iterable[str]) -> Ints:
    digests = (blake2b(clip.encode("utf-8", "surrogatepass"), digest_size=8).digest() for clip in ids)
    return np.frombuffer(b"".join(digests), "<i8")
