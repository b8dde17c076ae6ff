"""Every correlation that the module reports: pooled, for each language pair, and the means over pairs."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from simdiv.core.arrays import Floats, Ints, number_distinct
from simdiv.core.errors import InputError, undefined, warn
from simdiv.core.options import Options
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.measures.sts.scorers import Groups
from simdiv.stats.bootstrap import resampling_weights
from simdiv.stats.correlation import pearson, spearman

_FEWEST_PAIRS = 3


def correlations(scores: Floats, gold: Floats, groups: Groups, weights: Floats) -> dict[str, Floats]:
    """Each key's value in each resample."""
    values = {}
    parts = {"": np.arange(len(gold)), **{f"_{pair}": rows for pair, rows in groups.items() if pair}}
    for name, correlate in (("pearson", pearson), ("spearman", spearman)):
        for suffix, rows in parts.items():
            enough = len(rows) >= _FEWEST_PAIRS
            own = weights.take(rows, axis=1)
            values[name + suffix] = correlate(scores[rows], gold[rows], own) if enough else np.full(len(own), np.nan)
        for kind, same in (("monolingual", True), ("crosslingual", False)):
            pairs = [pair for pair in groups if pair and (len(set(split_pair(pair))) == 1) == same]
            if pairs:
                values[f"{name}_{kind}"] = np.mean([values[f"{name}_{pair}"] for pair in pairs], axis=0)
    return values


def resampled(scores: Floats, gold: Floats, groups: Groups, items: Ints, options: Options) -> dict[str, Floats]:
    """An item is drawn with all its translations, since they are not independent. One seed gives the same draws."""
    weights = resampling_weights(int(items.max()) + 1, options.resamples, options.seed, width=len(items))
    blocks = [correlations(scores, gold, groups, block.take(items, axis=1)) for block in weights]
    return {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}


def shared_items(gold: Floats, groups: Groups, item_ids: Sequence[Hashable] | None) -> Ints:
    """Which rows are translations of one item.

    Without ids, they are the nth rows with one gold score in each language pair: the same rows, in pairs that list
    the same items in order. To join unrelated rows in this way does no harm.
    """
    if item_ids is not None:
        return number_distinct(item_ids)[1]
    keys: list[Hashable] = [None] * len(gold)
    for rows in groups.values():
        seen: Counter[float] = Counter()
        for row, score in zip(rows.tolist(), gold[rows].tolist(), strict=True):
            seen[score] += 1
            keys[row] = score, seen[score]
    orders = {gold[rows].tobytes() for rows in groups.values()}
    if len({np.sort(gold[rows]).tobytes() for rows in groups.values()}) < len(orders):
        warn("The language pairs list the same gold scores in different orders. For valid intervals, pass item_ids.")
    return number_distinct(keys)[1]


def require_usable(side: str, values: Floats, groups: Groups) -> None:
    """An error for a value that is no number; a warning where a correlation cannot exist."""
    for pair, rows in groups.items():
        where = f" for {pair}" if pair else ""
        if not (finite := np.isfinite(values[rows])).all():
            row = rows[finite.argmin()]
            raise InputError(f"{side}[{row}]{where} is {values[row]}, but a finite score is expected.")
        if len(rows) < _FEWEST_PAIRS:
            cause = f"it needs {_FEWEST_PAIRS} or more predictions and references, and has {len(rows)}."
            undefined(f"The correlation{where}", cause)
        elif np.ptp(values[rows]) == 0:
            undefined(f"The correlation{where}", f"the {side} are constant.")
