"""Stable sorting by several columns, and joins."""

import math

import numpy as np

from simdiv.core.arrays import Ints, ranges, sort_with_order


def order_by(*columns: Ints) -> Ints:
    """The stable order by the first column, then the second, and so on. Where they fit, they sort as one number."""
    if not len(columns[0]):
        return np.zeros(0, np.int64)
    lows = [int(column.min()) for column in columns]
    widths = [int(column.max()) - low + 1 for column, low in zip(columns, lows, strict=True)]
    if math.prod(widths) >> 63:
        return np.lexsort(columns[::-1])
    keys = np.zeros(len(columns[0]), np.int64)
    for column, low, width in zip(columns, lows, widths, strict=True):
        keys *= width
        keys += column
        keys -= low
    return sort_with_order(keys)[1]


def join(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """All i and j for which `left[i] == right[j]`."""
    order = right.argsort()
    firsts, ends = (right[order].searchsorted(left, side) for side in ("left", "right"))
    return np.arange(len(left)).repeat(ends - firsts), order[ranges(firsts, ends - firsts)]
