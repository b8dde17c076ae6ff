"""Bias as the share of a caption's sounds, or sound words, that its hints gave away.

Relations are sparse boolean matrices. A "kind" is a distinct sound, or a distinct word.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from simdiv.core.arrays import Flags, Floats, Ints, lengths_of, offsets_of, ratio, segment_blocks, segment_means, sizes

_BLOCK = 1 << 18  # occurrences


def relation(rows: Sequence[Collection[int]], columns: int) -> csr_array:
    """The matrix with True at each of the columns that a row lists."""
    indices = np.fromiter(chain.from_iterable(rows), np.int64)
    return csr_array((np.ones(len(indices), bool), indices, offsets_of(lengths_of(rows))), (len(rows), columns))


@dataclass(frozen=True, eq=False)
class GivenHints:
    """The distinct lists of hints, the one that came with each caption, and the share of clips that has each."""

    lists: csr_array  # list x hint
    list_of_caption: Ints
    share_of_clips: Floats


class Echoes:
    """Occurrences of sounds or words, set against the hints. `offsets` cuts them into captions."""

    def __init__(self, kind: Ints, offsets: Ints, hints_of_kind: Sequence[Collection[int]], given: GivenHints) -> None:
        self._kind, self._offsets, self._given = kind, offsets, given
        self._echoes = relation(hints_of_kind, given.lists.shape[1])
        self._hinted_under = self._echoes @ given.lists.T  # kind x list
        self._hinted_under.sort_indices()

    def hinted(self) -> Flags:
        hinted = np.zeros(len(self._kind), bool)
        for captions, block, offsets in segment_blocks(self._offsets, _BLOCK):
            if offsets[-1]:
                lists = self._given.list_of_caption[captions].repeat(sizes(offsets))
                hinted[block] = self._hinted_under[self._kind[block], lists]
        return hinted

    def bias(self) -> Floats:
        """For each caption, hinted occurrences over all occurrences."""
        return segment_means(self.hinted(), self._offsets)

    def chance(self) -> Floats:
        """The bias to expect with the hints shuffled among the clips: the exact mean over all shuffles."""
        return segment_means(self._hinted_under @ self._given.share_of_clips, self._offsets, at=self._kind)

    def mentioned_hints(self) -> tuple[Ints, Ints]:
        """For each caption, how many of its hints it mentions. For each hint, how many that were given it do."""
        kinds, hints = self._echoes.shape
        by_caption, by_hint = np.zeros(len(self._offsets) - 1, np.int32), np.zeros(hints, np.int64)
        for captions, block, offsets in segment_blocks(self._offsets, _BLOCK):
            occurs = csr_array((np.ones(offsets[-1], bool), self._kind[block], offsets), (len(offsets) - 1, kinds))
            mentioned = (occurs @ self._echoes).multiply(self._given.lists[self._given.list_of_caption[captions]])
            by_caption[captions] = mentioned.sum(axis=1)
            by_hint += mentioned.sum(axis=0)
        return by_caption, by_hint


def unmentioned_share(mentioned: Ints, given: GivenHints) -> Floats:
    """For each caption, the share of its hints that it does not mention."""
    return 1 - ratio(mentioned, given.lists.sum(axis=1)[given.list_of_caption])
