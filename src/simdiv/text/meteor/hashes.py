"""64-bit hashes, which stand for words and phrases in the tables.

A text's hash is its bytes and one space after them, read as the digits of a number, modulo 2 ** 64. A phrase's hash
therefore follows from those of its words. An unlisted phrase passes for a listed one about once in 10 ** 13 times.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Ints, lengths_of, offsets_of, ranges

Hashes: TypeAlias = NDArray[np.int64]

_BASE = 0x5851F42D4C957F2D


def hash_pieces(data: NDArray[np.uint8], lengths: Ints) -> Hashes:
    """The hash of each piece of UTF-8. Pieces end in their space."""
    return _polynomials(data, lengths, _BASE)


def hash_words(words: Sequence[str]) -> Hashes:
    return hash_pieces(*_spaced(words))


def shifts(words: Sequence[str]) -> Hashes:
    """The hash of a word followed by a phrase is `hash(word) * shift(phrase) + hash(phrase)`; shifts multiply."""
    return np.power(_BASE, _spaced(words)[1])


def java_hashes(words: Sequence[str]) -> Hashes:
    """Java's `String.hashCode`, by which the program compares words and stems: to it, "20s" is "225"."""
    # A stem can be empty, and a leading zero changes no hash.
    encoded = [f"\0{word}".encode("utf-16-le", "surrogatepass") for word in words]
    return _polynomials(np.frombuffer(b"".join(encoded), "<u2"), lengths_of(encoded) // 2, 31) & 0xFFFFFFFF


def _spaced(words: Sequence[str]) -> tuple[NDArray[np.uint8], Ints]:
    encoded = [f"{word} ".encode("utf-8", "surrogatepass") for word in words]
    return np.frombuffer(b"".join(encoded), np.uint8), lengths_of(encoded)


def _polynomials(digits: NDArray[np.unsignedinteger[Any]], lengths: Ints, base: int) -> Hashes:
    """Each piece of `digits`, none empty, read as a number in `base`, modulo 2 ** 64."""
    longest = lengths.max(initial=0)
    falling_powers = np.power(base, np.arange(longest)[::-1])
    terms = falling_powers.take(ranges(longest - lengths, lengths))
    terms *= digits
    return np.add.reduceat(terms, offsets_of(lengths)[:-1])
