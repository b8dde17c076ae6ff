"""A system's results on independent units, in the one form that intervals and tests need."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from simdiv.core.arrays import Floats, Ints
from simdiv.stats.statistic import Statistic


class Sample(Protocol):
    @property
    def size(self) -> int:
        """Its units: clips, or pairs of sentences each with all its translations."""

    @property
    def width(self) -> int:
        """The length of the arrays that one resample needs."""

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        """Each key's value for each row of `weights`, which says how often each unit counts."""

    def beside(self, other: Any) -> "Sample":
        """Its units and then the other's, on one scale, so that weights can pick each unit from either."""

    def per_unit(self, key: str) -> Floats:
        """What each unit brings to the key; NaN if nothing."""

    def widening(self, key: str) -> float:
        """How much more the key may vary than resamples show, where units may depend on each other unseen."""


@dataclass(frozen=True, eq=False)
class Sums:
    """The sample of scores that are statistics."""

    statistics: Mapping[str, Statistic]  # over units

    @classmethod
    def of(cls, statistics: Mapping[str, Statistic], units: Ints | None = None) -> Self:
        """`units` joins items that are not independent."""
        by_clip = {key: statistic.by_clip() for key, statistic in statistics.items()}
        if units is None:
            return cls(by_clip)
        return cls({key: statistic.grouped(units, int(units.max()) + 1) for key, statistic in by_clip.items()})

    @cached_property
    def _terms(self) -> Floats:
        return np.concatenate([statistic.terms for statistic in self.statistics.values()])

    @property
    def size(self) -> int:
        return self._terms.shape[1]

    width = size

    def weighted(self, weights: Floats) -> dict[str, Floats]:
        bounds = np.cumsum([len(statistic.terms) for statistic in self.statistics.values()])
        sums = np.split(self._terms @ weights.T, bounds[:-1])
        return {key: each.formula(part) for (key, each), part in zip(self.statistics.items(), sums, strict=True)}

    def beside(self, other: Self) -> Self:
        both = ((key, own, other.statistics[key]) for key, own in self.statistics.items())
        return type(self)({key: own.with_terms(np.hstack((own.terms, its.terms))) for key, own, its in both})

    def per_unit(self, key: str) -> Floats:
        return self.statistics[key].per_item()

    def widening(self, key: str) -> float:
        return 1.0
