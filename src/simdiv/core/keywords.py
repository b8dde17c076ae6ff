"""The boundary of public functions: their keywords are spelt out, and a misspelt one is named."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from simdiv.core.errors import unknown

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


def given(arguments: Mapping[str, Any], *without: str) -> dict[str, Any]:
    """From a function's `locals()`, taken first thing: the arguments that are not None."""
    return {name: value for name, value in arguments.items() if value is not None and name not in ("self", *without)}
