"""The options of `caption_similarity`."""

from dataclasses import dataclass
from typing import Any

from simdiv.core.options import ModelOptions, require_whole

DEFAULT_SBERT = "sentence-transformers/paraphrase-MiniLM-L6-v2"
DEFAULT_BERTSCORE = "roberta-large"


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions(ModelOptions):
    measures: Any = None
    language: str = "en"
    sbert_model: Any = DEFAULT_SBERT
    bertscore_model: Any = DEFAULT_BERTSCORE
    bertscore_layer: int | None = None
    bertscore_idf: bool = False
    bertscore_rescale: bool = False
    cider_corpus: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bertscore_layer is not None:
            require_whole("bertscore_layer", self.bertscore_layer, least=0)
