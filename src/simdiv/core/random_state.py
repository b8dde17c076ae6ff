"""Keeps lazy imports from moving the caller's random numbers."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_across_imports() -> Iterator[None]:
    """Importing some libraries draws from `random`. If nothing was imported, other threads' draws must stand."""
    modules, state = len(sys.modules), random.getstate()
    try:
        yield
    finally:
        if len(sys.modules) != modules:
            random.setstate(state)
