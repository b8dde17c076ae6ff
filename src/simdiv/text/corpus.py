"""Captions as one flat array of token ids, on which every lexical measure works."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, repeat
from typing import Self

import numpy as np

from simdiv.core.arrays import (
    Flags,
    Ints,
    lengths_of,
    number_distinct,
    offsets_of,
    owners,
    ranges,
    sizes,
    sort_with_order,
)

# Turns one chunk, a stretch of text without white space, into its tokens.
Tokenizer = Callable[[str], Sequence[str]]

_BLOCK = 512  # captions split at a time: their strings then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Corpus:
    """Caption i has the tokens `ids[offsets[i]:offsets[i + 1]]`, which index `vocabulary`."""

    ids: Ints
    offsets: Ints
    vocabulary: list[str]
    chunk_counts: Ints  # each caption's length when split at white space

    @classmethod
    def of(cls, texts: Sequence[str], tokenize: Tokenizer) -> Self:
        """Tokenise each distinct chunk once, then spell out the captions by array look-up."""
        chunks, blocks = _number_chunks(texts)
        tokens = list(map(tokenize, chunks))
        vocabulary, token_ids = number_distinct(chain.from_iterable(tokens))
        token_counts = lengths_of(tokens)
        first_tokens = offsets_of(token_counts)
        ids, lengths = [token_ids[:0]], [token_counts[:0]]
        for chunk_ids, chunk_counts in blocks:
            counts = token_counts.take(chunk_ids)
            ids.append(token_ids.take(ranges(first_tokens.take(chunk_ids), counts)))
            lengths.append(sizes(offsets_of(counts)[offsets_of(chunk_counts)]))
        all_chunk_counts = np.concatenate([token_counts[:0], *(chunk_counts for _, chunk_counts in blocks)])
        return cls(np.concatenate(ids), offsets_of(np.concatenate(lengths)), vocabulary, all_chunk_counts)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Ints:
        return sizes(self.offsets)

    @cached_property
    def caption_of_token(self) -> Ints:
        return owners(self.offsets)

    @cached_property
    def frequencies(self) -> Ints:
        """How often each word of the vocabulary occurs; `keeping` can leave some at 0."""
        return np.bincount(self.ids, minlength=len(self.vocabulary))

    @cached_property
    def by_word(self) -> tuple[Ints, Ints]:
        """The ids in sorted order, and the position of each: a word's occurrences stand together, earliest first."""
        ids, positions = sort_with_order(self.ids)
        return ids.astype(np.int32), positions.astype(np.int32)

    @cached_property
    def sentence_ids(self) -> Ints:
        """A number for each caption, in order of appearance; captions with the same tokens share one."""
        data = self.ids.tobytes()
        bounds = (self.offsets * self.ids.itemsize).data
        return number_distinct(map(data.__getitem__, map(slice, bounds[:-1], bounds[1:])))[1]

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return dict(zip(self.vocabulary, count(), strict=False))

    def numbers_of(self, words: Sequence[str]) -> Ints:
        """Each word's place in the vocabulary, or -1."""
        return np.fromiter(map(self._word_numbers.get, words, repeat(-1)), np.int64, len(words))

    def part(self, start: int, end: int) -> Self:
        """The captions from `start` up to `end`."""
        offsets = self.offsets[start : end + 1]
        ids = self.ids[offsets[0] : offsets[-1]]
        return type(self)(ids, offsets - offsets[0], self.vocabulary, self.chunk_counts[start:end])

    def renamed(self, forms: Sequence[str]) -> Self:
        """The corpus with word i of the vocabulary replaced by `forms[i]`, its lemma for instance."""
        vocabulary, new_ids = number_distinct(forms)
        return type(self)(new_ids.take(self.ids), self.offsets, vocabulary, self.chunk_counts)

    def keeping(self, wanted: Flags) -> Self:
        """The corpus with only those words of the vocabulary that are `wanted`."""
        kept = wanted.take(self.ids)
        return type(self)(self.ids[kept], offsets_of(kept)[self.offsets], self.vocabulary, self.chunk_counts)


def _number_chunks(texts: Sequence[str]) -> tuple[list[str], list[tuple[Ints, Ints]]]:
    """The distinct chunks; and for each block of captions, its chunks' numbers and how many each caption has."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    blocks = []
    for start in range(0, len(texts), _BLOCK):
        split = list(map(str.split, texts[start : start + _BLOCK]))
        counts = lengths_of(split)
        blocks.append(
            (np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.int32, counts.sum()), counts)
        )
    return list(numbers), blocks
