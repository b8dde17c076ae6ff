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
        chunks, chunk_ids, chunk_counts = _number_chunks(texts)
        tokens = list(map(tokenize, chunks))
        vocabulary, token_ids = number_distinct(chain.from_iterable(tokens))
        token_offsets = offsets_of(lengths_of(tokens))
        token_counts = sizes(token_offsets)
        if (token_counts == 1).all():
            return cls(token_ids[chunk_ids], offsets_of(chunk_counts), vocabulary, chunk_counts)
        counts = token_counts[chunk_ids]
        ids = token_ids[ranges(token_offsets[chunk_ids], counts)]
        return cls(ids, offsets_of(counts)[offsets_of(chunk_counts)], vocabulary, chunk_counts)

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
        return sort_with_order(self.ids)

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

    def renamed(self, forms: Sequence[str]) -> Self:
        """The corpus with word i of the vocabulary replaced by `forms[i]`, its lemma for instance."""
        vocabulary, new_ids = number_distinct(forms)
        return type(self)(new_ids[self.ids], self.offsets, vocabulary, self.chunk_counts)

    def keeping(self, wanted: Flags) -> Self:
        """The corpus with only those words of the vocabulary that are `wanted`."""
        kept = wanted[self.ids]
        return type(self)(self.ids[kept], offsets_of(kept)[self.offsets], self.vocabulary, self.chunk_counts)


def _number_chunks(texts: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids, counts = [np.empty(0, np.int32)], [lengths_of(())]
    for start in range(0, len(texts), _BLOCK):
        split = list(map(str.split, texts[start : start + _BLOCK]))
        counts.append(lengths_of(split))
        ids.append(np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.int32, counts[-1].sum()))
    return list(numbers), np.concatenate(ids), np.concatenate(counts)
