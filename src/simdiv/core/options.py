"""The options that all modules share, and the checks on any module's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

from simdiv.core.errors import InputError, unknown


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Named values, of which a misspelt one is an error."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        for name in given:
            if name not in cls.__dataclass_fields__:
                raise unknown("option", name, cls.__dataclass_fields__)
        return cls(**given)


@dataclass(frozen=True, kw_only=True)
class Options(Settings):
    """A module subclasses this, and checks its own values in `__post_init__`."""

    details: bool = False
    confidence: float | None = None
    resamples: int = 1000
    seed: int = 0
    distributed: bool = False

    def __post_init__(self) -> None:
        for name, field in self.__dataclass_fields__.items():
            if field.type is bool and getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if self.confidence is not None:
            require_fraction("confidence", self.confidence)
        require_whole("resamples", self.resamples, least=10)
        require_whole("seed", self.seed, least=0)


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """For modules that run neural models."""

    device: Any = None
    precision: str = "exact"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision not in ("exact", "fast"):
            raise unknown("precision", self.precision, ("exact", "fast"))


def require_whole(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_fraction(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a number between 0 and 1, such as 0.95, not {value!r}.")
