"""sBERT, cut to a tenth where there is a fluency error: the penalty of Zhou et al. 2022, with our own check."""

import numpy as np

from simdiv.measures.batches import Scoring
from simdiv.measures.similarity import fluency, sbert
from simdiv.stats.statistic import Statistic

ENGLISH_ONLY = True
_KEPT = 0.1


def score(batch: Scoring) -> dict[str, Statistic]:
    cosines = batch.once(sbert.per_prediction)
    # The minimum keeps the penalty from raising a negative cosine.
    penalised = np.where(batch.once(fluency.flagged), np.minimum(cosines, cosines * _KEPT), cosines)
    return {"sbert_fluent": Statistic.mean(penalised)}
