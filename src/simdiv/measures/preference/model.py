"""From features to a score: the logistic function of their weighted sum."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.measures.preference.features import Features

WEIGHTS_FILE = files(__package__) / "weights.json"
_TEMPERATURE = 2  # at 1, good captions would crowd near the top, where a reward no longer tells them apart


@dataclass(frozen=True)
class Model:
    version: int  # in signatures; it rises whenever a feature or a weight changes
    intercept: float
    weights: dict[str, float]

    def scores(self, features: list[Features]) -> Floats:
        weights = [self.weights[name] for name in Features._fields]
        sums = self.intercept + np.reshape(features, (-1, len(weights))) @ weights
        return np.exp(-np.logaddexp(0, -sums / _TEMPERATURE))


@cache
def shipped_model() -> Model:
    return Model(**json.loads(WEIGHTS_FILE.read_text("utf-8")))
