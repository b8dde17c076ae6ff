"""Work shared among the ranks of `torch.distributed`. Outside `together()` nothing here talks to another process."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from itertools import count
from typing import Any, TypeVar

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.errors import InputError

Value = TypeVar("Value")

_together: ContextVar[bool] = ContextVar("together", default=False)
_meetings = count()


@contextmanager
def together() -> Iterator[None]:
    """Every rank enters this block, and inside it they share work. With no process group it does nothing."""
    distributed = sys.modules.get("torch.distributed")
    active = distributed is not None and distributed.is_available() and distributed.is_initialized()
    if not active and int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise InputError("distributed=True needs a process group: call torch.distributed.init_process_group first.")
    if active:
        _meet(distributed)
    token = _together.set(active)
    try:
        yield
    finally:
        _together.reset(token)


def from_all_ranks(work: Callable[[], Value]) -> list[Value]:
    """What `work` returns on each rank. If it fails on one it fails on all, so that none is left waiting."""
    if not _together.get():
        return [work()]
    import torch.distributed as distributed

    outcomes: list[Any] = [None] * distributed.get_world_size()
    try:
        own = work()
    except Exception as error:
        distributed.all_gather_object(outcomes, InputError(f"Rank {distributed.get_rank()} failed: {error}"))
        raise
    distributed.all_gather_object(outcomes, own)
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            raise outcome
    return outcomes


def split_among_ranks(items: int, work: Callable[[slice], Floats]) -> Floats:
    """`work(slice(0, items))`, with each rank doing one stretch of it."""
    if not _together.get():
        return work(slice(0, items))
    import torch.distributed as distributed

    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    return np.concatenate(from_all_ranks(lambda: work(slice(items * rank // ranks, items * (rank + 1) // ranks))))


def _meet(distributed: Any) -> None:
    """Wait for the other ranks, for a limited time: a collective call would wait for an absent one for ever."""
    from simdiv.core.torch_private import rendezvous_store

    seconds = float(os.environ.get("SIMDIV_RANK_TIMEOUT", "120"))
    if (store := rendezvous_store()) is None:
        distributed.barrier()  # the process group's own time limit applies
        return
    meeting = next(_meetings)
    keys = [f"simdiv/{meeting}/{rank}" for rank in range(distributed.get_world_size())]
    store.set(keys[distributed.get_rank()], "here")
    try:
        store.wait(keys, timedelta(seconds=seconds))
    except RuntimeError as error:
        raise InputError(
            f"distributed=True needs every rank to call compute, but not all did within {seconds:g} s "
            "(SIMDIV_RANK_TIMEOUT). To compute on one rank alone, leave distributed=False."
        ) from error
