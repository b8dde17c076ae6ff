"""A system's results on independent units, in the one form that intervals and tests need."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from simdiv.core.arrays import Floats, Ints
from simdiv.stats.statistic import Statistic


class Sample(Protocol):
    size: int  # its units: clips, or pairs of sentences each with all its translations
    width: int  # the length of the arrays that one resample needs

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        """Each key's value for each row of `weights`, which says how often each unit counts."""

    def units_with_a_value(self, key: str) -> int: ...


class Sums:
    """The sample of scores that are statistics. `units` joins items that are not independent."""

    def __init__(self, statistics: Mapping[str, Statistic], units: Ints | None) -> None:
        self.statistics = {key: statistic.by_clip() for key, statistic in statistics.items()}
        if units is not None:
            self.statistics = {key: each.grouped(units, units.max() + 1) for key, each in self.statistics.items()}
        self._terms = np.concatenate([statistic.terms for statistic in self.statistics.values()])
        self._bounds = np.cumsum([len(statistic.terms) for statistic in self.statistics.values()])[:-1]
        self.size = self.width = self._terms.shape[1]

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        sums = np.split(self._terms @ weights.T, self._bounds)
        return {key: each.formula(part) for (key, each), part in zip(self.statistics.items(), sums, strict=True)}

    def units_with_a_value(self, key: str) -> int:
        return int(np.count_nonzero(~np.isnan(self.statistics[key].per_item())))
