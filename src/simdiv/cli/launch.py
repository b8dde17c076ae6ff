"""Runs a command as one of the ranks that `torchrun` or `accelerate launch` started."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Value = TypeVar("Value")


def is_first_rank() -> bool:
    return not _launched() or os.environ["RANK"] == "0"


@contextmanager
def ranks_together() -> Iterator[None]:
    if not _launched():
        yield
        return
    import torch
    import torch.distributed.nn  # imported later, it would keep gloo's threads alive, and they can abort the exit

    from simdiv.core.ranks import together

    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
    torch.distributed.init_process_group("gloo")  # only text and scores travel
    try:
        with together():
            yield
        torch.distributed.barrier()
    finally:
        torch.distributed.destroy_process_group()


def read_once(read: Callable[[], Value]) -> Value:
    """The first rank reads and the others get a copy, so that they need no shared disk."""
    from simdiv.core.ranks import from_all_ranks

    return from_all_ranks(lambda: [read()] if is_first_rank() else [])[0][0]


def _launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1 and {"RANK", "MASTER_ADDR"} <= set(os.environ)
