"""Packages that only some features need."""

from importlib import import_module
from typing import Any

from simdiv.core.errors import InputError


def optional(module: str, package: str, feature: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"{feature} needs the package {package}. Install it with: pip install {package}") from error
