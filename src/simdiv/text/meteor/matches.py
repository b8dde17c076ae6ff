"""The possible matches in pairs of a candidate and a reference.

A caption that repeats itself has quadratically many. So they are kept in groups: one span of the reference, with every
place where one unit stands in the candidate.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from simdiv.core.arrays import Flags, Ints, offsets_of, ranges, run_offsets, run_starts, sizes
from simdiv.text.meteor.links import EXACT, Side, find_links
from simdiv.text.meteor.sentences import Sentences
from simdiv.text.meteor.sorting import order_by
from simdiv.text.meteor.tables import Table


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pair i is candidate `left[i]` and reference `right[i]`."""

    candidates: Sentences
    references: Sentences
    left: Ints
    right: Ints

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, which: Ints) -> Self:
        return type(self)(self.candidates, self.references, self.left[which], self.right[which])

    @property
    def candidate_lengths(self) -> Ints:
        return self.candidates.words.lengths[self.left]

    @property
    def reference_lengths(self) -> Ints:
        return self.references.words.lengths[self.right]

    def identical(self) -> Flags:
        same_length = self.candidate_lengths == self.reference_lengths
        lengths = self.candidate_lengths * same_length
        own, other = (
            side.identities[side.words.ids[ranges(side.words.offsets[captions], lengths)]]
            for side, captions in ((self.candidates, self.left), (self.references, self.right))
        )
        return same_length & (sizes(offsets_of(own != other)[offsets_of(lengths)]) == 0)


class Matches(NamedTuple):
    pairs: Ints
    stages: Ints
    reference_starts: Ints
    reference_lengths: Ints
    candidate_starts: Ints
    candidate_lengths: Ints

    def take(self, which: Ints) -> Self:
        return type(self)(*(column[which] for column in self))


class Groups(NamedTuple):
    """Group i's matches start in the candidate at `places[firsts[i]:firsts[i] + counts[i]]`, which rise."""

    pairs: Ints
    stages: Ints
    entries: Ints  # a paraphrase's place in its table
    reference_starts: Ints
    reference_lengths: Ints
    candidate_lengths: Ints
    firsts: Ints
    counts: Ints

    def take(self, which: Ints) -> Self:
        return type(self)(*(column[which] for column in self))


def find_groups(pairs: Pairs, paraphrases: Table) -> tuple[Groups, Ints]:
    """The groups, and the places that they refer to."""
    own, other = pairs.candidates.spans, pairs.references.spans
    candidates, candidate_of_pair = np.unique(pairs.left, return_inverse=True)

    # An index of the candidates: `run_of[candidate, column]` is the run of spans that hold a unit there, or 0.
    owners, spans = own.of_captions(candidates)
    order = order_by(owners, own.units[spans])
    owners, spans = owners[order], spans[order]
    runs = run_offsets(run_starts(owners, own.units[spans]))
    candidate_side = _side(pairs.candidates, own.units[spans])
    column_of_unit = offsets_of(candidate_side.in_use)
    run_of = np.zeros((len(candidates), column_of_unit[-1]), np.int32)
    run_of[owners[runs[:-1]], column_of_unit[own.units[spans[runs[:-1]]]]] = np.arange(1, len(runs))

    # Try each link of each span of a reference against the index of its pair's candidate.
    pair_of_span, reference_spans = other.of_captions(pairs.right)
    units = other.units[reference_spans]
    links = find_links(_side(pairs.references, units), candidate_side, paraphrases)
    link_offsets = offsets_of(np.bincount(links.reference_units, minlength=pairs.references.unit_count))
    link_counts = sizes(link_offsets)[units]
    tried = ranges(link_offsets[units], link_counts)
    cells = (candidate_of_pair[pair_of_span] * run_of.shape[1]).repeat(link_counts)
    cells += column_of_unit[links.candidate_units].take(tried)
    found_runs = run_of.take(cells)
    hits = (found_runs > 0).nonzero()[0]
    hit_links, hit_runs = tried[hits], found_runs[hits] - 1
    hit_spans = offsets_of(link_counts).searchsorted(hits, "right") - 1

    groups = Groups(
        pair_of_span[hit_spans],
        links.stages[hit_links],
        links.entries[hit_links],
        other.starts[reference_spans[hit_spans]],
        other.lengths[reference_spans[hit_spans]],
        own.lengths[spans[runs[hit_runs]]],
        runs[hit_runs],
        sizes(runs)[hit_runs],
    )
    # Identical sentences get exact matches only.
    return groups.take(((groups.stages == EXACT) | ~pairs.identical()[groups.pairs]).nonzero()[0]), own.starts[spans]


def find_fixed(pairs: Pairs, groups: Groups, places: Ints) -> Flags:
    """True for a group that is one match whose words, on both sides, are in no other."""
    reference_starts = offsets_of(pairs.reference_lengths)[groups.pairs] + groups.reference_starts
    # Groups of one pair that have the same places in its candidate are spelt out once.
    order = order_by(groups.pairs, groups.firsts)
    runs = run_offsets(run_starts(groups.pairs[order], groups.firsts[order]))
    shared = groups.take(order[runs[:-1]])
    candidate_starts = offsets_of(pairs.candidate_lengths)[shared.pairs].repeat(shared.counts)
    candidate_starts += places[ranges(shared.firsts, shared.counts)]
    alone = _alone(candidate_starts, shared.candidate_lengths.repeat(shared.counts))
    alone_in_candidate = np.zeros(len(order), bool)
    alone_in_candidate[order[runs[:-1]]] = alone[offsets_of(shared.counts)[:-1]] & (sizes(runs) == 1)
    return (groups.counts == 1) & alone_in_candidate & _alone(reference_starts, groups.reference_lengths)


def _alone(starts: Ints, lengths: Ints) -> Flags:
    """True for a span that overlaps no other."""
    ends = starts + lengths
    closing = np.bincount(ends)
    cover_before = offsets_of((np.bincount(starts, minlength=len(closing)) - closing).cumsum())
    return cover_before[ends] - cover_before[starts] == lengths


def _side(sentences: Sentences, units: Ints) -> Side:
    in_use = np.zeros(sentences.unit_count, bool)
    in_use[units] = True
    return Side(sentences, in_use)
