"""Percentile intervals and paired tests by the bootstrap."""

from collections.abc import Iterator, Sequence

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.stats.statistic import Statistic

_BLOCK_CELLS = 1 << 17


def resampling_weights(items: int, resamples: int, seed: int, width: int = 0) -> Iterator[Floats]:
    """Blocks of resamples, one a row, as the number of times that each item is drawn.

    Blocks are sized to stay in the processor's cache, even if the caller spreads them over `width` columns.
    """
    random = np.random.default_rng(seed)
    block = max(1, _BLOCK_CELLS // max(items, width))
    for start in range(0, resamples, block):
        rows = min(block, resamples - start)
        draws = random.integers(items, size=(rows, items))
        draws += np.arange(rows)[:, None] * items
        yield np.bincount(draws.ravel(), minlength=rows * items).reshape(rows, items).astype(float)


def resample(statistics: Sequence[Statistic], resamples: int, seed: int) -> list[Floats]:
    """The value of each statistic in each resample. All share the same draws, so their differences are paired."""
    terms = np.concatenate([statistic.terms for statistic in statistics])
    sums = np.hstack([terms @ weights.T for weights in resampling_weights(terms.shape[1], resamples, seed)])
    parts = np.split(sums, np.cumsum([len(statistic.terms) for statistic in statistics[:-1]], dtype=int))
    return [statistic.formula(part) for statistic, part in zip(statistics, parts, strict=True)]


def interval(samples: Floats, confidence: float) -> tuple[float, float]:
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def paired_p_value(observed: float, resampled: Floats) -> float:
    """Two-sided: how often a resampled difference lies as far from the observed one as that lies from 0."""
    defined = resampled[~np.isnan(resampled)]
    if np.isnan(observed) or not len(defined):
        return np.nan
    as_far = np.abs(defined - observed) >= abs(observed) - 1e-12
    return float((as_far.sum() + 1) / (len(defined) + 1))
