"""The boundary of public functions: their keywords are spelt out, and a misspelt one is named."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from simdiv.core.errors import unknown
from simdiv.core.options import Settings

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


def public(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """An unknown keyword is an `InputError` that suggests the right one."""
    known = dict.fromkeys(name for name in inspect.signature(function).parameters if name != "self")

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Value:
        for name in keywords.keys() - known.keys():
            raise unknown("option", name, known)
        return function(*arguments, **keywords)

    return checked


def listing(
    options: type[Settings], more: Iterable[str] = ()
) -> Callable[[Callable[Parameters, Value]], Callable[Parameters, Value]]:
    """`public`, for a function that ends in `**options: Unpack[...]`: `help()` lists those too, with their defaults.

    `more` are the options that measures declare, so that a new measure's need no other edit.
    """

    def decorate(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
        signature, defaults = inspect.signature(function), options.defaults()
        *named, rest = signature.parameters.values()
        typed = get_args(rest.annotation)[0].__annotations__
        shared = [
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=defaults[name], annotation=kind)
            for name, kind in (typed | {name: Any for name in more if name not in typed}).items()
        ]
        function.__signature__ = signature.replace(parameters=named + shared)  # type: ignore[attr-defined]
        return public(function)

    return decorate


def given(arguments: Mapping[str, Any], *without: str) -> dict[str, Any]:
    """From a function's `locals()`, taken first thing: the arguments that are not None, and its `**options`."""
    left_out = ("self", "options", *without)
    named = {name: value for name, value in arguments.items() if value is not None and name not in left_out}
    return named | arguments.get("options", {})
