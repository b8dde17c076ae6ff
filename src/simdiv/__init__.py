"""Similarity, diversity and bias of short texts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from simdiv.analysis.audit import audit as audit
    from simdiv.analysis.compare import compare_systems as compare_systems
    from simdiv.bias.family import vocab_bias as vocab_bias
    from simdiv.core.errors import InputError as InputError
    from simdiv.core.errors import SimdivWarning as SimdivWarning
    from simdiv.data.captions import read_captions as read_captions
    from simdiv.data.cleanup import clean_caption as clean_caption
    from simdiv.data.predictions import read_system as read_system
    from simdiv.data.public.loading import load_dataset as load_dataset
    from simdiv.data.sentence_pairs import read_pairs as read_pairs
    from simdiv.data.sources import sample_pairs as sample_pairs
    from simdiv.diversity.family import lexical_diversity as lexical_diversity
    from simdiv.hub.loading import load as load
    from simdiv.similarity.family import caption_similarity as caption_similarity
    from simdiv.similarity.measures.cider_d import CiderCorpus as CiderCorpus
    from simdiv.stats.competence import annotator_competence as annotator_competence
    from simdiv.sts.family import cross_lingual_sts as cross_lingual_sts
    from simdiv.sts.vectors.scorer import WordVectorScorer as WordVectorScorer

# Each name is imported on first use, so that `import simdiv` costs nothing.
_HOMES = {
    "CiderCorpus": "similarity.measures.cider_d",
    "InputError": "core.errors",
    "SimdivWarning": "core.errors",
    "WordVectorScorer": "sts.vectors.scorer",
    "annotator_competence": "stats.competence",
    "audit": "analysis.audit",
    "caption_similarity": "similarity.family",
    "clean_caption": "data.cleanup",
    "compare_systems": "analysis.compare",
    "cross_lingual_sts": "sts.family",
    "lexical_diversity": "diversity.family",
    "load": "hub.loading",
    "load_dataset": "data.public.loading",
    "read_captions": "data.captions",
    "read_pairs": "data.sentence_pairs",
    "read_system": "data.predictions",
    "sample_pairs": "data.sources",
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
