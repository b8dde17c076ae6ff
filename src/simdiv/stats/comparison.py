"""The one routine that gives intervals to any number of systems, and tests each against the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.errors import undefined
from simdiv.core.options import Options
from simdiv.stats.estimate import Estimate
from simdiv.stats.outcome import Outcome
from simdiv.stats.samples import Sample
from simdiv.stats.statistic import Statistic

_BLOCK_CELLS = 1 << 17


def compare(outcomes: Sequence[Outcome], options: Options) -> list[dict[str, Estimate]]:
    """Each outcome's estimates. All are resampled with the same draws, so their differences are paired."""
    systems = list(map(_plain_estimates, outcomes))
    if options.confidence is None and len(outcomes) == 1:
        return systems
    samples = [sample for outcome in outcomes if (sample := outcome.sample())]
    drawn = resample(samples, options.resamples, options.seed) if samples else []
    for number, (estimates, sample, own) in enumerate(zip(systems, samples, drawn, strict=False)):
        lonely = [key for key in own if options.confidence and sample.units_with_a_value(key) == 1]
        if lonely:
            undefined(f"The interval of {', '.join(lonely)}", "it needs at least two clips.")
        for key, values in own.items():
            bounds = interval(values[: 0 if key in lonely else None], options.confidence)
            estimates[key] = estimate = replace(estimates[key], interval=bounds)
            if number:
                lead, leads = estimate.value - systems[0][key].value, values - drawn[0][key]
                difference = Estimate(estimate.key, lead, interval=interval(leads, options.confidence))
                estimates[key] = replace(estimate, difference=difference, p=paired_p_value(lead, leads))
    return systems


def resample(samples: Sequence[Sample], resamples: int, seed: int) -> list[dict[str, Floats]]:
    """For each sample, each key's value in each resample."""
    all_weights = _resampling_weights(samples[0].size, resamples, seed, samples[0].width)
    blocks = [[sample.weighted(weights) for sample in samples] for weights in all_weights]
    return [{key: np.concatenate([block[key] for block in own]) for key in own[0]} for own in zip(*blocks, strict=True)]


def interval(values: Floats, confidence: float | None) -> tuple[float, float] | None:
    if confidence is None:
        return None
    defined = values[~np.isnan(values)]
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


def _plain_estimates(outcome: Outcome) -> dict[str, Estimate]:
    keys = {key.name: key for key in outcome.keys}
    return {
        name: Estimate(keys[name], value.total(), value.spread() if value.with_spread else None)
        if isinstance(value, Statistic)
        else Estimate(keys[name], value)
        for name, value in outcome.values.items()
    }


def _resampling_weights(units: int, resamples: int, seed: int, width: int) -> Iterator[Floats]:
    """Blocks of resamples, one a row, as the number of times that each unit is drawn. A block fits the CPU's cache."""
    random = np.random.default_rng(seed)
    block = max(1, _BLOCK_CELLS // width)
    for start in range(0, resamples, block):
        rows = min(block, resamples - start)
        draws = random.integers(units, size=(rows, units))
        draws += np.arange(rows)[:, None] * units
        yield np.bincount(draws.ravel(), minlength=rows * units).reshape(rows, units).astype(float)
