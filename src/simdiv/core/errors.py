"""The error and the warning that simdiv gives on purpose. Anything else is a bug."""

import math
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from itertools import takewhile


class InputError(ValueError):
    """Input, an option, a file or a model cannot be used. The message names the cause and is fit to show to users."""


class SimdivWarning(UserWarning):
    """A value is undefined, or input was treated in a way that the caller should know of."""


_collector: ContextVar[list[str] | None] = ContextVar("collector", default=None)


def warn(message: str) -> None:
    if (messages := _collector.get()) is not None:
        if message not in messages:
            messages.append(message)
        return
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith(("simdiv.", "contextlib")), frames)
    warnings.warn(message, SimdivWarning, stacklevel=len(list(inside)) + 1)  # points at the caller's own line


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gather simdiv's warnings, each once, instead of issuing them. Unlike `catch_warnings`, safe among threads."""
    messages: list[str] = []
    token = _collector.set(messages)
    try:
        yield messages
    finally:
        _collector.reset(token)


def warnings_so_far() -> list[str]:
    """Those that the nearest `collected_warnings` has gathered."""
    return list(_collector.get() or ())


def undefined(key: str, cause: str) -> float:
    """NaN, with the one warning that says why."""
    warn(f"{key} is undefined: {cause}")
    return math.nan


def unknown(kind: str, given: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among those we know."""
    names = list(known)
    close = get_close_matches(str(given), names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {given!r}.{guess} Choose from: {', '.join(names)}.")


def some_of(values: Sequence[object], most: int = 5) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(value)[:80] for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
