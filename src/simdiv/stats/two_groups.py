"""The difference between two groups of different units, such as annotators with and without hints."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.keys import Key
from simdiv.stats.estimate import Estimate

FEWEST_IN_A_GROUP = 4

_DRAWS_AT_ONCE = 500
_ROUNDING = 1e-12


def group_lead(key: Key, one: Floats, other: Floats, confidence: float, resamples: int, seed: int) -> Estimate:
    """The mean of `one`, with its lead over the mean of `other`. Each entry is a unit, and no group is empty."""
    span, lead = key.range[1] - key.range[0], float(one.mean() - other.mean())
    reach = math.nan if obstacle(one, other) else _reach(one, other, confidence)
    low, high = np.clip((lead - reach, lead + reach), -span, span).tolist()
    difference = Estimate(replace(key, range=(-span, span)), lead, interval=(low, high))
    return Estimate(key, float(one.mean()), difference=difference, p=_p(one, other, resamples, seed))


def obstacle(one: Floats, other: Floats) -> str | None:
    """Why an interval would be too narrow, if it would."""
    if min(len(one), len(other)) < FEWEST_IN_A_GROUP:
        return f"it takes at least {FEWEST_IN_A_GROUP} in each group"
    if max(np.ptp(one), np.ptp(other)) < _ROUNDING:
        return "the values must vary within a group"
    return None


def _reach(one: Floats, other: Floats, confidence: float) -> float:
    """The wider of Welch's t interval and Student's.

    Welch's allows for unequal variances, but is too narrow when a small group happens to be alike, as it often is for
    shares near 0. Student's pooled variance covers that case.
    """
    from scipy.special import stdtrit

    sizes, variances = np.array((len(one), len(other))), np.array((one.var(ddof=1), other.var(ddof=1)))
    of_means, freedom = variances / sizes, sizes - 1
    welch = of_means.sum(), of_means.sum() ** 2 / (of_means**2 / freedom).sum()
    student = variances @ freedom / freedom.sum() * (1 / sizes).sum(), freedom.sum()
    return max(stdtrit(degrees, (1 + confidence) / 2) * math.sqrt(variance) for variance, degrees in (welch, student))


def _p(one: Floats, other: Floats, resamples: int, seed: int) -> float:
    """How often the groups lie as far apart when they are drawn anew: in every way, if there are few enough."""
    values, size = np.concatenate((one, other)), len(one)
    values = values - values.mean()  # a group's sum is now proportional to its lead
    if math.comb(len(values), size) <= resamples:
        sums = np.array(list(map(sum, combinations(values.tolist(), size))))
    else:
        random, sums = np.random.default_rng(seed), values[:size].sum(keepdims=True)
        for done in range(0, resamples, _DRAWS_AT_ONCE):
            drawn = random.permuted(np.tile(values, (min(_DRAWS_AT_ONCE, resamples - done), 1)), axis=1)
            sums = np.append(sums, drawn[:, :size].sum(axis=1))
    return float((np.abs(sums) >= abs(sums[0]) - _ROUNDING).mean())
