"""An order of captions that follows from their words alone, so that no measure depends on how the rows were sorted."""

import numpy as np

from simdiv.core.arrays import Ints, ranges, sort_with_order
from simdiv.text.tokens import Tokens


def mixed_order(words: Tokens) -> Ints:
    """As if shuffled, but with the repeats of a caption evenly spread.

    With its hash as a fraction u, copy k of a caption that has c copies goes to (k + u) / c of the way through.
    """
    sentences, places = words.sentence_ids, words.hashes.copy()
    copies = np.bincount(sentences)
    repeated = (copies > 1)[sentences].nonzero()[0]
    repeated, copies = repeated[sort_with_order(sentences[repeated])[1]], copies[copies > 1]
    copy, counts = ranges(np.zeros_like(copies), copies).astype(np.uint64), copies.repeat(copies).astype(np.uint64)
    places[repeated] = copy * (np.iinfo(np.uint64).max // counts) + places[repeated] // counts
    return places.argsort()
