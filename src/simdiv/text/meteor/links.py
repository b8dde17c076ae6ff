"""Which units of references match which units of candidates, wherever they stand."""

from typing import NamedTuple

import numpy as np

from simdiv.core.arrays import Flags, Ints, run_starts
from simdiv.text.meteor.sentences import Sentences
from simdiv.text.meteor.sorting import join
from simdiv.text.meteor.tables import Table

# The program looks for matches in this order. The paraphrase table is read in both directions, and repeats stay.
EXACT, STEM, SYNONYM, PARAPHRASE_OF_REFERENCE, PARAPHRASE_OF_CANDIDATE = range(5)


class Links(NamedTuple):
    """Sorted by reference unit."""

    reference_units: Ints
    candidate_units: Ints
    stages: Ints
    entries: Ints  # a paraphrase's place in its table


class Side(NamedTuple):
    """The units in use among some of the sentences. Each method gives units, and a value of each."""

    sentences: Sentences
    in_use: Flags

    def identities(self) -> tuple[Ints, Ints]:
        return self._in_use(np.arange(self.sentences.word_count), self.sentences.identities)

    def stems(self) -> tuple[Ints, Ints]:
        return self._in_use(np.arange(self.sentences.word_count), self.sentences.stems)

    def synsets(self) -> tuple[Ints, Ints]:
        return self._in_use(*self.sentences.synsets)

    def phrases(self) -> tuple[Ints, Ints]:
        return self._in_use(np.arange(self.sentences.word_count, self.sentences.unit_count), self.sentences.phrases)

    def _in_use(self, units: Ints, values: Ints) -> tuple[Ints, Ints]:
        return units[self.in_use[units]], values[self.in_use[units]]


def find_links(references: Side, candidates: Side, paraphrases: Table) -> Links:
    def differing(reference_words: Ints, candidate_words: Ints) -> tuple[Ints, Ints, Ints]:
        differ = references.sentences.identities[reference_words] != candidates.sentences.identities[candidate_words]
        return reference_words[differ], candidate_words[differ], np.zeros(differ.sum(), int)

    exact = _sharing(references.identities(), candidates.identities())
    candidate_units, reference_units, entries = _paraphrased(candidates, references, paraphrases)
    stages = [
        (*exact, np.zeros_like(exact[0])),
        differing(*_sharing(references.stems(), candidates.stems())),
        differing(*_sharing(references.synsets(), candidates.synsets())),
        _paraphrased(references, candidates, paraphrases),
        (reference_units, candidate_units, entries),
    ]
    reference_units, candidate_units, entries = map(np.concatenate, zip(*stages, strict=True))
    stage_numbers = np.arange(len(stages)).repeat([len(stage[0]) for stage in stages])
    order = reference_units.argsort()
    return Links(reference_units[order], candidate_units[order], stage_numbers[order], entries[order])


def _sharing(left: tuple[Ints, Ints], right: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """The distinct pairs of words that share a value. Each side has words, and a value of each."""
    in_left, in_right = join(left[1], right[1])
    pairs = np.sort(left[0][in_left] << 32 | right[0][in_right])
    pairs = pairs[run_starts(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _paraphrased(source: Side, target: Side, paraphrases: Table) -> tuple[Ints, Ints, Ints]:
    """The table's entries that lead from a phrase of `source` to one of `target`: both units, and the entry."""
    (source_units, source_rows), (target_units, target_rows) = source.phrases(), target.phrases()
    is_target = np.zeros(len(paraphrases.keys), bool)
    is_target[target_rows] = True
    owners, entries = paraphrases.entries(source_rows)
    found = is_target.take(paraphrases.values.take(entries)).nonzero()[0]
    owners, entries = owners[found], entries[found]
    return source_units[owners], target_units[target_rows.searchsorted(paraphrases.values[entries])], entries
