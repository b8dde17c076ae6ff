"""The WordNet synsets of words: their own, and those of their base forms."""

from collections.abc import Sequence

import numpy as np

from simdiv.core.arrays import Ints, run_starts
from simdiv.text.meteor.hashes import hash_words
from simdiv.text.meteor.tables import Tables

# A regular word's base comes from the first of these replacements that gives a listed word.
_ENDINGS = (
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("men", "man")),
    *(("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    *(("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
)
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)


def synsets_of(words: Sequence[str], tables: Tables) -> tuple[Ints, Ints]:
    """Word `owners[i]` is in `synsets[i]`. Repeats occur."""
    hashes = hash_words(words)
    irregular = tables.irregular_synsets.find(hashes)
    owners, synsets = [], []
    for table, rows in (
        (tables.synsets, tables.synsets.find(hashes)),
        (tables.synsets, np.where(irregular < 0, _regular_bases(words, tables), -1)),
        (tables.irregular_synsets, irregular),
    ):
        owner, entries = table.entries(rows)
        owners.append(owner)
        synsets.append(table.values[entries])
    return np.concatenate(owners), np.concatenate(synsets)


def _regular_bases(words: Sequence[str], tables: Tables) -> Ints:
    """For each word, the row of its base among the synsets, or -1."""
    guesses = [
        (number, word.removesuffix(ending) + replacement)
        for number, word in enumerate(words)
        if word.endswith(_ANY_ENDING) and len(word) > 2 and not word.endswith("ss")
        for ending, replacement in _ENDINGS
        if word.endswith(ending)
    ]
    rows = tables.synsets.find(hash_words([base for _, base in guesses]))
    owners, rows = np.array([number for number, _ in guesses], int)[rows >= 0], rows[rows >= 0]
    first, bases = run_starts(owners), np.full(len(words), -1)
    bases[owners[first]] = rows[first]
    return bases
