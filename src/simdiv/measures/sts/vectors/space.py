"""One language's word vectors, prepared as in the paper."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, ratio
from simdiv.core.errors import InputError
from simdiv.core.inputs import as_texts
from simdiv.core.signatures import fingerprint
from simdiv.measures.sts.vectors.vec_files import read_vec
from simdiv.text.words import folded, words


class Space:
    """The most frequent words' vectors, centred by column and then scaled to unit length.

    `source` is a file, a pair of words and a matrix, or a dict from words to vectors; most frequent word first.
    """

    def __init__(self, source: Any, max_words: int) -> None:
        is_file = isinstance(source, str | os.PathLike)
        self.name = os.fspath(source) if is_file else "the given array"
        self.words, self.vectors = read_vec(source, max_words) if is_file else _from_arrays(source, max_words)
        self.vectors -= self.vectors.mean(axis=0, dtype=float).astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        self.vectors *= ratio(np.ones_like(lengths), lengths, otherwise=0.0).astype(np.float32)[:, None]
        # Of words that differ only in case, the most frequent stands for all.
        self.rows = dict(zip(map(folded, reversed(self.words)), range(len(self.words) - 1, -1, -1), strict=True))

    @cached_property
    def fingerprint(self) -> str:
        """Of the first words alone, so that it holds for any cut-off and on any machine."""
        return fingerprint((self.words[:100], self.vectors.shape[1]))


def tokens(sentence: str) -> list[str]:
    """Lower-case runs of word characters, which give the paper's token counts. An apostrophe splits a word."""
    return [part for word in words(sentence) for part in word.split("'")]


def _from_arrays(source: Any, max_words: int) -> tuple[list[str], Floats]:
    expected = "Word vectors must be a file, a pair (words, matrix), or a dict from words to vectors."
    try:
        given_words, matrix = (list(source), list(source.values())) if isinstance(source, Mapping) else source
        vectors = np.array(matrix[:max_words], np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected} {error}") from error
    names = as_texts("words", given_words)
    if vectors.ndim != 2 or not vectors.size or len(names) != len(matrix):
        raise InputError(f"{expected} Got {len(names)} words and a matrix of shape {np.shape(matrix)}.")
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise InputError(f"The vector of {names[finite.argmin()]!r} has a value that is NaN or infinite.")
    return names[:max_words], vectors
