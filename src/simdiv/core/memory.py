"""What glibc does with freed arrays (see mallopt(3)). Other allocators are left as they are."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_LARGEST_REUSED, _LARGEST_REUSED_IF_FRUGAL = 31 << 20, 4 << 20  # bytes
_M_MMAP_THRESHOLD = -3


def reuse_freed_blocks() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of returning each to the system.

    Without that, page faults take a third of the time of lexical work. The block is never touched, so it is free.
    """
    np.empty(_LARGEST_REUSED, np.uint8)


@contextmanager
def frugal() -> Iterator[None]:
    """For millions of captions, where the gaps between reused blocks would add to the peak."""
    if sys.platform != "linux" or not hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        yield
        return
    libc.malloc_trim(0)
    libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_IF_FRUGAL)
    try:
        yield
    finally:
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
