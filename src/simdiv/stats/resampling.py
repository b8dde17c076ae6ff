"""The draws behind intervals and tests. They come in blocks that fit the processor's cache."""

from collections.abc import Iterable, Sequence

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.stats.samples import Sample

_BLOCK_CELLS = 1 << 17
_MOST_UNITS_FOR_EXACT = 12
_ROUNDING = 1e-12


def bootstrap(samples: Sequence[Sample], resamples: int, seed: int) -> list[dict[str, Floats]]:
    """For each sample, each key's value in each resample. All share the same draws, so their differences are paired."""
    random, units, blocks = np.random.default_rng(seed), samples[0].size, []
    for rows in _block_sizes(resamples, samples[0].width):
        draws = random.integers(units, size=(rows, units)) + np.arange(rows)[:, None] * units
        weights = np.bincount(draws.ravel(), minlength=rows * units).reshape(rows, units).astype(float)
        blocks.append([sample.weighted(weights) for sample in samples])
    return list(map(_joined, zip(*blocks, strict=True)))


def permutation_test(one: Sample, other: Sample, resamples: int, seed: int) -> dict[str, float]:
    """Each key's two-sided p-value: how often the two lie as far apart when they trade units at random.

    With few units every way to trade is tried, and the test is exact.
    """
    both, units = one.beside(other), one.size
    if units <= _MOST_UNITS_FOR_EXACT or units - 1 <= np.log2(resamples):
        # To trade all other units instead gives the same distance, so the last unit can stay where it is.
        ways = np.arange(1, 1 << units - 1)
        parts = np.array_split(ways, len(_block_sizes(len(ways), both.width)) or 1)
        trades = (part[:, None] >> np.arange(units) & 1 for part in parts if len(part))
    else:
        random = np.random.default_rng([seed, 1])
        trades = (random.integers(2, size=(rows, units), dtype=np.int8) for rows in _block_sizes(resamples, both.width))

    def distances(traded: Floats) -> dict[str, Floats]:
        first, second = both.weighted(np.hstack((1 - traded, traded))), both.weighted(np.hstack((traded, 1 - traded)))
        return {key: np.abs(first[key] - second[key]) for key in first}

    p_values = {}
    for key, found in _joined([distances(np.zeros((1, units))), *(distances(each * 1.0) for each in trades)]).items():
        observed, defined = found[0], found[~np.isnan(found)]  # the trade of nothing counts too
        as_far = defined * one.widening(key) >= observed - _ROUNDING
        p_values[key] = np.nan if np.isnan(observed) else float(as_far.mean())
    return p_values


def _block_sizes(rows: int, width: int) -> list[int]:
    most = max(1, _BLOCK_CELLS // width)
    return [min(most, rows - start) for start in range(0, rows, most)]


def _joined(blocks: Iterable[dict[str, Floats]]) -> dict[str, Floats]:
    first, *others = blocks
    return {key: np.concatenate([values, *(block[key] for block in others)]) for key, values in first.items()}
