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
    number_segments,
    offsets_of,
    owners,
    ranges,
    sizes,
    sort_with_order,
)

# Turns one chunk, a stretch of text without white space, into its tokens.
Tokenizer = Callable[[str], Sequence[str]]

_BLOCK = 1 << 16  # captions read at a time


@dataclass(frozen=True, eq=False)
class Tokens:
    """Caption i has the tokens `ids[offsets[i]:offsets[i + 1]]`, which index `vocabulary`."""

    ids: Ints
    offsets: Ints
    vocabulary: list[str]
    chunk_counts: Ints  # each caption's length when split at white space

    @classmethod
    def of(cls, texts: Sequence[str], tokenize: Tokenizer) -> Self:
        """Tokenise each distinct chunk once, then spell out the captions by array look-up."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        blocks = [
            _read(texts[start : start + _BLOCK], tokenize, numbers) for start in range(0, len(texts) or 1, _BLOCK)
        ]
        ids, lengths, chunk_counts = map(np.concatenate, zip(*blocks, strict=True))
        return cls(ids, offsets_of(lengths), list(numbers), chunk_counts)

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
        return number_segments(self.ids, self.offsets)[1]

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

    def take(self, captions: Ints) -> Self:
        lengths = self.lengths[captions]
        ids = self.ids.take(ranges(self.offsets[captions], lengths))
        return type(self)(ids, offsets_of(lengths), self.vocabulary, self.chunk_counts[captions])

    def renamed(self, forms: Sequence[str]) -> Self:
        """The corpus with word i of the vocabulary replaced by `forms[i]`, its lemma for instance."""
        vocabulary, new_ids = number_distinct(forms)
        return type(self)(new_ids.take(self.ids), self.offsets, vocabulary, self.chunk_counts)

    def keeping(self, wanted: Flags) -> Self:
        """The corpus with only those words of the vocabulary that are `wanted`."""
        kept = wanted.take(self.ids)
        return type(self)(self.ids[kept], offsets_of(kept)[self.offsets], self.vocabulary, self.chunk_counts)


def _read(texts: Sequence[str], tokenize: Tokenizer, numbers: dict[str, int]) -> tuple[Ints, Ints, Ints]:
    """Token ids, and each text's number of tokens and of chunks."""
    distinct, pieces, offsets = _split_at_spaces(texts)
    # Nearly every piece is one chunk. The rest are empty, or hold other white space.
    odd = {place: piece.split() for place, piece in enumerate(distinct) if not (piece and piece.isprintable())}
    tokens = [
        [token for chunk in odd[place] for token in tokenize(chunk)] if place in odd else tokenize(piece)
        for place, piece in enumerate(distinct)
    ]
    token_ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tokens)), np.int32)
    token_counts, chunk_counts = lengths_of(tokens), np.ones(len(distinct), np.int32)
    chunk_counts[list(odd)] = lengths_of(odd.values())
    counts = token_counts.take(pieces)
    ids = token_ids.take(ranges(offsets_of(token_counts).take(pieces), counts))
    chunks = offsets_of(chunk_counts.take(pieces))[offsets] if odd else offsets
    return ids, sizes(offsets_of(counts)[offsets]), sizes(chunks)


def _split_at_spaces(texts: Sequence[str]) -> tuple[list[str], Ints, Ints]:
    """The distinct pieces, every piece's number, and each text's offset. Only distinct ones become Python strings."""
    encoded = list(map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")))
    data = np.frombuffer(b" ".join([b"", *encoded, b""]), np.uint8)
    spaces = (data == ord(" ")).nonzero()[0]  # a piece starts with its space
    examples, pieces = number_segments(data, spaces)
    distinct = data.take(ranges(spaces[examples], spaces[examples + 1] - spaces[examples])).tobytes()
    offsets = spaces.searchsorted(offsets_of(lengths_of(encoded) + 1))
    return distinct.decode("utf-8", "surrogatepass").split(" ")[1:], pieces, offsets
