"""What an owner keeps between calls. A `Scorer` or a loaded module has its own; plain functions share one."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from simdiv.core.cache import BoundedCache

Value = TypeVar("Value")

_KEPT_OF_A_SIZE = 4


class Store:
    def __init__(self, most_rows: float = math.inf) -> None:
        megabytes = int(os.environ.get("SIMDIV_CACHE_MB", "512"))
        self.embeddings: BoundedCache[Any] = BoundedCache(megabytes << 20, lambda encoded: encoded.size)
        self._most_rows = most_rows
        self._by_size: dict[int, BoundedCache[Any]] = defaultdict(partial(BoundedCache, _KEPT_OF_A_SIZE))

    def prepared(self, prepare: Callable[..., Value], rows: tuple[Any, ...], *settings: Hashable) -> Value:
        """`prepare(rows, *settings)`, made once. Only rows of about the same number can displace it."""
        if len(rows) > self._most_rows:
            return prepare(rows, *settings)
        kept = self._by_size[len(rows).bit_length() // 2]
        return kept.get_or_make((prepare, rows, settings), partial(prepare, rows, *settings))

    def clear(self) -> None:
        self.embeddings.clear()
        self._by_size.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._most_rows,)  # all of it can be made again


SHARED = Store(most_rows=60_000)  # nobody can drop this one, so it keeps nothing larger than AudioCaps
