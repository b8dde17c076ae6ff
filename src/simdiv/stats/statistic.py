"""A score as per-item numbers that add up. Totals, groups, intervals and paired tests all reduce these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simdiv.core.arrays import Floats, Ints, owners, ratio


@dataclass(frozen=True, eq=False)
class Statistic:
    """The score of any set of items is `formula` of the sums of their `terms`.

    `terms` has a row for each term and a column for each item. `formula` works along the first axis.
    """

    terms: Floats
    formula: Callable[[Floats], Floats]
    with_spread: bool = False  # whether results give its standard deviation
    clip_offsets: Ints | None = None  # where its items are captions, and the caller's are clips

    @classmethod
    def mean(cls, values: Any, *, with_spread: bool = False, clip_offsets: Ints | None = None) -> Self:
        """The mean over items, leaving out those that are NaN."""
        defined = np.equal(values, values)
        return cls(np.array((np.where(defined, values, 0.0), defined), float), _quotient, with_spread, clip_offsets)

    def total(self) -> float:
        return float(self.formula(self.terms.sum(axis=1, keepdims=True))[0])

    def per_item(self) -> Floats:
        return self.formula(self.terms)

    def spread(self) -> float:
        """The standard deviation over the items that have a value (of the population, as in the paper)."""
        values = self.per_item()
        defined = values[values == values]
        return float(defined.std()) if len(defined) else np.nan

    def grouped(self, group_of_item: Ints, groups: int) -> Self:
        """The same score with a group as the item: `per_item` then gives the score of each group."""
        return type(self)(np.array([np.bincount(group_of_item, term, groups) for term in self.terms]), self.formula)

    def by_clip(self) -> Self:
        return (
            self if self.clip_offsets is None else self.grouped(owners(self.clip_offsets), len(self.clip_offsets) - 1)
        )


def _quotient(sums: NDArray[Any]) -> Floats:
    return ratio(sums[0], sums[1])
