"""Operations on flat arrays cut into segments by offsets: segment i is `flat[offsets[i]:offsets[i + 1]]`."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sized
from itertools import count, pairwise, starmap
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)

# Once glibc has freed a block this large, it reuses smaller ones instead of returning each to the system (mallopt(3)).
# Without that, page faults take a third of the time of lexical work. The block is never touched, so it costs no memory.
np.empty(31 << 20, np.uint8)


def number_distinct(values: Iterable[Key]) -> tuple[list[Key], Ints]:
    """The distinct values in order of appearance, and each value's place among them."""
    numbers: dict[Key, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, values), np.int32)
    return list(numbers), ids


def number_segments(flat: NDArray[Any], offsets: Ints) -> tuple[Ints, Ints]:
    """`number_distinct` for the segments of an array, by Arrow's hash table: an example of each, and all ids."""
    import pyarrow

    # From and to buffers, since Arrow's own NumPy conversions import pandas.
    in_bytes = np.asarray(offsets, np.int64) if flat.itemsize == 1 else offsets * np.int64(flat.itemsize)
    buffers = [None, pyarrow.py_buffer(in_bytes), pyarrow.py_buffer(flat)]
    encoded = pyarrow.Array.from_buffers(pyarrow.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    ids = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded)).astype(np.intp)
    examples = np.empty(len(encoded.dictionary), np.int32)
    examples[ids] = np.arange(len(ids), dtype=np.int32)
    return examples, ids


def lengths_of(items: Collection[Sized]) -> Ints:
    return np.fromiter(map(len, items), np.int64, len(items))


def offsets_of(lengths: NDArray[Any]) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def sizes(offsets: Ints) -> Ints:
    return offsets[1:] - offsets[:-1]


def owners(offsets: Ints) -> Ints:
    """The segment that each element belongs to."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(sizes(offsets))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each start and length, joined."""
    offsets = offsets_of(lengths)
    values = (starts - offsets[:-1]).repeat(lengths)
    values += np.arange(len(values))
    return values


def segment_means(values: NDArray[Any], offsets: Ints) -> Floats:
    """The mean of each segment; NaN for an empty one."""
    return ratio(np.bincount(owners(offsets), values, len(offsets) - 1), sizes(offsets))


def ratio(numerator: NDArray[Any], denominator: NDArray[Any], otherwise: float = np.nan) -> Floats:
    """The quotient, with `otherwise` where the denominator is 0."""
    return np.divide(numerator, denominator, out=np.full(np.shape(numerator), otherwise), where=denominator != 0)


def run_starts(first: NDArray[Any], *others: Ints) -> Flags:
    """True at the first element, and wherever any of the arrays differs from the element before."""
    starts = np.empty(len(first), bool)
    starts[:1] = True
    np.not_equal(first[1:], first[:-1], out=starts[1:])
    for other in others:
        starts[1:] |= other[1:] != other[:-1]
    return starts


def run_offsets(starts: Flags) -> Ints:
    return np.concatenate((starts, (True,))).nonzero()[0]


def blocks_of(costs: Ints, cost: int) -> Iterator[slice]:
    """Runs of elements that each cost about so much in all."""
    return starmap(slice, pairwise(run_offsets(run_starts(offsets_of(costs)[:-1] // cost)).tolist()))


def find_sorted(haystack: Ints, needles: Ints) -> Ints:
    """The place of each needle in a sorted array, or -1."""
    if not len(haystack):
        return np.full(len(needles), -1)
    places = haystack.searchsorted(needles)
    return np.where(haystack.take(places, mode="clip") == needles, places, -1)


def sort_with_order(keys: Ints) -> tuple[Ints, Ints]:
    """Non-negative keys in order, and the stable permutation that sorts them.

    NumPy sorts plain integers several times as fast as it argsorts, so each index rides in its key's low bits.
    """
    index_bits = len(keys).bit_length()
    room = 63 - index_bits
    if int(keys.max(initial=0)).bit_length() > room:
        by_low_bits = sort_with_order(keys & ((1 << room) - 1))[1]
        order = by_low_bits[sort_with_order((keys >> room)[by_low_bits])[1]]
        return keys[order], order
    packed = np.left_shift(keys, index_bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << index_bits) - 1)
    packed >>= index_bits
    return packed, order
