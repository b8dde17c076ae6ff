"""What a measure returns."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from simdiv.core.arrays import Floats, Ints
from simdiv.core.keys import Key
from simdiv.stats.samples import Sample, Sums
from simdiv.stats.statistic import Statistic


@dataclass(frozen=True, eq=False)
class Outcome:
    """`values` has a `Statistic` for each key that is made of per-item terms, and a plain number for any other.

    `settings` go into the signature. `evidence` goes into the details, and is made only when they are asked for.
    """

    values: Mapping[str, Statistic | float] = field(default_factory=dict)
    settings: Mapping[str, object] = field(default_factory=dict)
    evidence: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # more for the table of items
    pairs: Mapping[str, Floats] = field(default_factory=dict)  # in agreement, a score for each pair of captions
    # A measure of captions leaves these to the scorer.
    keys: Sequence[Key] = ()
    units: Ints | None = None  # for each item, where several are not independent of each other
    own_sample: Sample | None = None  # for values that are no statistics, and yet can be resampled

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {key: value for key, value in self.values.items() if isinstance(value, Statistic)}

    def per_item(self, key: str) -> Floats:
        return self.statistics[key].per_item()

    def settled(self) -> "Outcome":
        """With its evidence made now, so that the arrays behind that can go."""
        return replace(self, evidence={name: partial(copy, make()) for name, make in self.evidence.items()})

    def sample(self) -> Sample | None:
        return Sums.of(self.statistics, self.units) if self.statistics else self.own_sample
