"""sBERT, cut to a tenth where there is a fluency error: the penalty of Zhou et al. 2022, with our own check."""

from dataclasses import dataclass

import numpy as np

from simdiv.core.keys import Key
from simdiv.measures.batches import Scoring
from simdiv.measures.measure import Measure, Parts
from simdiv.measures.similarity.fluency import Fluency
from simdiv.measures.similarity.sbert import Sbert
from simdiv.stats.outcome import Outcome
from simdiv.stats.statistic import Statistic

_KEPT = 0.1


@dataclass(frozen=True)
class SbertFluent(Measure):
    name, position, sets = "sbert_fluent", 90, ("default", "all")
    keys = (Key(name, "sBERT, fluent", "sBERT, cut to a tenth for a caption with a fluency error.", (-1, 1)),)

    sbert: Sbert = Sbert()
    fluency: Fluency = Fluency()

    def score(self, batch: Scoring, parts: Parts) -> Outcome:
        cosines, flagged = parts["sbert"].per_item("sbert"), parts["fluency"].per_item("fluency_errors")
        # The minimum keeps the penalty from raising a negative cosine.
        penalised = np.where(flagged, np.minimum(cosines, cosines * _KEPT), cosines)
        return Outcome({"sbert_fluent": Statistic.mean(penalised)})
