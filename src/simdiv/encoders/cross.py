"""Cross-encoders, which read the two texts of a pair together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats, number_distinct
from simdiv.core.errors import InputError
from simdiv.core.ranks import split_among_ranks
from simdiv.encoders.base import plain
from simdiv.encoders.runtime import inference


def cross_scores(model: Any, first: Sequence[str], second: Sequence[str]) -> Floats:
    """What the model's own `predict` gives for each pair."""
    if model.config.num_labels != 1:
        raise InputError(f"The cross-encoder gives {model.config.num_labels} scores for a pair, but one is expected.")
    pairs, places = number_distinct(zip(map(plain, first), map(plain, second), strict=True))

    def score(part: slice) -> Floats:
        with inference(model.device, model):
            return np.array(model.predict(pairs[part], show_progress_bar=False) if pairs[part] else [], float)

    return split_among_ranks(len(pairs), score)[places]
