"""The declaration of one number in a result. Tables, help texts and demos all read it."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Key:
    name: str
    label: str
    meaning: str  # one plain sentence
    range: tuple[float, float] = (0, 1)
    better: Literal["higher", "lower"] | None = "higher"
    style: str = ".3f"  # for `format`

    def explained(self) -> str:
        low, high = self.range
        span = "Of any size" if low == -math.inf else f"From {low:g} {'up' if high == math.inf else f'to {high:g}'}"
        return f"{self.meaning} {span}{f'; {self.better} is better' if self.better else ''}."


def count_key(name: str, label: str, meaning: str, style: str = ".3f") -> Key:
    return Key(name, label, meaning, (0, math.inf), None, style)
