"""Similarity, diversity and bias of short texts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from simdiv.bias.family import vocab_bias as vocab_bias
    from simdiv.core.errors import InputError as InputError
    from simdiv.core.errors import SimdivWarning as SimdivWarning
    from simdiv.diversity.family import lexical_diversity as lexical_diversity
    from simdiv.hub.loading import load as load
    from simdiv.similarity.family import caption_similarity as caption_similarity

# Each name is imported on first use, so that `import simdiv` costs nothing.
_HOMES = {
    "InputError": "core.errors",
    "SimdivWarning": "core.errors",
    "caption_similarity": "similarity.family",
    "lexical_diversity": "diversity.family",
    "load": "hub.loading",
    "vocab_bias": "bias.family",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simdiv' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"simdiv.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
