"""What is known of the things that are measured, from the file to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True, eq=False)
class Items:
    """Each column has an entry for each item. `id` and `place` come first, where the input has them."""

    columns: Mapping[str, Sequence[Any]]
    reading: tuple[str, ...] = ()  # how the input was read, a line for each file

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)({name: [cells[row] for row in rows] for name, cells in self.columns.items()}, self.reading)

    def beside(self, **columns: Sequence[Any]) -> Self:
        """With more columns. One of the user's own that has the same name becomes `<name>_given`."""
        own = {f"{name}_given" if name in columns else name: cells for name, cells in self.columns.items()}
        return type(self)(own | columns, self.reading)
