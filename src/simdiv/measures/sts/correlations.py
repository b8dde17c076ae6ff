"""Every correlation that the module reports: pooled, for each language pair, and the means over pairs."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from simdiv.core.arrays import Floats, Ints, number_distinct
from simdiv.core.errors import InputError, undefined, warn
from simdiv.core.keys import Key
from simdiv.measures.pair_scorers import Groups
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.stats.correlation import pearson, spearman

OOV_RATE = Key(
    "oov_rate", "Words without a vector", "The share of words that were skipped.", better="lower", style=".1%"
)
SUMMARIES = {"pooled": "All pairs, pooled", "monolingual": "Monolingual mean", "crosslingual": "Cross-lingual mean"}

_FEWEST_PAIRS = 3
_KINDS = {
    "pearson": (pearson, "How closely the scores follow people's along a straight line"),
    "spearman": (spearman, "How closely the scores put the pairs in people's order"),
}


@dataclass(frozen=True, kw_only=True)
class CorrelationKey(Key):
    kind: str
    over: str | tuple[str, str]  # one of `SUMMARIES`, or the two languages of a pair

    @classmethod
    def of(cls, kind: str, over: str) -> "CorrelationKey":
        name, part = kind if over == "pooled" else f"{kind}_{over}", SUMMARIES.get(over, over)
        label, meaning = f"{kind.title()}: {part}", f"{_KINDS[kind][1]} ({part.lower()})."
        return cls(name, label, meaning, (-1, 1), kind=kind, over=over if over in SUMMARIES else split_pair(over))


class Correlations:
    """One scorer's sample. A unit is an item with all its translations, since those are not independent."""

    def __init__(self, scores: Floats, gold: Floats, groups: Groups, items: Ints) -> None:
        self._scores, self._gold, self._items = scores, gold, items
        self.size, self.width = int(items.max()) + 1, len(items)
        pairs = {pair: rows for pair, rows in groups.items() if pair}
        self._parts = {"pooled": np.arange(len(gold)), **pairs}
        self._means: dict[str, list[str]] = {}
        for pair in sorted(pairs, key=lambda pair: not _is_monolingual(pair)):
            self._means.setdefault("monolingual" if _is_monolingual(pair) else "crosslingual", []).append(pair)
        self.keys = [CorrelationKey.of(kind, over) for kind in _KINDS for over in (*self._parts, *self._means)]

    def totals(self) -> dict[str, float]:
        return {key: float(values[0]) for key, values in self.weighted(np.ones((1, self.size))).items()}

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        values = []
        for correlate, _ in _KINDS.values():
            parts = {
                over: correlate(self._scores[rows], self._gold[rows], weights.take(self._items[rows], axis=1))
                if len(rows) >= _FEWEST_PAIRS
                else np.full(len(weights), np.nan)
                for over, rows in self._parts.items()
            }
            values += [*parts.values(), *(np.mean([parts[pair] for pair in mean], 0) for mean in self._means.values())]
        return {key.name: value for key, value in zip(self.keys, values, strict=True)}

    def units_with_a_value(self, key: str) -> int:
        return self.size


def _is_monolingual(pair: str) -> bool:
    return len(set(split_pair(pair))) == 1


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
