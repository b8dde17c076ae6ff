"""Which ids of two files belong together."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from simdiv.core.errors import InputError, some_of
from simdiv.readers import roles, values
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import composed, texts_of
from simdiv.readers.columns import pick, simplified

_ENDING = re.compile(rf"(?:{values.MEDIA_ENDING})+$|(?<=[0-9])\.0+$")


def _without_folder(clip: str) -> str:
    return clip.replace("\\", "/").rpartition("/")[2]


def _without_ending(clip: str) -> str:
    return _ENDING.sub("", clip)


_LOOSER: dict[str, Callable[[str], str]] = {
    "without folders": _without_folder,
    "without endings": _without_ending,
    "without folders and endings": lambda clip: _without_ending(_without_folder(clip)),
}


class Match(NamedTuple):
    partners: dict[str, str]  # for those ids that have one
    how: str  # empty if the ids are equal


def match(ours: Iterable[str], theirs: Iterable[str]) -> Match:
    """Ids as they are; or else loosened in the way that pairs the most, where that leaves them one to one."""
    own, other = dict.fromkeys(ours), dict.fromkeys(theirs)
    best = Match({clip: clip for clip in own if clip in other}, "")
    for how, loosen in _LOOSER.items():
        if len(best.partners) == min(len(own), len(other)):
            break
        left, right = _told_apart(own, loosen), _told_apart(other, loosen)
        partners = {clip: right[loose] for loose, clip in left.items() if loose in right}
        best = Match(partners, how) if len(partners) > len(best.partners) else best
    return best


def _told_apart(ids: Iterable[str], loosen: Callable[[str], str]) -> dict[str, str]:
    loose = list(map(loosen, ids))
    counts = Counter(loose)
    return {short: clip for short, clip in zip(loose, ids, strict=True) if counts[short] == 1}


@dataclass(frozen=True, eq=False)
class Key:
    """A column to join by."""

    name: str
    ids: list[str]
    is_guess: bool = False  # whether it is the column that was taken to name the clip

    @classmethod
    def of(cls, name: str, cells: list[Any], is_guess: bool = False) -> "Key":
        return cls(name, composed(texts_of(cells)), is_guess)

    @property
    def counts_rows(self) -> bool:
        """Such a column matches any other of its kind, so it proves little."""
        return values.is_counter(self.ids)

    @property
    def is_named(self) -> bool:
        """Whether its name says that it holds ids."""
        return self.is_guess or simplified(self.name).endswith("id") or simplified(self.name) in roles.CLIP


def best_keys(ours: Sequence[Key], theirs: Sequence[Key], source: str) -> tuple[Key, Key, Match] | None:
    """The two columns whose values agree best. None if no two do."""
    found = []
    for own in ours:
        for other in theirs:
            is_expected = own.is_guess and other.is_guess
            same_name = simplified(own.name) == simplified(other.name)
            are_numbers = values.main_kind(own.ids) is values.Kind.FIGURE
            if (
                are_numbers
                and not (own.is_named and other.is_named)
                and not (same_name and _may_stand_in(own, ours, theirs))
            ):
                continue
            matched, distinct = match(own.ids, other.ids), len(set(own.ids))
            share = len(matched.partners) / distinct
            if share > 0.5 or (share and (is_expected or same_name)):
                is_telling = not (own.counts_rows and other.counts_rows)
                merit = (
                    is_telling and (is_expected or not are_numbers),
                    share,
                    is_telling,
                    is_expected,
                    len(matched.partners) / len(set(other.ids)),
                    same_name,
                )
                found.append((merit, own, other, matched))
    if not found:
        return None
    top = max(merit for merit, *_ in found)
    best = [(own, other, matched) for merit, own, other, matched in found if merit == top]
    if len({_pairing(*keys) for keys in best}) > 1 if best[1:] else False:
        ways = some_of([f"{own.name} = {other.name}" for own, other, _ in best])
        raise InputError(
            f"{source} could be joined to the references in ways that disagree: {ways}. Choose with "
            "prediction_clip_column (--prediction-clip-column) and clip_column (--clip-column)."
        )
    return best[0]


def _may_stand_in(key: Key, ours: Sequence[Key], theirs: Sequence[Key]) -> bool:
    """Row numbers on both sides must not hide that the real ids differ."""
    return not key.counts_rows or all(other.counts_rows for other in (*ours, *theirs))


def _pairing(own: Key, other: Key, matched: Match) -> tuple[int, ...]:
    first_row = {clip: row for row, clip in reversed(list(enumerate(other.ids)))}
    return tuple(first_row.get(matched.partners.get(clip, ""), -1) for clip in own.ids)


def side_by_side(tables: Sequence[CaptionTable]) -> CaptionTable:
    """Several files of references as one, each adding its captions to the same clips."""
    first, *others = tables
    if not others:
        return first
    whole = CaptionTable.joined(first.name, tables, "input")
    keys: list[Any] = []
    if whole.clip_ids is not None:
        for table in tables:
            ids = composed(table.clip_ids or [])
            partners = match(ids, keys).partners
            if keys and not partners:
                raise InputError(
                    f"The references {first.name} and {table.name} share no id, so they describe other clips."
                )
            keys += [partners.get(clip, clip) for clip in ids]
    elif with_ids := [table.name for table in tables if table.clip_ids]:
        raise InputError(f"Of the references, only {some_of(with_ids)} can be joined by id. Give all ids, or none.")
    elif all(table.by_line and table.places[-1] == first.places[-1] for table in tables):
        lines = whole.places.numbers[whole.captions.clip_of_caption]  # an empty line is a reference that is lacking
        merged = whole.regrouped(lines.tolist())
        return merged.only(merged.places.numbers.argsort())
    else:
        for table in tables:
            if table.captions.clip_count != first.captions.clip_count or (
                table.by_line and first.by_line and not _evenly_spaced(table)
            ):
                raise InputError(
                    f"The references do not line up: {first.name} has {first.captions.clip_count} clips, the last at "
                    f"{first.places[-1]}, and {table.name} has {table.captions.clip_count}, the last at {table.places[-1]}."
                )
            keys += range(table.captions.clip_count)
    return whole.regrouped(pick(keys, whole.captions.clip_of_caption))


def _evenly_spaced(table: CaptionTable) -> bool:
    return len(np.unique(np.diff(table.places.numbers))) < 2


def keyed_by(references: CaptionTable, column: str) -> CaptionTable:
    """With the clips that a column names, once the predictions have shown that it does."""
    ids = texts_of(references.columns[column])
    table = references.regrouped(ids)
    firsts = pick(texts_of(table.columns[column]), table.captions.clip_offsets[:-1])
    line = f"{references.name}: grouped into {len(firsts):,} clips by {column!r}, which the predictions share"
    return replace(table, clip_ids=firsts, clip_column=column, reading=(*table.reading, line))
