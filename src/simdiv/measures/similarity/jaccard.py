"""Jaccard similarity of two captions' sets of words (the paper's equation 1); the mean over references."""

import numpy as np

from simdiv.core.arrays import Floats, Ints, ratio, segment_means
from simdiv.measures.batches import Agreement, Scoring
from simdiv.measures.references import References
from simdiv.stats.statistic import Statistic
from simdiv.text.clip_index import ClipIndex
from simdiv.text.ngrams import NgramCounts
from simdiv.text.tokens import Tokens
from simdiv.text.words import words


def jaccard(shared: Ints, left: Ints, right: Ints) -> Floats:
    return ratio(shared, left + right - shared, otherwise=0.0)


def agree(batch: Agreement) -> dict[str, Floats]:
    _, shared, distinct = batch.shared_ngrams
    return {"jaccard": jaccard(shared, distinct[batch.left], distinct[batch.right])}


def score(batch: Scoring) -> dict[str, Statistic]:
    index = batch.references.once(_word_index)
    counts = NgramCounts.of(Tokens.of(batch.texts, words), max_order=1)
    _, met = index.overlap(counts, np.arange(len(batch.texts))).by_reference()
    shared = np.bincount(index.counts.captions[met], minlength=len(batch.left))
    pairs = jaccard(shared, counts.distinct_words[batch.left], index.counts.distinct_words)
    return {"jaccard": Statistic.mean(segment_means(pairs, batch.pair_offsets))}


def _word_index(references: References) -> ClipIndex:
    return ClipIndex(NgramCounts.of(references.captions.words, max_order=1), references.captions.clip_offsets)
