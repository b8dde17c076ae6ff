"""The share of captions in which the fluency check finds an error."""

import numpy as np

from simdiv.core.arrays import Flags
from simdiv.measures.batches import Batch
from simdiv.stats.statistic import Statistic
from simdiv.text.fluency.rules import RULES_VERSION, fluency_errors

ENGLISH_ONLY = True


def score(batch: Batch) -> dict[str, Statistic]:
    return {"fluency_errors": Statistic.mean(batch.once(flagged))}


agree = score


def flagged(batch: Batch) -> Flags:
    errors = {text: fluency_errors(text) for text in set(batch.texts)}
    batch.settings["fluency"] = f"v{RULES_VERSION}"
    batch.evidence["fluency"] = lambda: [list(errors[text]) for text in batch.texts]
    return np.array([bool(errors[text]) for text in batch.texts])
