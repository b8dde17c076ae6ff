"""Captions grouped by clip, with what else is known of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self

import numpy as np

from simdiv.core.arrays import offsets_of, sizes
from simdiv.core.errors import unknown
from simdiv.core.items import Items
from simdiv.readers import roles
from simdiv.readers.cells import texts_of
from simdiv.readers.columns import simplified
from simdiv.text.clips import Clips


@dataclass(frozen=True, eq=False)
class CaptionTable:
    name: str
    captions: Clips
    clip_ids: list[str] | None  # None if the source names no clips
    places: list[str]  # where each clip starts in its file
    reading: tuple[str, ...] = ()  # how it was read, a line for each file
    # The rest have an entry for each caption.
    hints: list[tuple[str, ...]] | None = None  # what its writer was shown
    tags: list[tuple[str, ...]] | None = None  # what its writer ticked
    annotators: list[str] | None = None
    competences: list[float] | None = None
    columns: dict[str, list[Any]] = field(default_factory=dict)  # all but the captions, to break results down by

    def clip_name(self, clip: int) -> str:
        return self.clip_ids[clip] if self.clip_ids else f"item {clip + 1}"

    def items(self) -> Items:
        """The clips, with those columns that have one value for each clip."""
        clip, firsts = self.captions.clip_of_caption, self.captions.clip_offsets[:-1].tolist()
        columns = {name: [cells[first] for first in firsts] for name, cells in self.columns.items()}
        own = {name: cells for name, cells in columns.items() if [cells[i] for i in clip.data] == self.columns[name]}
        known = {"id": self.clip_ids, "place": self.places} if self.clip_ids else {"place": self.places}
        return Items(known | {name: cells for name, cells in own.items() if name not in known}, self.reading)

    def column(self, name: str) -> list[str]:
        """As text, for each caption. `annotator` finds that column under any of its usual names."""
        found = [column for column in self.columns if simplified(column) == simplified(name)]
        if not found and simplified(name) in roles.ANNOTATOR and self.annotators:
            return self.annotators
        if not found:
            raise unknown(f"column of {self.name}", name, self.columns)
        return texts_of(self.columns[found[0]])

    @classmethod
    def joined(cls, name: str, tables: Sequence[Self], origin_column: str) -> Self:
        """One after another. Clips stay apart even if they share a name, as four of Clotho's do across splits."""

        def join(parts: Sequence[list[Any] | None]) -> Any:
            return None if None in parts else list(chain.from_iterable(parts))  # type: ignore[arg-type]

        offsets = offsets_of(np.concatenate([sizes(table.captions.clip_offsets) for table in tables]))
        texts = join([table.captions.texts for table in tables])
        known = ("clip_ids", "places", "hints", "tags", "annotators", "competences")
        shared = [column for column in tables[0].columns if all(column in table.columns for table in tables)]
        columns = {column: join([table.columns[column] for table in tables]) for column in shared}
        columns.setdefault(origin_column, join([[table.name] * len(table.captions.texts) for table in tables]))
        return cls(
            name,
            Clips(texts, offsets, grouped=len(texts) >= len(offsets)),
            reading=tuple(line for table in tables for line in table.reading),
            columns=columns,
            **{attribute: join([getattr(table, attribute) for table in tables]) for attribute in known},
        )
