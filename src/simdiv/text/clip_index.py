"""The n-grams of captions, indexed by clip: the one structure behind Jaccard, BLEU and CIDEr-D."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simdiv.core.arrays import Ints, owners, ranges, run_offsets, run_starts, sizes
from simdiv.core.sorted_keys import SortedKeys
from simdiv.text.ngrams import NgramCounts


class ClipIndex:
    """A cell is one n-gram in one clip. Its entries, one for each caption that holds the n-gram, stand together."""

    def __init__(self, counts: NgramCounts, clip_offsets: Ints) -> None:
        self.counts = counts
        self.clip_count = len(clip_offsets) - 1
        keys = counts.grams * np.int64(self.clip_count) + owners(clip_offsets).take(counts.captions)
        self.cell_offsets = run_offsets(run_starts(keys))
        self.cell_keys = SortedKeys(keys[self.cell_offsets[:-1]])

    @cached_property
    def cell_sizes(self) -> Ints:
        return sizes(self.cell_offsets)

    @cached_property
    def highest_counts(self) -> Ints:
        """For each cell, the most times that any one caption holds the n-gram."""
        highest = np.ones(len(self.cell_keys), np.int64)
        repeated = (self.counts.counts > 1).nonzero()[0]
        np.maximum.at(highest, self.cell_offsets.searchsorted(repeated, "right") - 1, self.counts.counts[repeated])
        return highest

    @cached_property
    def document_frequencies(self) -> Ints:
        """For each n-gram, the number of clips that hold it."""
        return np.bincount(self.counts.grams[self.cell_offsets[:-1]], minlength=self.counts.gram_count)

    def prepare_for_batches(self) -> None:
        for keys in (self.cell_keys, *self.counts.keys[1:]):
            keys.index()

    def meetings_within_clips(self) -> Iterator[tuple[Ints, Ints]]:
        """Every two entries of one cell: first neighbours, then those two apart, and so on."""
        followed = np.ones(len(self.counts.grams), bool)
        followed[self.cell_offsets[1:] - 1] = False
        first, distance = followed.nonzero()[0], 1
        while len(first):
            second = first + distance
            yield first, second
            first, distance = first[followed[second]], distance + 1

    def overlap(self, predictions: NgramCounts, clips: Ints) -> "Overlap":
        """What each prediction shares with its clip, which is `clips[prediction]`."""
        numbers = self.counts.numbers_of(predictions)[predictions.grams]
        known = (numbers >= 0).nonzero()[0]
        cells = self.cell_keys.find(numbers[known] * self.clip_count + clips[predictions.captions[known]])
        shared = cells >= 0
        return Overlap(self, predictions, numbers, known[shared], cells[shared])


@dataclass(frozen=True, eq=False)
class Overlap:
    references: ClipIndex
    predictions: NgramCounts
    numbers: Ints  # for each entry of the predictions, its n-gram's number among the references, or -1
    entries: Ints  # those entries of the predictions whose n-gram is in their clip
    cells: Ints  # and the cell where it is

    def by_reference(self) -> tuple[Ints, Ints]:
        """Each meeting of a prediction's n-gram with one of its references, as the entries on both sides."""
        meetings = self.references.cell_sizes[self.cells]
        return self.entries.repeat(meetings), ranges(self.references.cell_offsets[self.cells], meetings)
