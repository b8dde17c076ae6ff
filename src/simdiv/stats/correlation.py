"""Pearson's and Spearman's correlation in float64, for many resamples at once.

`weights` has a row for each resample, with the number of times that it holds each observation.
"""

import numpy as np

from simdiv.core.arrays import Floats, ratio, run_starts


def pearson(x: Floats, y: Floats, weights: Floats) -> Floats:
    return _correlation(_standardised(x), _standardised(y), weights)


def spearman(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Pearson's on ranks, which are taken anew in each resample. Ties share their mean rank."""
    return _correlation(_centred_ranks(x, weights), _centred_ranks(y, weights), weights)


def z_scores(values: Floats, *, of_ranks: bool) -> Floats:
    centred = _centred_ranks(values, np.ones((1, len(values))))[0] if of_ranks else _standardised(values)
    return centred / (centred.std() or 1)


def _correlation(x: Floats, y: Floats, weights: Floats) -> Floats:
    count = np.maximum(weights.sum(axis=1), 1)
    weighted_x, weighted_y = weights * x, weights * y
    sum_x, sum_y = weighted_x.sum(axis=1), weighted_y.sum(axis=1)
    covariance = np.vecdot(weighted_x, y) - sum_x * sum_y / count
    variances = np.vecdot(weighted_x, x) - sum_x**2 / count, np.vecdot(weighted_y, y) - sum_y**2 / count
    # Rounding leaves a trace of variance in a resample whose values are all the same.
    scale = np.sqrt(np.where(np.minimum(*variances) > 1e-12, variances[0] * variances[1], 0))
    return ratio(covariance, scale).clip(-1, 1)


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1)


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    order = values.argsort()
    starts = run_starts(values[order])
    tie_of = np.empty(len(values), int)
    tie_of[order] = starts.cumsum() - 1
    tied = weights.take(order, axis=1)
    if not starts.all():
        tied = np.add.reduceat(tied, starts.nonzero()[0], axis=1)
    up_to = tied.cumsum(axis=1)
    return (up_to - (tied + up_to[:, -1:]) / 2).take(tie_of, axis=1)
