"""sBERT (Reimers and Gurevych 2019): the cosine of two sentence embeddings; the mean over references."""

from dataclasses import dataclass
from typing import Any

from simdiv.core.keys import Key
from simdiv.measures.measure import option
from simdiv.measures.pair_measure import PairMeasure
from simdiv.measures.pair_scorers import Context

DEFAULT_SBERT = "sentence-transformers/paraphrase-MiniLM-L6-v2"


@dataclass(frozen=True)
class Sbert(PairMeasure):
    name, position, sets, telling = "sbert", 60, ("default", "all"), 4
    keys = (Key(name, "sBERT", "How close two captions are in meaning: 1 is the same, near 0 unrelated.", (-1, 1)),)

    model: Any = option("sbert_model", str, "a Hub name or a folder")

    def scorer(self, context: Context) -> Any:
        return DEFAULT_SBERT if self.model is None else self.model
