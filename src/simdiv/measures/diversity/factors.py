"""MTLD's factors: the stretches of text in which the running TTR falls to a threshold.

`gaps` says how far back each token's word last stood. A token repeats a word of its stretch if that lies inside it.
"""

import numpy as np

from simdiv.core.arrays import Ints

_SHORT = 254  # tokens, so that a length fits in a byte
_FEWEST_TOKENS = 8000
_LEFT_TO_PYTHON = 0.02  # the share of starts for which more steps would cost more than they save
_BLOCK = 1 << 17


def count_factors(gaps: Ints, threshold: float) -> float:
    """A factor that starts at s ends at the first length k with TTR(s, k) ≤ threshold, and the next starts at s + k:

        TTR(s, k) = #{i < k: gaps[s + i] > i} / k

    The unfinished last stretch counts as (1 − TTR) / (1 − threshold). `gaps` is (tokens,).
    """
    short_lengths, gap_of = _short_lengths(gaps, threshold), gaps.data
    factors = start = 0
    while start < len(gaps):
        if (tokens := short_lengths[start]) > _SHORT:
            types = 0
            for tokens, gap in enumerate(gap_of[start:], start=1):
                types += gap >= tokens
                if types / tokens <= threshold:
                    break
            else:
                return factors + (1 - types / tokens) / (1 - threshold)
        factors, start = factors + 1, start + tokens
    return factors


def _short_lengths(gaps: Ints, threshold: float) -> bytes:
    """The length of the factor that would start at each token, or `_SHORT + 1` if it is left open.

    Each factor starts where the last one ended, which arrays cannot follow. But trying every start at once, a byte
    each, is still faster than reading the text in Python: step `ahead` adds one token to every start's stretch. The
    result is (tokens,), `repeats` and `unfinished` are (starts in a block,), and `repeats_needed[k − 1]` is the fewest
    repeats r with (k − r) / k ≤ threshold.
    """
    if len(gaps) < _FEWEST_TOKENS:
        return bytes([_SHORT + 1]) * len(gaps)
    sizes = np.arange(1, _SHORT + 1)
    repeats_needed = ((sizes[:, None] - sizes) / sizes[:, None] <= threshold).argmax(axis=1) + 1
    padded = np.concatenate((np.minimum(gaps, 255), np.full(_SHORT, 255)), dtype=np.uint8, casting="unsafe")
    lengths = np.ones(len(gaps), np.uint8)
    for start in range(0, len(gaps), _BLOCK):
        own = lengths[start : start + _BLOCK]
        repeats, unfinished = np.zeros_like(own), np.ones(len(own), bool)
        for ahead, needed in enumerate(repeats_needed.tolist()):
            repeats += (padded[start + ahead :][: len(own)] <= ahead).view(np.uint8)
            unfinished &= repeats < needed
            own += unfinished.view(np.uint8)
            if ahead % 8 == 7 and np.count_nonzero(unfinished) < _LEFT_TO_PYTHON * len(own):
                break
        own[unfinished] = _SHORT + 1
    return lengths.tobytes()
