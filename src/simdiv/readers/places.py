"""Where things are in their files, spelt out only when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from simdiv.core.arrays import Ints

_UNITS = ("line", "row", "record")


@dataclass(frozen=True, eq=False)
class Places(Sequence[str]):
    """Reads as a list of texts such as "line 7"."""

    units: Ints
    numbers: Ints

    @classmethod
    def of(cls, unit: str, numbers: Sequence[int] | Ints) -> Self:
        return cls(np.full(len(numbers), _UNITS.index(unit), np.int8), np.asarray(numbers, np.int64))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.units for part in parts]), np.concatenate([part.numbers for part in parts]))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice | np.ndarray):
            return type(self)(self.units[index], self.numbers[index])
        return f"{_UNITS[self.units[index]]} {self.numbers[index]}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
