"""The paper's five linear transformations. Rows are words, and `x @ T` takes the source space to the target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simdiv.core.arrays import Floats
from simdiv.core.options import Settings, require_fraction, require_whole
from simdiv.core.progress import progress


@dataclass(frozen=True)
class Ranking(Settings):
    """The settings of RT and ORT. `benchmarks/ranking_settings.py` chose the defaults on held-out words."""

    margin: float = 0.2
    negatives: int = 10
    epochs: int = 5
    learning_rate: float = 0.001
    batch_size: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("negatives", "epochs", "batch_size"):
            require_whole(name, getattr(self, name))
        require_fraction("learning_rate", self.learning_rate)

    def describe(self, method: str) -> str:
        """The method's name, with these settings if it uses them."""
        settings = [f"{name}={value}" for name, value in vars(self).items()] if method in ("rt", "ort") else []
        return ",".join([method, *settings])


def least_squares(x: Floats, y: Floats) -> Floats:
    """LS."""
    return np.linalg.lstsq(x.astype(float), y.astype(float))[0]


def orthogonal(x: Floats, y: Floats) -> Floats:
    """OT: with XᵀY = U Σ Vᵀ, T = U Vᵀ."""
    u, _, v_transposed = np.linalg.svd(x.T.astype(float) @ y)
    return u @ v_transposed


def canonical_correlation(x: Floats, y: Floats) -> Floats:
    """CCA: with A and B the projections onto the canonical directions, T = A B⁺."""
    (white_x, to_white_x), (white_y, to_white_y) = _whitened(x), _whitened(y)
    u, _, v_transposed = np.linalg.svd(white_x.T @ white_y, full_matrices=False)
    return to_white_x @ u @ np.linalg.pinv(to_white_y @ v_transposed.T)


def _whitened(data: Floats) -> tuple[Floats, Floats]:
    u, spread, v_transposed = np.linalg.svd(data - data.mean(axis=0, dtype=float), full_matrices=False)
    kept = spread > spread[0] * 1e-6
    return u[:, kept], v_transposed[kept].T / spread[kept]


def ranking(x: Floats, y: Floats, settings: Ranking, *, both_ways: bool = False) -> Floats:
    """RT: Adam on the ranking loss, starting from OT. ORT, `both_ways`, adds the same loss backwards with Tᵀ."""
    import torch

    random = np.random.default_rng(settings.seed)
    with torch.inference_mode(False), torch.enable_grad(), progress("ranking", settings.epochs, "epoch") as advance:
        transformation = torch.from_numpy(orthogonal(x, y).astype(np.float32)).requires_grad_()
        optimizer = torch.optim.Adam([transformation], lr=settings.learning_rate)
        for _ in range(settings.epochs):
            for batch in np.array_split(random.permutation(len(x)), -(-len(x) // settings.batch_size)):
                source, target = (torch.from_numpy(side[batch].astype(np.float32)) for side in (x, y))
                loss = _ranking_loss(source @ transformation, target, settings)
                if both_ways:
                    loss = loss + _ranking_loss(target @ transformation.T, source, settings)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            advance(1)
    return transformation.detach().numpy().astype(float)


def _ranking_loss(mapped: Any, right: Any, settings: Ranking) -> Any:
    """Σᵢ Σⱼ max(0, γ + ‖xᵢT − yᵢ‖ − ‖xᵢT − yⱼ‖), over the j with the smallest ‖xᵢT − yⱼ‖ − ‖yᵢ − yⱼ‖."""
    import torch

    distances = torch.cdist(mapped, right)
    with torch.no_grad():
        apart = torch.cdist(right, right)
        # Words that share their translation are not each other's negatives.
        intrusion = (distances - apart).masked_fill_(apart < 0.01, torch.inf)
        closest = intrusion.topk(min(settings.negatives, len(right)), largest=False, sorted=False)
    hinge = (settings.margin + distances.diagonal()[:, None] - distances.gather(1, closest.indices)).relu()
    return (hinge * closest.values.isfinite()).sum()


TRANSFORMATIONS: dict[str, Callable[[Floats, Floats, Ranking], Floats]] = {
    "ls": lambda x, y, _: least_squares(x, y),
    "cca": lambda x, y, _: canonical_correlation(x, y),
    "ot": lambda x, y, _: orthogonal(x, y),
    "rt": ranking,
    "ort": lambda x, y, settings: ranking(x, y, settings, both_ways=True),
}
