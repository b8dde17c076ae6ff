"""METEOR's score, from terms that add up over items. The parameters are the program's for ranking English."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Floats, Ints
from simdiv.text.meteor.links import PARAPHRASE_OF_REFERENCE
from simdiv.text.meteor.matches import Matches, Pairs
from simdiv.text.meteor.sentences import Sentences

KINDS = {"exact": 1.0, "stem": 0.6, "synonym": 0.8, "paraphrase": 0.6}  # and their weights
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
TERM_COUNT = 6


def meteor(terms: Floats) -> Floats:
    """`(1 - γ (chunks / matched words) ** β) / ((1 - α) / precision + α / recall)`, or 0 without a match."""
    candidate_matched, candidate_weight, reference_matched, reference_weight, matched_words, chunks = terms
    with np.errstate(divide="ignore", invalid="ignore"):
        precision, recall = candidate_matched / candidate_weight, reference_matched / reference_weight
        f_mean = 1 / ((1 - _ALPHA) / precision + _ALPHA / recall)
        return np.where(matched_words > 0, f_mean * (1 - _GAMMA * (chunks / matched_words) ** _BETA), 0.0)


def kinds_of(matches: Matches) -> Ints:
    """Each match's place in KINDS."""
    return np.minimum(matches.stages, PARAPHRASE_OF_REFERENCE)


def terms_of(pairs: Pairs, matches: Matches, chunks: Ints) -> Floats:
    """What `meteor` takes: a row for each term, a column for each pair."""
    *candidate, candidate_words = _side_terms(
        pairs.candidates, pairs.left, matches, matches.candidate_starts, matches.candidate_lengths
    )
    *reference, reference_words = _side_terms(
        pairs.references, pairs.right, matches, matches.reference_starts, matches.reference_lengths
    )
    complete = (candidate_words == pairs.candidate_lengths) & (reference_words == pairs.reference_lengths)
    chunks = np.where(complete & (chunks == 1), 0, chunks)
    return np.array((*candidate, *reference, (candidate_words + reference_words) / 2, chunks))


def _side_terms(
    side: Sentences, captions: Ints, matches: Matches, starts: Ints, lengths: Ints
) -> tuple[Floats, Floats, NDArray[Any]]:
    """For one side of each pair: its matched weight, its whole weight, and its number of matched words."""
    function_words = side.count_function_words(captions[matches.pairs], starts, lengths)
    cells = kinds_of(matches) * len(captions) + matches.pairs
    matched = np.zeros(len(captions))
    # Summed in the program's order, since rounding decides between references whose scores are equal on paper.
    for words, word_weight in ((lengths - function_words, _DELTA), (function_words, 1 - _DELTA)):
        by_kind = np.bincount(cells, words, len(KINDS) * len(captions)).reshape(len(KINDS), -1)
        for count, kind_weight in zip(by_kind, KINDS.values(), strict=True):
            matched += count * kind_weight * word_weight
    all_words = side.words.lengths[captions]
    all_function_words = side.count_function_words(captions, np.zeros_like(captions), all_words)
    weight = _DELTA * (all_words - all_function_words) + (1 - _DELTA) * all_function_words
    return matched, weight, np.bincount(matches.pairs, lengths, len(captions))
