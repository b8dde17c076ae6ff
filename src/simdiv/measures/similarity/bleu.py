"""BLEU (Papineni et al. 2002): NLTK's unsmoothed sentence BLEU for agreement, COCO's corpus BLEU for scoring."""

from functools import partial

import numpy as np

from simdiv.core.arrays import Floats, Ints, ratio
from simdiv.measures.batches import Agreement, Scoring
from simdiv.stats.statistic import Statistic
from simdiv.text.ngrams import MAX_ORDER

# pycocoevalcap adds these to numerators and denominators. They show in the score of a caption with no match.
_TINY, _SMALL = 1e-15, 1e-9


def bleu(precisions: Floats, length_ratio: Floats) -> Floats:
    """The paper's equation 2: the geometric mean of the n-gram precisions, times the brevity penalty."""
    penalty = np.exp(1 - ratio(np.ones_like(length_ratio), np.minimum(length_ratio, 1), otherwise=np.inf))
    return precisions.prod(axis=0) ** (1 / len(precisions)) * penalty


def agree(batch: Agreement) -> dict[str, Floats]:
    """Each caption of a pair is the reference in turn, so that their order does not matter."""
    clipped = batch.shared_ngrams.clipped
    matched = clipped[-1].nonzero()[0]  # without a shared 4-gram the score is 0
    lengths = batch.captions.words.lengths
    left, right = lengths[batch.left[matched]], lengths[batch.right[matched]]
    scores = np.zeros(len(batch.left))
    for own, other in ((left, right), (right, left)):
        scores[matched] += bleu(clipped[:, matched] / _ngram_totals(own), own / other) / 2
    return {"bleu_4": scores}


def score(batch: Scoring) -> dict[str, Statistic]:
    overlap, counts, items = batch.ptb_overlap, batch.ptb_counts, len(batch.texts)
    entries = overlap.entries
    clipped = np.minimum(counts.counts[entries], overlap.references.highest_counts[overlap.cells])
    matches = np.bincount(counts.orders[entries] * items + counts.captions[entries], clipped, MAX_ORDER * items)
    lengths = batch.ptb.lengths
    terms = np.vstack((matches.reshape(MAX_ORDER, items), _ngram_totals(lengths), _closest_lengths(batch)), dtype=float)
    return {f"bleu_{order}": Statistic(terms, partial(_coco_bleu, order)) for order in range(1, MAX_ORDER + 1)}


def _coco_bleu(order: int, sums: Floats) -> Floats:
    matches, totals, reference_length = sums[:MAX_ORDER], sums[MAX_ORDER:-1], sums[-1]
    return bleu(
        (matches[:order] + _TINY) / (totals[:order] + _SMALL), (totals[0] + _TINY) / (reference_length + _SMALL)
    )


def _ngram_totals(lengths: Ints) -> Ints:
    return np.maximum(lengths - np.arange(MAX_ORDER)[:, None], 0)


def _closest_lengths(batch: Scoring) -> Ints:
    """For each prediction, the length of the reference nearest in length; the shorter one in a tie."""
    lengths = batch.references.ptb.lengths
    base = int(lengths.max()) + 1
    distance_then_length = np.abs(lengths - batch.ptb.lengths[batch.left]) * base + lengths
    return np.minimum.reduceat(distance_then_length, batch.pair_offsets[:-1]) % base
