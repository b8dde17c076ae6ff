"""MTLD's factors: the stretches of text in which the running TTR falls to a threshold.

`gaps` says how far back each token's word last stood. A token repeats a word of its stretch if that lies inside it.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simdiv.core.arrays import Flags, Ints

_WINDOW = 248  # tokens: a multiple of 8, whose counts fit in a byte
_SPACING = 1500  # tokens between two readers
_FEWEST_READERS = 4  # fewer are slower than Python
_EACH_BYTE = 0x0101010101010101


def count_factors(gaps: Ints, threshold: float) -> float:
    """A factor that starts at s ends at the first length k with TTR(s, k) ≤ threshold, and the next starts at s + k:

        TTR(s, k) = #{i < k: gaps[s + i] > i} / k

    The unfinished last stretch counts as (1 − TTR) / (1 − threshold). `gaps` is (tokens,).
    """
    known, gap_of = _known_lengths(gaps, threshold), gaps.data
    factors = start = 0
    while start < len(gaps):
        if not 0 < (tokens := known[start]) < _WINDOW:
            types = 0
            for tokens, gap in enumerate(gap_of[start:], start=1):
                types += gap >= tokens
                if types / tokens <= threshold:
                    break
            else:
                return factors + (1 - types / tokens) / (1 - threshold)
        factors, start = factors + 1, start + tokens
    return factors


def _known_lengths(gaps: Ints, threshold: float) -> memoryview:
    """For each token, the length of the factor that starts there: 0 if not worked out, and `_WINDOW` if too long.

    Each factor starts where the last one ended, which arrays cannot follow. But readers who begin at different places
    soon fall into step, since factors that overlap tend to end at the same repeat. So many readers set out at once, a
    factor at a time, and each stops where another has been. Together they pass nearly every true start.
    `repeats` is (readers, `_WINDOW`).
    """
    starts = np.arange(0, len(gaps), _SPACING)
    if len(starts) < _FEWEST_READERS:
        return memoryview(bytes(len(gaps)))
    needed, sizes = _repeats_needed(threshold), np.arange(1, _WINDOW + 1, dtype=np.uint8)
    clipped, lengths = np.full(len(gaps) + _WINDOW, 255, np.uint8), np.zeros(len(gaps) + _WINDOW, np.uint8)
    np.minimum(gaps, 255, out=clipped[: len(gaps)], casting="unsafe")
    windows, lengths[len(gaps) :] = sliding_window_view(clipped, _WINDOW), _WINDOW
    while len(starts) >= _FEWEST_READERS:
        repeats = _running_counts(windows[starts] < sizes)
        lengths[starts] = found = (repeats >= needed).argmax(axis=1) + 1
        starts += found
        starts = starts[lengths[starts] == 0]
    return lengths.data


@lru_cache(maxsize=8)
def _repeats_needed(threshold: float) -> NDArray[np.uint8]:
    """At k − 1, the fewest repeats r with (k − r) / k ≤ threshold. The last is 0, so that every reader moves on."""
    sizes = np.arange(1, _WINDOW + 1)
    needed = ((sizes[:-1, None] - sizes) / sizes[:-1, None] <= threshold).argmax(axis=1) + 1
    return np.append(needed, 0).astype(np.uint8)


def _running_counts(flags: Flags) -> NDArray[np.uint8]:
    """`flags.cumsum(axis=1)`, three times as fast: one product adds each of eight bytes to all that follow it."""
    eights = flags.view("<u8")
    eights *= _EACH_BYTE
    eights[:, 1:] += (eights[:, :-1] >> 56).cumsum(axis=1) * _EACH_BYTE
    return eights.view(np.uint8)
