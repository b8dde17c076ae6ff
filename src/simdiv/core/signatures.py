"""The line that names every setting which moves a result's numbers."""

import hashlib
from collections.abc import Mapping

from simdiv import __version__


def signature(module: str, settings: Mapping[str, object]) -> str:
    parts = {**settings, "simdiv": __version__}
    return "|".join([module, *(f"{name}:{spelt(value)}" for name, value in parts.items())])


def fingerprint(value: object) -> str:
    """A short stand-in for a setting too long to spell out."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]


def spelt(value: object) -> str:
    return "no" if value is None or value is False else "yes" if value is True else str(value)
