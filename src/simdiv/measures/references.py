"""References are prepared once: a later call with the same ones finds their tokens and n-grams ready."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from simdiv.core.cache import BoundedCache
from simdiv.core.errors import InputError
from simdiv.text.clip_index import ClipIndex
from simdiv.text.clips import Clips
from simdiv.text.ngrams import NgramCounts
from simdiv.text.ptb import chunk_tokens
from simdiv.text.tokens import Tokens
from simdiv.text.words import has_words

ClipRows = tuple[tuple[str, ...], ...]
Value = TypeVar("Value")

_CACHE_CHARACTERS = 4_000_000  # all of AudioCaps fits
_CACHE_ENTRIES = 32


class Memo:
    """Lets each measure keep what it derives from an object on that object."""

    @cached_property
    def _derived(self) -> dict[Callable[..., Any], Any]:
        return {}

    def once(self, derive: Callable[[Any], Value]) -> Value:
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]


class References(Memo):
    """One without words, such as an empty cell of a table, is no reference: it would only pull the means down."""

    def __init__(self, clips: ClipRows, name: str = "references") -> None:
        self.captions = Clips.of(clips)
        self.left_out = len(self.captions.texts) - sum(map(has_words, self.captions.texts))
        if self.left_out or () in clips:
            worded = [tuple(filter(has_words, clip)) for clip in clips]
            if () in worded:
                raise InputError(f"{name}[{worded.index(())}] has no caption with words in it.")
            self.captions = Clips.of(worded)

    @cached_property
    def ptb(self) -> Tokens:
        return Tokens.of(self.captions.texts, chunk_tokens)

    @cached_property
    def ptb_index(self) -> ClipIndex:
        return ClipIndex(NgramCounts.of(self.ptb), self.captions.clip_offsets)


_prepared: BoundedCache[References] = BoundedCache(
    _CACHE_CHARACTERS,
    lambda references: max(sum(map(len, references.captions.texts)), _CACHE_CHARACTERS // _CACHE_ENTRIES),
)


def prepared(clips: ClipRows) -> References:
    return _prepared.get_or_make(clips, lambda: References(clips))
