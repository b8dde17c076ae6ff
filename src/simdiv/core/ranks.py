"""Work shared among the ranks of `torch.distributed`. Outside `together()` nothing here talks to another process."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, TypeVar

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.errors import InputError

Value = TypeVar("Value")

_together: ContextVar[bool] = ContextVar("together", default=False)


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
    elif not Meetings(store, distributed.get_rank(), distributed.get_world_size()).attend(seconds):
        raise InputError(
            f"distributed=True needs every rank to call compute, but not all did within {seconds:g} s "
            "(SIMDIV_RANK_TIMEOUT). To compute on one rank alone, leave distributed=False."
        )


class Meetings:
    """A barrier that a rank can leave again. Its whole state is in the store, so ranks cannot fall out of step.

    One counter holds `arrivals * ranks + the rank that last left`. Every `ranks` arrivals complete a meeting.
    """

    def __init__(self, store: Any, rank: int, ranks: int) -> None:
        self._store, self._rank, self._ranks = store, rank, ranks
        # torchrun's store outlives a restart, and with it the arrival of a rank that was killed while it waited.
        self._prefix = f"simdiv/{os.environ.get('TORCHELASTIC_RESTART_COUNT', '0')}/{ranks}"
        self._counter = f"{self._prefix}/arrivals"

    def attend(self, seconds: float) -> bool:
        """Whether all ranks came. Those that wait together get the same answer, unless one left first."""
        meeting, earlier = divmod(self._store.add(self._counter, self._ranks) // self._ranks - 1, self._ranks)
        if earlier == self._ranks - 1:
            with suppress(RuntimeError):  # not every kind of store can delete
                self._store.delete_key(f"{self._prefix}/met/{meeting - 1}")
            self._store.set(f"{self._prefix}/met/{meeting}", "yes")
            return True
        try:
            self._store.wait([f"{self._prefix}/met/{meeting}"], timedelta(seconds=seconds))
        except RuntimeError:
            return not self._leave(meeting)
        return True

    def _leave(self, meeting: int) -> bool:
        """Take this rank's arrival back, unless the last rank has come meanwhile and counts on it."""
        counter = self._store.add(self._counter, 0)
        while (arrivals := counter // self._ranks) < (meeting + 1) * self._ranks:
            # Signed with the rank: `compare_set` answers with the value alone, which another leaver could have set.
            without = (arrivals - 1) * self._ranks + self._rank
            counter = int(self._store.compare_set(self._counter, str(counter), str(without)))
            if counter == without:
                return True
        return False
