"""METEOR's tables as arrays keyed by hashes, and how they are compiled from their sources."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from simdiv.core.arrays import Ints, find_sorted, lengths_of, offsets_of, ranges, run_offsets, run_starts, sizes
from simdiv.text.meteor.hashes import Hashes, hash_words
from simdiv.text.meteor.sources import Sources

LONGEST_PHRASE = 7  # words
_BLOCK = 1 << 18  # entries looked up at a time


class Table(NamedTuple):
    """The text whose hash is `keys[i]` has the row `values[offsets[i]:offsets[i + 1]]`."""

    keys: Hashes  # sorted
    offsets: Ints
    values: Ints

    @classmethod
    def of(cls, rows: Mapping[str, list[int]]) -> Self:
        keys, lists = hash_words(list(rows)), list(rows.values())
        order = keys.argsort()
        lists = [lists[row] for row in order.tolist()]
        offsets = offsets_of(lengths_of(lists)).astype(np.int32)
        return cls(keys[order], offsets, np.fromiter(chain.from_iterable(lists), np.int32))

    def find(self, hashes: Hashes) -> Ints:
        """Each text's row, or -1."""
        return _find(self.keys, hashes)

    def entries(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each value in these rows: the index in `rows`, and the index in `values`. Row -1 is empty."""
        starts = self.offsets[rows]
        counts = np.where(rows < 0, 0, self.offsets[rows + 1] - starts)
        return np.arange(len(rows)).repeat(counts), ranges(starts, counts)


class Tables(NamedTuple):
    function_words: Table  # with empty rows
    synsets: Table
    irregular_synsets: Table  # of the bases of an irregular form
    paraphrases: Table  # the values are rows of this table, in the source's order

    @classmethod
    def compile(cls, sources: Sources) -> Self:
        return cls(*_word_tables(sources), _paraphrase_table(sources))


def _word_tables(sources: Sources) -> tuple[Table, Table, Table]:
    synsets = sources.synsets()
    irregular = {
        form: [synset for base in bases for synset in synsets.get(base, ())]
        for form, bases in sources.irregular_forms().items()
    }
    return Table.of({word: [] for word in sources.function_words()}), Table.of(synsets), Table.of(irregular)


def _paraphrase_table(sources: Sources) -> Table:
    phrases, paraphrases = sources.paraphrase_hashes()
    runs = run_offsets(run_starts(phrases))  # the source is sorted by phrase
    phrases = phrases[runs[:-1]]
    keys = np.concatenate((phrases, paraphrases))
    keys.sort()
    keys = keys[run_starts(keys)]
    values = np.empty(len(paraphrases), np.int32)
    for start in range(0, len(values), _BLOCK):
        values[start : start + _BLOCK] = _find(keys, paraphrases[start : start + _BLOCK])
    del paraphrases
    rows, counts = _find(keys, phrases), np.zeros(len(keys), np.int32)
    counts[rows] = sizes(runs)
    order = rows.argsort()
    return Table(keys, offsets_of(counts).astype(np.int32), values[ranges(runs[order], sizes(runs)[order])])


def _find(keys: Hashes, hashes: Hashes) -> Ints:
    order = hashes.argsort()  # a search in order stays in the processor's cache
    places = np.empty(len(hashes), np.int64)
    places[order] = find_sorted(keys, hashes[order])
    return places
