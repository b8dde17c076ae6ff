"""Aligns candidates with their items' references, and keeps the best reference of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, Ints, offsets_of, owners, ranges, run_offsets, run_starts, sizes
from simdiv.text.meteor.beam import align
from simdiv.text.meteor.cache import load_tables
from simdiv.text.meteor.formula import KINDS, TERM_COUNT, kinds_of, meteor, terms_of
from simdiv.text.meteor.matches import Matches, Pairs, find_groups
from simdiv.text.meteor.normaliser import spelt
from simdiv.text.meteor.options import Menu
from simdiv.text.meteor.sentences import Sentences
from simdiv.text.meteor.sorting import order_by
from simdiv.text.tokens import Tokens

_BLOCK_WORDS = 1 << 15  # of the pairs that are aligned together


@dataclass(frozen=True, eq=False)
class BestAlignments:
    """Each candidate against the first of its best references."""

    terms: Floats  # for `meteor`: a row for each term, a column for each candidate
    references: Ints  # each one's place among its item's references
    _pairs: Pairs  # the distinct ones
    _matches: Matches
    _best_pairs: Ints

    def alignments(self) -> list[dict[str, Any]]:
        """For each candidate: both sides in METEOR's words, and the matched spans `[start, end)` of each."""
        found = self._matches.take(order_by(self._matches.pairs, self._matches.reference_starts))
        offsets, kinds = found.pairs.searchsorted(np.arange(len(self._pairs) + 1)), list(KINDS)
        rows = np.column_stack(
            (
                kinds_of(found),
                found.candidate_starts,
                found.candidate_starts + found.candidate_lengths,
                found.reference_starts,
                found.reference_starts + found.reference_lengths,
            )
        )
        return [
            {
                "reference": reference,
                "prediction_words": spelt(self._pairs.candidates.words, self._pairs.left[pair]),
                "reference_words": spelt(self._pairs.references.words, self._pairs.right[pair]),
                "matches": [
                    {"kind": kinds[row[0]], "prediction_span": row[1:3], "reference_span": row[3:]}
                    for row in rows[offsets[pair] : offsets[pair + 1]].tolist()
                ],
            }
            for reference, pair in zip(self.references.tolist(), self._best_pairs.tolist(), strict=True)
        ]


class MeteorReferences:
    """References as PTB tokens, prepared once. Item i has those from `offsets[i]` to `offsets[i + 1]`, at least one."""

    def __init__(self, ptb_tokens: Tokens, offsets: Ints) -> None:
        self._sentences = Sentences.of(ptb_tokens, load_tables())
        self._offsets = offsets
        self._first_equal = _first_equal(self._sentences.words)

    def align(self, ptb_tokens: Tokens, items: Ints) -> BestAlignments:
        """Candidate i belongs to the item `items[i]`."""
        tables = load_tables()
        candidates, counts = Sentences.of(ptb_tokens, tables), sizes(self._offsets)[items]
        left = _first_equal(candidates.words).repeat(counts)
        right = self._first_equal[ranges(self._offsets[items], counts)]
        _, examples, distinct = np.unique(left << 32 | right, return_index=True, return_inverse=True)
        pairs = Pairs(candidates, self._sentences, left[examples], right[examples])

        terms, found = np.empty((TERM_COUNT, len(pairs))), [np.zeros((len(Matches._fields), 0), np.int32)]
        for block in _blocks(pairs):
            some = pairs[block]
            matches, chunks = align(some, Menu.of(some, *find_groups(some, tables.paraphrases)))
            terms[:, block] = terms_of(some, matches, chunks)
            found.append(np.array(matches._replace(pairs=block[matches.pairs]), np.int32))

        offsets = offsets_of(counts)
        best = np.lexsort((-meteor(terms)[distinct], owners(offsets)))[offsets[:-1]]
        return BestAlignments(
            terms[:, distinct[best]], best - offsets[:-1], pairs, Matches(*np.hstack(found)), distinct[best]
        )


def _first_equal(words: Tokens) -> Ints:
    """For each caption, the first one with the same words."""
    return np.unique(words.sentence_ids, return_index=True)[1][words.sentence_ids]


def _blocks(pairs: Pairs) -> Iterator[Ints]:
    """Pairs in groups of bounded size. Long candidates keep to themselves, as each path has room for the longest."""
    size_classes = np.frexp(pairs.candidate_lengths // 64)[1]
    order = order_by(size_classes)
    words = (pairs.candidate_lengths + pairs.reference_lengths + 1)[order].cumsum()
    for start, end in pairwise(run_offsets(run_starts(words // _BLOCK_WORDS, size_classes[order]))):
        yield order[start:end]
