"""The program's beam search for an alignment, run on many pairs in step, one word of their references at a time.

The search is a heuristic, and its quirks move scores. So it is followed exactly, down to the order of equal paths.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Flags, Ints, offsets_of, ranges, run_offsets, run_starts, sizes
from simdiv.text.meteor.matches import Matches, Pairs
from simdiv.text.meteor.options import NOWHERE, Menu, Options
from simdiv.text.meteor.sorting import order_by

BEAM = 40


class Paths(NamedTuple):
    """Partial alignments, sorted by pair, and the best first."""

    pairs: Ints
    gains: Ints
    chunks: Ints  # closed ones
    distances: Ints
    candidate_ends: Ints  # of the last match, while its chunk is open; else NOWHERE
    reference_ends: Ints
    used: NDArray[np.uint8]  # a row for each path, a bit for each word of the candidate


class Step(NamedTuple):
    """For each path after a word: the path that it came from, and the option that it took."""

    parents: Ints
    groups: Ints
    starts: Ints


def align(pairs: Pairs, menu: Menu) -> tuple[Matches, Ints]:
    """The matches of each pair's winning path, and its number of chunks."""
    zeros, reference_lengths = np.zeros(len(pairs), np.int64), pairs.reference_lengths
    used = np.zeros((len(pairs), pairs.candidate_lengths.max() // 8 + 2), np.uint8)
    paths = Paths(np.arange(len(pairs)), zeros, zeros, zeros, zeros + NOWHERE, zeros, used)
    steps, winners, chunks = [], [], zeros.copy()
    for word in range(reference_lengths.max() + 1):
        paths, step = _advance(paths, menu, word, len(pairs))
        finished = (run_starts(paths.pairs) & (reference_lengths[paths.pairs] == word)).nonzero()[0]
        chunks[paths.pairs[finished]] = paths.chunks[finished]
        steps.append(step)
        winners.append(finished)
    return menu.matches(*_trace_back(steps, winners)), chunks


def _trace_back(steps: list[Step], winners: list[Ints]) -> tuple[Ints, Ints]:
    """The options that the winners took. `winners[i]` are those of the pairs that end with `steps[i]`."""
    followed: Ints = np.zeros(0, np.int64)
    groups, starts = [], []
    for step, finished in zip(reversed(steps), reversed(winners), strict=True):
        followed = np.concatenate((followed, finished))
        groups.append(step.groups[followed])
        starts.append(step.starts[followed])
        followed = step.parents[followed]
    return np.concatenate(groups), np.concatenate(starts)


def _advance(paths: Paths, menu: Menu, word: int, pair_count: int) -> tuple[Paths, Step]:
    """Fork each path for each option whose words are free, and keep the best of each pair. Finished pairs drop out."""
    options = menu.at(word)
    counts, unlisted_offsets = np.bincount(options.pairs, minlength=pair_count), None
    if counts.max() > BEAM:
        options, unlisted_offsets = _shortlist(options, paths)
        counts = np.bincount(options.pairs, minlength=pair_count)

    # A path inside a longer match passes. It is given the last option, the skip, which then changes nothing.
    passes = paths.reference_ends > word
    fork_counts = np.where(passes, 1, counts[paths.pairs])
    parents = np.arange(len(passes)).repeat(fork_counts)
    taken = ranges(counts.cumsum()[paths.pairs] - fork_counts, fork_counts)
    bytes_, masks = options.bits()
    free = _are_free(paths.used, parents, bytes_[taken], masks[taken]).nonzero()[0]
    parents, taken = parents[free], taken[free]

    pairs, gains = paths.pairs[parents], paths.gains[parents] + options.gains[taken]
    open_ends = np.where(passes, NOWHERE, paths.candidate_ends)[parents]
    chunks = paths.chunks[parents] + ((open_ends != NOWHERE) & (open_ends != options.starts[taken]))
    # The program adds a fork's offset to its parent, after copying: later forks inherit it, and the fork does not.
    # A fixed match's offset would be added to all paths alike, so it is left out.
    distances = paths.distances[parents] + _sums_before(options.offsets[taken], parents)
    if unlisted_offsets is not None:
        distances += unlisted_offsets[taken] * ~passes[parents]

    order = order_by(pairs, -gains, chunks, distances)
    runs = run_offsets(run_starts(pairs))
    kept = order[ranges(runs[:-1], np.minimum(sizes(runs), BEAM))]
    parents, taken = parents[kept], taken[kept]
    used, passed, groups = paths.used.take(parents, axis=0), passes[parents], options.groups[taken]
    _windows(used)[np.arange(len(used)) * used.shape[1] + bytes_[taken]] |= masks[taken].astype(np.uint16)
    candidate_ends = np.where(passed, paths.candidate_ends[parents], (options.starts + options.lengths)[taken])
    reference_ends = np.where(passed, paths.reference_ends[parents], word + menu.groups.reference_lengths[groups])
    survivors = Paths(pairs[kept], gains[kept], chunks[kept], distances[kept], candidate_ends, reference_ends, used)
    return survivors, Step(parents, groups, options.starts[taken])


def _shortlist(options: Options, paths: Paths) -> tuple[Options, Ints]:
    """The options that could survive, and for each the summed offsets of the free ones left out before it.

    Take an option that is free on every path and continues no path's chunk. If BEAM earlier ones are free on every
    path and gain as much, it is behind them on each path, and matters only by the offset that later forks inherit.
    """
    firsts = run_starts(paths.pairs).nonzero()[0]
    rows, (bytes_, masks) = paths.pairs[firsts].searchsorted(options.pairs), options.bits()
    possible = _are_free(np.bitwise_and.reduceat(paths.used, firsts), rows, bytes_, masks)
    always_free = _are_free(np.bitwise_or.reduceat(paths.used, firsts), rows, bytes_, masks)
    continues = np.zeros((len(firsts), paths.used.shape[1] * 8), bool)
    continues[paths.pairs[firsts].searchsorted(paths.pairs), paths.candidate_ends] = True
    continues[:, NOWHERE] = True  # the skip always stays

    outranked = np.zeros(len(rows), bool)
    for gain in np.bincount(options.gains).nonzero()[0]:
        outranked |= (options.gains == gain) & (_sums_before(always_free & (options.gains >= gain), rows) >= BEAM)
    unlisted = outranked & always_free & ~continues[rows, options.starts]
    listed = (possible & ~unlisted).nonzero()[0]
    return options.take(listed), _sums_before(options.offsets * unlisted, rows)[listed]


def _are_free(used: NDArray[np.uint8], rows: Ints, bytes_: Ints, masks: Ints) -> Flags:
    return _windows(used)[rows * used.shape[1] + bytes_] & masks == 0


def _windows(used: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """A view of the 16 bits from each byte on. They cover any phrase that starts in that byte."""
    return np.ndarray(used.size - 1, "<u2", used, strides=(1,))


def _sums_before(values: Ints | Flags, owners: Ints) -> Ints:
    """For each value, which is not negative, the sum of the earlier ones in its run of `owners`."""
    before = offsets_of(values)[:-1]
    return before - np.maximum.accumulate(before * run_starts(owners))
