"""Bias as the share of a caption's sounds, or sound words, that its hints gave away.

Relations are sparse boolean matrices. A "kind" is a distinct sound, or a distinct word.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from simdiv.core.arrays import Flags, Floats, Ints, lengths_of, offsets_of, ratio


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
    """Occurrences of sounds or words, set against the hints."""

    def __init__(self, kind: Ints, caption: Ints, hints_of_kind: Sequence[Collection[int]], given: GivenHints) -> None:
        self._kind, self._caption, self._given = kind, caption, given
        self._echoes = relation(hints_of_kind, given.lists.shape[1])
        self._hinted_under = self._echoes @ given.lists.T  # kind x list
        self._hinted_under.sort_indices()
        self.counts = np.bincount(caption, minlength=len(given.list_of_caption))

    def hinted(self) -> Flags:
        if not len(self._kind):
            return np.zeros(0, bool)
        return self._hinted_under[self._kind, self._given.list_of_caption[self._caption]]

    def bias(self) -> Floats:
        """For each caption, hinted occurrences over all occurrences."""
        return self._share(self.hinted())

    def chance(self) -> Floats:
        """The bias to expect with the hints shuffled among the clips: the exact mean over all shuffles."""
        return self._share((self._hinted_under @ self._given.share_of_clips)[self._kind])

    def mentioned_hints(self) -> csr_array:
        """Caption x hint: the hints that a caption was given and mentions."""
        shape = len(self.counts), self._echoes.shape[0]
        occurs = csr_array((np.ones(len(self._kind), bool), self._kind, offsets_of(self.counts)), shape)
        return (occurs @ self._echoes).multiply(self._given.lists[self._given.list_of_caption])

    def _share(self, values: Flags | Floats) -> Floats:
        return ratio(np.bincount(self._caption, values, len(self.counts)), self.counts)


def unmentioned_share(mentioned: csr_array, given: GivenHints) -> Floats:
    """For each caption, the share of its hints that it does not mention."""
    return 1 - ratio(mentioned.sum(axis=1), given.lists.sum(axis=1)[given.list_of_caption])
