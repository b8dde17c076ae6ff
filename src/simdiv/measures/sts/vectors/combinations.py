"""The paper's three ways to compare two sentences, each given as its word vectors (rows) and their weights."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from simdiv.core.arrays import Floats

_SUBSPACE_RANK = 4


def linear_combination(a: Floats, a_weights: Floats, b: Floats, b_weights: Floats) -> float:
    """LC: the cosine of the weighted means."""
    return float(_unit(a_weights @ a) @ _unit(b_weights @ b))


def principal_angles(a: Floats, a_weights: Floats, b: Floats, b_weights: Floats) -> float:
    """PA: ‖U₁ᵀU₂‖_F, where U holds the top four singular vectors of a sentence's weighted word vectors."""
    return float(np.linalg.norm(_subspace(a * a_weights[:, None]) @ _subspace(b * b_weights[:, None]).T))


def optimal_matching(a: Floats, a_weights: Floats, b: Floats, b_weights: Floats) -> float:
    """OM: match words one to one for the greatest total cosine; average the two sides' weighted means."""
    cosines = _unit(a) @ _unit(b).T
    rows, columns = linear_sum_assignment(cosines, maximize=True)
    matched = cosines[rows, columns]
    return float(a_weights[rows] @ matched / a_weights.sum() + b_weights[columns] @ matched / b_weights.sum()) / 2


def _subspace(vectors: Floats) -> Floats:
    _, spread, directions = np.linalg.svd(vectors, full_matrices=False)
    # A repeated word adds no direction; the one that SVD reports for it is arbitrary.
    return directions[spread > spread[0] * 1e-10][:_SUBSPACE_RANK]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


COMBINATIONS: dict[str, Callable[[Floats, Floats, Floats, Floats], float]] = {
    "lc": linear_combination,
    "pa": principal_angles,
    "om": optimal_matching,
}
