"""Self-BLEU (Zhu et al. 2018): each caption's BLEU-4 with all the others as its references, in linear time."""

import numpy as np

from simdiv.core.arrays import Floats, Ints, owners, ratio, run_starts, sizes, sort_with_order
from simdiv.measures.similarity.bleu import bleu
from simdiv.text.clip_index import ClipIndex
from simdiv.text.ngrams import MAX_ORDER, NgramCounts, ngram_totals

_NO_MATCH = 0.1  # stands in for a count of 0: NLTK's first smoothing method, which Zhu et al. use


def self_bleu(counts: NgramCounts, offsets: Ints) -> Floats:
    """For each caption, against the others of its list; `offsets` cuts them into lists. NaN for one that is alone."""
    lengths, lists = counts.corpus.lengths, owners(offsets)
    cells = counts.orders * len(lengths) + counts.captions
    matches = np.bincount(cells, _clipped(counts, offsets), MAX_ORDER * len(lengths)).reshape(MAX_ORDER, -1)
    precisions = np.maximum(matches, _NO_MATCH) / np.maximum(ngram_totals(lengths), 1)
    scores = bleu(precisions, ratio(lengths, _closest_lengths(lengths, lists), otherwise=1.0)) * (matches[0] > 0)
    return np.where(sizes(offsets)[lists] > 1, scores, np.nan)


def _clipped(counts: NgramCounts, offsets: Ints) -> Ints:
    """An n-gram counts as often as another caption holds it. Only the one that holds it most can lose by that."""
    cells = ClipIndex(counts, offsets)
    highest = cells.highest_counts.repeat(cells.cell_sizes)
    tops = (counts.counts == highest).nonzero()[0]
    tops = tops[run_starts(owners(cells.cell_offsets)[tops])]
    clipped = counts.counts.copy()
    clipped[tops] = 0
    if len(tops):
        clipped[tops] = np.maximum.reduceat(clipped, cells.cell_offsets[:-1])
    return clipped


def _closest_lengths(lengths: Ints, lists: Ints) -> Ints:
    """Among the others of each caption's list; the shorter one in a tie."""
    spacing = 3 * (int(lengths.max()) + 1)  # no length of another list is ever the closer one
    keys, order = sort_with_order(lists * np.int64(spacing) + lengths)
    gaps = np.diff(keys, prepend=-spacing, append=keys[-1] + spacing)
    closest = np.empty_like(lengths)
    closest[order] = lengths[order] + np.where(gaps[:-1] <= gaps[1:], -gaps[:-1], gaps[1:])
    return closest.clip(0)
