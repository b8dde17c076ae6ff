"""N-grams as numbers. They never cross from one caption to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Ints, find_sorted, run_offsets, run_starts, sizes, sort_with_order
from simdiv.text.tokens import Tokens

MAX_ORDER = 4
_WORD_BITS = 16


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order. An n-gram's number is the place of its key in `keys`."""

    keys: Ints  # sorted; a key is the number of the first n - 1 words, times the vocabulary's size, plus the last word
    numbers: Ints  # of every occurrence, sorted
    ends: Ints  # the position of each occurrence's last token; rising among occurrences of one n-gram


def levels(corpus: Tokens, max_order: int = MAX_ORDER) -> Iterator[Level]:
    """Number the n-grams of each order in turn, from those of the order before, with one sort each."""
    size = len(corpus.vocabulary)
    level = Level(np.arange(size), *corpus.by_word)
    yield level
    following = _following(corpus, corpus.ids, -1)
    for _ in range(1, max_order):
        level = _extended(level, following, size)
        yield level


def count_distinct(corpus: Tokens) -> list[int]:
    """How many different n-grams there are of each order."""
    if len(corpus.vocabulary) >= 1 << _WORD_BITS:
        return [int(np.count_nonzero(run_starts(level.numbers))) for level in levels(corpus)]
    # Four words fit in one number, with 0 past a caption's end. One sort then puts every order's n-grams together.
    words = corpus.ids.astype(np.uint16) + 1
    keys = words.astype(np.uint64)
    for _ in range(1, MAX_ORDER):
        words = _following(corpus, words, 0)
        keys <<= _WORD_BITS
        keys |= words
    keys.sort()
    counts = []
    for _ in range(MAX_ORDER):
        counts.append(int(np.count_nonzero(run_starts(keys) & (keys.astype(np.uint16) != 0))))
        keys >>= _WORD_BITS
    return counts[::-1]


def _following(corpus: Tokens, values: NDArray[Any], at_end: int) -> NDArray[Any]:
    """For each token, the value of the next one in its caption."""
    following = np.empty_like(values)
    following[:-1] = values[1:]
    following[corpus.offsets[1:][corpus.lengths > 0] - 1] = at_end
    return following


def _extended(level: Level, following: Ints, size: int) -> Level:
    words = following.take(level.ends)
    inside = words >= 0
    keys = level.numbers[inside] * np.int64(size)
    keys += words[inside]
    keys, order = sort_with_order(keys)
    starts = run_starts(keys)
    return Level(keys[starts], starts.cumsum(dtype=np.int32) - 1, level.ends[inside].take(order) + 1)


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """An inverted index: entry i says that `captions[i]` holds the n-gram `grams[i]`, `counts[i]` times.

    Entries are sorted by n-gram, then by caption. One numbering runs through all orders, shorter n-grams first.
    """

    corpus: Tokens
    keys: list[Ints]
    grams: Ints
    captions: Ints
    counts: Ints
    orders: Ints  # n - 1

    @classmethod
    def of(cls, corpus: Tokens, max_order: int = MAX_ORDER) -> Self:
        keys, entries, first_number = [], [], 0
        for level in levels(corpus, max_order):
            captions = corpus.caption_of_token.take(level.ends)
            runs = run_offsets(run_starts(level.numbers, captions))
            entries.append((level.numbers[runs[:-1]] + first_number, captions[runs[:-1]], sizes(runs)))
            keys.append(level.keys)
            first_number += len(level.keys)
        grams, captions, counts = map(np.concatenate, zip(*entries, strict=True))
        orders = np.arange(max_order).repeat([len(entry[0]) for entry in entries])
        return cls(corpus, keys, grams, captions, counts, orders)

    @property
    def gram_count(self) -> int:
        return sum(map(len, self.keys))

    @cached_property
    def distinct_words(self) -> Ints:
        """For each caption."""
        return np.bincount(self.captions[: self.orders.searchsorted(1)], minlength=len(self.corpus))

    def numbers_of(self, other: "NgramCounts") -> Ints:
        """For each n-gram of `other`, its number here, or -1."""
        vocabulary = other.corpus.vocabulary
        words, size = self.corpus.numbers_of(vocabulary), len(self.corpus.vocabulary)
        shorter: Ints = words
        found, first_number = [words], size
        for own_keys, other_keys in zip(self.keys[1:], other.keys[1:], strict=False):
            prefixes, lasts = np.divmod(other_keys, max(len(vocabulary), 1))
            lasts = words[lasts]
            # An unknown prefix, being -1, gives a negative key by itself.
            shorter = find_sorted(own_keys, np.where(lasts < 0, -1, shorter[prefixes] * size + lasts))
            found.append(np.where(shorter < 0, -1, shorter + first_number))
            first_number += len(own_keys)
        return np.concatenate(found)


def ngram_totals(lengths: Ints) -> Ints:
    """Order x caption: how many n-grams captions of these lengths have."""
    return np.maximum(lengths - np.arange(MAX_ORDER)[:, None], 0)
