"""What the searches by words and by meaning have in common."""

from numbers import Real
from typing import NamedTuple, Protocol

from simdiv.core.arrays import Flags, Floats, Ints
from simdiv.core.errors import InputError

JACCARD_THRESHOLD = 0.8
COSINE_THRESHOLD = 0.9


class Matches(NamedTuple):
    """For each caption."""

    nearest: Ints  # -1 if none reaches the threshold
    similarity: Floats  # has no meaning without a match

    @property
    def found(self) -> Flags:
        return self.nearest >= 0


class Likeness(Protocol):
    threshold: float

    def search(self, seeking: Flags, offered: Flags, *, within: Ints | None = None, earlier: bool = False) -> Matches:
        """For each caption that is `seeking`, the nearest other one among those `offered`.

        `within` gives each caption a rising number, such as its clip's, that a match must share.
        With `earlier`, a match must stand before the caption.
        """


def require_threshold(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, such as 0.8, not {value!r}.")
