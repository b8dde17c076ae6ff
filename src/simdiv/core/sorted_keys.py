"""Finding many whole numbers among others."""

import numpy as np

from simdiv.core.arrays import MIXER, Ints, find_sorted, offsets_of, ranges, sort_with_order

_SIGNED_MIXER = MIXER.view(np.int64)


class SortedKeys:
    def __init__(self, keys: Ints) -> None:
        self.keys = keys
        self._buckets: tuple[Ints, Ints] | None = None  # their offsets, and the places of their keys

    def __len__(self) -> int:
        return len(self.keys)

    def index(self) -> None:
        """For keys that small batches will search again and again: bisection waits for memory at each of its steps."""
        if self._buckets is None:
            buckets = self._bucket_of(self.keys)
            offsets = offsets_of(np.bincount(buckets, minlength=1 << len(self).bit_length()))
            self._buckets = offsets.astype(np.int32), sort_with_order(buckets)[1].astype(np.int32)

    def find(self, needles: Ints) -> Ints:
        """The place of each needle, or -1."""
        if self._buckets is None:
            return find_sorted(self.keys, needles)
        (offsets, places), buckets = self._buckets, self._bucket_of(needles)
        counts = offsets[1:].take(buckets) - (starts := offsets.take(buckets))
        candidates, seekers = places.take(ranges(starts, counts)), np.arange(len(needles)).repeat(counts)
        equal, found = (self.keys.take(candidates) == needles.take(seekers)).nonzero()[0], np.full(len(needles), -1)
        found[seekers.take(equal)] = candidates.take(equal)
        return found

    def _bucket_of(self, keys: Ints) -> Ints:
        bits = len(self).bit_length()
        return ((keys * _SIGNED_MIXER) >> (63 - bits)) & ((1 << bits) - 1)
