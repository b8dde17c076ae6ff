"""References are prepared once: a later call with the same ones finds their tokens and n-grams ready."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from simdiv.core.cache import BoundedCache
from simdiv.core.errors import InputError
from simdiv.similarity.clip_index import ClipIndex
from simdiv.text.captions import Captions
from simdiv.text.corpus import Corpus
from simdiv.text.ngrams import NgramCounts
from simdiv.text.ptb import chunk_tokens
from simdiv.text.words import has_words

Clips = tuple[tuple[str, ...], ...]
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

    def __init__(self, clips: Clips, name: str = "references") -> None:
        self.captions = Captions.of(clips)
        self.left_out = len(self.captions.texts) - sum(map(has_words, self.captions.texts))
        if self.left_out or () in clips:
            worded = [tuple(filter(has_words, clip)) for clip in clips]
            if () in worded:
                raise InputError(f"{name}[{worded.index(())}] has no caption with words in it.")
            self.captions = Captions.of(worded)

    @cached_property
    def ptb(self) -> Corpus:
        return Corpus.of(self.captions.texts, chunk_tokens)

    @cached_property
    def ptb_index(self) -> ClipIndex:
        return ClipIndex(NgramCounts.of(self.ptb), self.captions.clip_offsets)


_prepared: BoundedCache[References] = BoundedCache(
    _CACHE_CHARACTERS,
    lambda references: max(sum(map(len, references.captions.texts)), _CACHE_CHARACTERS // _CACHE_ENTRIES),
)


def prepared(clips: Clips) -> References:
    return _prepared.get_or_make(clips, lambda: References(clips))
