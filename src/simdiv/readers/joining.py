"""Which ids of two files belong together."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from simdiv.core.errors import InputError, some_of
from simdiv.readers import roles, values
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.cells import composed, counted, texts_of
from simdiv.readers.columns import simplified

NAME_THE_IDS = (
    "Give the columns with prediction_clip_column (--prediction-clip-column) and clip_column (--clip-column)."
)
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
    ids: Sequence[str]
    is_guess: bool = False  # whether it is the column that was taken to name the clip

    @classmethod
    def of(cls, name: str, cells: Sequence[Any], is_guess: bool = False) -> "Key":
        return cls(name, composed(texts_of(cells)), is_guess)

    @cached_property
    def counts_rows(self) -> bool:
        """Such a column matches any other of its kind, so it proves little."""
        return values.is_counter(self.ids)

    @cached_property
    def is_numeric(self) -> bool:
        return values.main_kind(self.ids) is values.Kind.FIGURE

    @property
    def is_named(self) -> bool:
        """Whether its name says that it holds ids."""
        return self.is_guess or simplified(self.name).endswith("id") or simplified(self.name) in roles.CLIP

    def tells_apart(self, count: int) -> bool:
        """Whether it plainly holds ids for that many clips."""
        is_prose = values.main_kind(self.ids) is values.Kind.SENTENCE
        return not self.counts_rows and not is_prose and len(set(self.ids)) >= max(count, 2)


def best_keys(ours: Sequence[Key], theirs: Sequence[Key], source: str) -> tuple[Key, Key, Match] | None:
    """The two columns whose values agree best. None if no two do."""
    pairs = [(own, other) for own in ours for other in theirs if _are_comparable(own, other, [*ours, *theirs])]
    matches = [(own, other, match(own.ids, other.ids)) for own, other in pairs]
    merits = [_merit(*found) for found in matches]
    if not any(merits):
        return None
    best = [found for found, merit in zip(matches, merits, strict=True) if merit == max(merits)]
    rivals = best[1:] if best[1:] and len({_pairing(*found) for found in best}) > 1 else []
    if best[0][0].counts_rows and best[0][1].counts_rows and not best[0][0].name.lower().endswith("_id"):
        # Row numbers always agree, and must not hide that real ids differ.
        rivals += [
            (own, other, found)
            for own, other, found in matches
            if own.name == other.name and not own.is_numeric and not found.partners
        ]
    if rivals:
        ways = some_of([f"{own.name} = {other.name}" for own, other, _ in best[:1] + rivals])
        raise InputError(f"{source} could be joined in ways that disagree: {ways}. {NAME_THE_IDS}")
    return best[0]


def _are_comparable(own: Key, other: Key, keys: list[Key]) -> bool:
    """Numbers agree by chance, so their names must speak for them too."""
    if not own.is_numeric or (own.is_named and other.is_named):
        return True
    return simplified(own.name) == simplified(other.name) and (
        not own.counts_rows or all(key.counts_rows for key in keys)
    )


def _merit(own: Key, other: Key, matched: Match) -> tuple[float, ...]:
    """Greater for a likelier join; empty if the two columns have too little in common."""
    is_expected, same_name = own.is_guess and other.is_guess, simplified(own.name) == simplified(other.name)
    share = len(matched.partners) / len(set(own.ids))
    if share <= (0 if is_expected or same_name else 0.5):
        return ()
    is_telling = not (own.counts_rows and other.counts_rows)
    is_sure = is_telling and (is_expected or not own.is_numeric)
    return is_sure, share, is_telling, is_expected, len(matched.partners) / len(set(other.ids)), same_name


def _pairing(own: Key, other: Key, matched: Match) -> tuple[int, ...]:
    first_row = {clip: row for row, clip in reversed(list(enumerate(other.ids)))}
    return tuple(first_row.get(matched.partners.get(clip, ""), -1) for clip in own.ids)


def other_keys(table: CaptionTable, *, for_each_caption: bool = False) -> list[Key]:
    """Columns that could name the clips besides the one that was taken to; for each clip, they must tell all apart."""
    keys = []
    for name, cells in table.columns.items():
        if name != table.clip_column and values.could_be_ids(cells):
            key = Key.of(name, cells if for_each_caption else table.by_clip(name) or [])
            if for_each_caption or len(set(key.ids)) == table.captions.clip_count:
                keys.append(key)
    return keys


def keyed_by(table: CaptionTable, column: str) -> CaptionTable:
    """With the clips that a column names, once another file has shown that it does."""
    ids = texts_of(table.columns[column])
    grouped = table.regrouped(ids)
    line = f"{table.name}: {counted(grouped.captions.clip_count, 'clip')} by {column!r}, which another file shares"
    return replace(grouped, clip_ids=list(dict.fromkeys(ids)), clip_column=column, reading=(*table.reading, line))
