"""What METEOR derives from each side alone: its words, their stems and synsets, and its listed phrases."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from simdiv.core.arrays import Flags, Ints, offsets_of, ranges, sort_with_order
from simdiv.text.meteor.hashes import Hashes, hash_words, java_hashes, shifts
from simdiv.text.meteor.normaliser import normalised
from simdiv.text.meteor.synonyms import synsets_of
from simdiv.text.meteor.tables import LONGEST_PHRASE, Table, Tables
from simdiv.text.tokens import Tokens


class Spans(NamedTuple):
    """Where units occur. Caption i has the spans from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Ints
    units: Ints
    starts: Ints  # within the caption
    lengths: Ints

    def of_captions(self, captions: Ints) -> tuple[Ints, Ints]:
        """For each span of these captions: the index in `captions`, and its own index."""
        counts = self.offsets[captions + 1] - self.offsets[captions]
        return np.arange(len(captions)).repeat(counts), ranges(self.offsets[captions], counts)


@dataclass(frozen=True, eq=False)
class Sentences:
    """A unit is what can be matched: a word of the vocabulary or, numbered after those, one of `phrases`."""

    words: Tokens
    # For each word of the vocabulary:
    identities: Hashes  # equal for words that the program takes for the same
    stems: Hashes
    is_function_word: Flags
    synsets: tuple[Ints, Ints]  # words, and a synset of each
    phrases: Ints  # sorted rows of the paraphrase table
    spans: Spans

    @classmethod
    def of(cls, ptb_tokens: Tokens, tables: Tables) -> Self:
        # Snowball 3 changed some English stems, and NLTK's differ too. This library has the program's.
        from py_rust_stemmers import SnowballStemmer

        words = normalised(ptb_tokens)
        vocabulary = words.vocabulary
        hashes = hash_words(vocabulary)
        # The stemmer refuses lone surrogates, which a web address can hold.
        stems = SnowballStemmer("english").stem_words([word.encode(errors="replace").decode() for word in vocabulary])
        return cls(
            words,
            java_hashes(vocabulary),
            java_hashes(stems),
            tables.function_words.find(hashes) >= 0,
            synsets_of(vocabulary, tables),
            *_phrases_and_spans(words, hashes, tables.paraphrases),
        )

    @property
    def word_count(self) -> int:
        return len(self.words.vocabulary)

    @property
    def unit_count(self) -> int:
        return self.word_count + len(self.phrases)

    def count_function_words(self, captions: Ints, starts: Ints, lengths: Ints) -> Ints:
        firsts = self.words.offsets[captions] + starts
        return self._function_words_before[firsts + lengths] - self._function_words_before[firsts]

    @cached_property
    def _function_words_before(self) -> Ints:
        return offsets_of(self.is_function_word[self.words.ids])


def _phrases_and_spans(words: Tokens, word_hashes: Hashes, paraphrases: Table) -> tuple[Ints, Spans]:
    word_shifts, caption_ends = shifts(words.vocabulary), words.offsets[1:][words.caption_of_token]
    starts = np.arange(len(words.ids))
    found_starts, found_lengths, found_rows = [starts], [np.ones_like(starts)], []  # the words come first
    hashes = np.zeros(len(starts), np.int64)
    for length in range(1, LONGEST_PHRASE + 1):
        fits = starts + length <= caption_ends[starts]
        starts = starts[fits]
        last_words = words.ids[starts + length - 1]
        hashes = hashes[fits] * word_shifts[last_words] + word_hashes[last_words]
        rows = paraphrases.find(hashes)
        found_rows.append(rows[rows >= 0])
        found_starts.append(starts[rows >= 0])
        found_lengths.append(np.full(len(found_rows[-1]), length))
    phrases, numbers = np.unique(np.concatenate(found_rows), return_inverse=True)
    units = np.concatenate((words.ids, numbers + len(words.vocabulary)), dtype=np.int32)
    starts, order = sort_with_order(np.concatenate(found_starts))
    within_caption = (starts - words.offsets[words.caption_of_token[starts]]).astype(np.int32)
    lengths = np.concatenate(found_lengths, dtype=np.int32)[order]
    return phrases, Spans(starts.searchsorted(words.offsets), units[order], within_caption, lengths)
