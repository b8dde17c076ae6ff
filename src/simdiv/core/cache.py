"""A least-recently-used cache with a budget, safe among threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class BoundedCache(Generic[Value]):
    """Holds values until their total `cost` passes `budget`. A value dearer than the budget is not kept."""

    def __init__(self, budget: int, cost: Callable[[Value], int] = lambda _: 1) -> None:
        self.budget = budget
        self.spent = 0
        self.cost = cost
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: Hashable, value: Value) -> None:
        cost = self.cost(value)
        with self._lock:
            if cost > self.budget or key in self._entries:
                return
            self._entries[key] = value, cost
            self.spent += cost
            while self.spent > self.budget:
                self.spent -= self._entries.popitem(last=False)[1][1]

    def get_or_make(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The cached value, or a new one. Threads that ask at the same time wait, so that it is made once."""
        with self._lock:
            value = self.get(key)
            if value is None:
                value = make()
                self.put(key, value)
            return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.spent = 0
