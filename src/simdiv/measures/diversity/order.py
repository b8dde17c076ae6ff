"""An order of captions that follows from their words alone, so that no measure depends on how the rows were sorted."""

import zlib

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Ints, offsets_of, ranges, sort_with_order
from simdiv.text.tokens import Tokens

Hashes = NDArray[np.uint64]


def mixed_order(words: Tokens) -> Ints:
    """As if shuffled, but with the repeats of a caption evenly spread.

    With its hash as a fraction u, copy k of a caption that has c copies goes to (k + u) / c of the way through.
    """
    hashes, sentences = caption_hashes(words), words.sentence_ids
    copies = np.bincount(sentences)
    copy = np.empty(len(sentences), np.uint64)
    copy[sort_with_order(sentences)[1]] = ranges(np.zeros_like(copies), copies)
    counts = copies.astype(np.uint64)[sentences]
    return (copy * (np.iinfo(np.uint64).max // counts) + hashes // counts).argsort()


def caption_hashes(words: Tokens) -> Hashes:
    """The same on every machine, and whatever number a word has in the vocabulary."""
    spellings = (word.encode("utf-8", "surrogatepass") for word in words.vocabulary)
    of_words = _scrambled(np.fromiter(map(zlib.crc32, spellings), np.uint64, len(words.vocabulary)))
    of_places = _scrambled(np.arange(words.lengths.max(), dtype=np.uint64)) | 1
    terms = of_words.take(words.ids)
    terms *= of_places.take(ranges(np.zeros_like(words.lengths), words.lengths))
    return _scrambled(np.diff(offsets_of(terms.view(np.int64))[words.offsets]).view(np.uint64))


def _scrambled(values: Hashes) -> Hashes:
    """Each bit of a value comes to depend on all of them."""
    for _ in range(3):
        values = (values + 1) * 0x9E3779B97F4A7C15  # 2 ** 64 over the golden ratio
        values ^= values >> 32
    return values
