"""A weight for each word of a space."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.errors import InputError
from simdiv.core.inputs import as_numbers, as_texts
from simdiv.core.signatures import fingerprint
from simdiv.measures.sts.vectors.space import Space, tokens
from simdiv.text.words import folded

_ARTICLE_LENGTH = 300  # words; about that of a Wikipedia article, the paper's document
_ZIPF_CONSTANT = 0.1  # a word's share of running text, times its rank


def word_weights(idf: Any, space: Space) -> tuple[Floats, str]:
    """From False (uniform), True (an estimate), a table of weights or a list of documents; and a name for them."""
    if isinstance(idf, bool):
        return (estimated_idf(len(space.words)), "zipf") if idf else (np.ones(len(space.words)), "no")
    if isinstance(idf, Mapping):
        table = dict(zip(map(folded, as_texts("idf", list(idf))), as_numbers("idf", list(idf.values())), strict=True))
        if not all(0 <= weight < np.inf for weight in table.values()):
            raise InputError("Every weight in idf must be a finite number of at least 0.")
        unseen = max(table.values(), default=0.0)
    else:
        documents = as_texts("idf", idf, any_length=True)
        counts = Counter(chain.from_iterable(set(tokens(document)) for document in documents))
        table = {word: np.log((len(documents) + 1) / (count + 1)) for word, count in counts.items()}
        unseen = np.log(len(documents) + 1)
    known = [word for word in table if word in space.rows]
    if not known:
        raise InputError(f"idf has no word in common with {space.name}.")
    weights = np.full(len(space.words), unseen)
    weights[[space.rows[word] for word in known]] = [table[word] for word in known]
    return weights, fingerprint(sorted((word, round(float(weight), 6)) for word, weight in table.items()))


def estimated_idf(words: int) -> Floats:
    """By Zipf's law, from each word's rank: minus the log of the chance that an article holds the word."""
    expected_count = _ARTICLE_LENGTH * _ZIPF_CONSTANT / np.arange(1, words + 1)
    # Words come in bursts, so counts in documents are nearer geometric than Poisson.
    return -np.log(expected_count / (1 + expected_count))
