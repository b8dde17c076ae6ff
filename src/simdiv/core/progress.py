"""Progress of long work: a bar on a terminal, or calls to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float, str], object]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send this thread's progress to `listener(share_done, label)`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(label: str, total: int, unit: str = "it") -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the amount just done. The bar appears only after a second, on a terminal."""
    from tqdm import tqdm

    listener = _listener.get()
    done = 0
    with tqdm(desc=label, total=total, unit=unit, delay=1, leave=False, disable=True if listener else None) as bar:

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            bar.update(amount)
            if listener:
                listener(done / max(total, 1), label)

        yield advance
