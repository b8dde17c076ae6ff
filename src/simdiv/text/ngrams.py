"""N-grams as numbers. They never cross from one caption to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Ints, blocks_of, run_offsets, run_starts, sizes, sort_with_order
from simdiv.core.sorted_keys import SortedKeys
from simdiv.text.tokens import Tokens

MAX_ORDER = 4
_FEWEST_OF_A_PART, _MOST_PARTS = 1 << 19, 32  # tokens; each part takes a pass over all of them


class Level(NamedTuple):
    """The n-grams of one order. An n-gram's number is the place of its key in `keys`."""

    keys: Ints  # sorted; a key is the number of the first n - 1 words, times the vocabulary's size, plus the last word
    numbers: Ints  # of every occurrence, sorted
    ends: Ints  # the position of each occurrence's last token; rising among occurrences of one n-gram


def levels(corpus: Tokens, max_order: int = MAX_ORDER) -> Iterator[Level]:
    """Number the n-grams of each order in turn, from those of the order before, with one sort each."""
    size = len(corpus.vocabulary)
    level = Level(np.arange(size), *sort_with_order(corpus.ids))
    yield level
    goes_on = np.ones(len(corpus.ids) + 1, bool)  # whether a token is in the caption of the one before
    goes_on[corpus.offsets] = False
    for _ in range(1, max_order):
        inside = goes_on[1:].take(level.ends).nonzero()[0]
        ends = level.ends.take(inside) + 1
        keys, order = sort_with_order(level.numbers.take(inside) * size + corpus.ids.take(ends))
        runs = run_offsets(run_starts(keys))
        level = Level(keys.take(runs[:-1]), np.arange(len(runs) - 1).repeat(sizes(runs)), ends.take(order))
        yield level


def count_distinct(corpus: Tokens) -> list[int]:
    """How many different n-grams there are of each order. A large corpus is counted in parts, by the first word."""
    room = np.full(len(corpus.ids), MAX_ORDER, np.uint8)  # for each token, the longest n-gram that starts there
    for left in range(1, MAX_ORDER):
        room[corpus.offsets[1:][corpus.lengths >= left] - left] = left
    counts = np.zeros(MAX_ORDER, np.int64)
    for words in blocks_of(corpus.frequencies, max(_FEWEST_OF_A_PART, len(corpus.ids) // _MOST_PARTS)):
        counts += _count_from(corpus, ((corpus.ids >= words.start) & (corpus.ids < words.stop)).nonzero()[0], room)
    return counts.tolist()


def _count_from(corpus: Tokens, starts: Ints, room: NDArray[np.uint8]) -> list[int]:
    """As many words as fit go into one number, with 0 past a caption's end. One sort then serves all their orders."""
    bits, counts = len(corpus.vocabulary).bit_length(), list[int]()
    keys, room = np.zeros(len(starts), np.int64), room[starts]
    while True:
        done = len(counts)
        held = min(MAX_ORDER - done, (63 - int(keys.max(initial=0)).bit_length()) // bits)
        for place in range(done, done + held):
            keys <<= bits
            is_whole = not done and len(starts) == len(corpus.ids)
            words = np.roll(corpus.ids, -place) if is_whole else corpus.ids.take(starts + place, mode="clip")
            keys |= (words + 1) * (room > place)
        if is_last := done + held == MAX_ORDER:
            keys.sort()
        else:
            keys, order = sort_with_order(keys)
        distinct = keys.compress(firsts := run_starts(keys))
        for _ in range(held):
            counts.insert(done, int(np.count_nonzero(distinct & (1 << bits) - 1)))
            distinct >>= bits
            distinct = distinct.compress(run_starts(distinct))
        if is_last:
            return counts
        keys, starts, room = firsts.cumsum(), starts[order], room[order]


@dataclass(frozen=True, eq=False)
class NgramCounts:
    """An inverted index: entry i says that `captions[i]` holds the n-gram `grams[i]`, `counts[i]` times.

    Entries are sorted by n-gram, then by caption. One numbering runs through all orders, shorter n-grams first.
    """

    corpus: Tokens
    keys: list[SortedKeys]  # of each order, as in `Level`
    grams: Ints
    captions: Ints
    counts: Ints
    orders: Ints  # n - 1

    @classmethod
    def of(cls, corpus: Tokens, max_order: int = MAX_ORDER) -> Self:
        keys, firsts, occurrences = [], [0], []
        for level in levels(corpus, max_order):
            numbers = np.add(level.numbers, firsts[-1], dtype=np.int32)
            occurrences.append((numbers, corpus.caption_of_token.take(level.ends)))
            keys.append(SortedKeys(level.keys))
            firsts.append(firsts[-1] + len(level.keys))
        grams, captions = map(np.concatenate, zip(*occurrences, strict=True))
        runs = run_offsets(run_starts(grams, captions))
        grams = grams.take(runs[:-1])
        orders = np.arange(max_order).repeat(sizes(grams.searchsorted(firsts)))
        return cls(corpus, keys, grams, captions.take(runs[:-1]), sizes(runs), orders)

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
            prefixes, lasts = np.divmod(other_keys.keys, max(len(vocabulary), 1))
            lasts = words[lasts]
            # An unknown prefix, being -1, gives a negative key by itself.
            shorter = own_keys.find(np.where(lasts < 0, -1, shorter[prefixes] * size + lasts))
            found.append(np.where(shorter < 0, -1, shorter + first_number))
            first_number += len(own_keys)
        return np.concatenate(found)


def ngram_totals(lengths: Ints) -> Ints:
    """Order x caption: how many n-grams captions of these lengths have."""
    return np.maximum(lengths - np.arange(MAX_ORDER)[:, None], 0)
