"""A fitted mapping between two spaces: how good it is, and its file."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from simdiv.core.archives import checked_zip
from simdiv.core.arrays import Floats
from simdiv.core.errors import InputError
from simdiv.core.files import FilePath, existing_file, replacing
from simdiv.measures.sts.vectors.dictionary import Translations
from simdiv.measures.sts.vectors.space import Space
from simdiv.measures.sts.vectors.transformations import TRANSFORMATIONS, Ranking

FORMAT_VERSION = 1
_MAX_BYTES = 1 << 30
_NEIGHBOURS = 10
_QUERY_BLOCK = 200


@dataclass(frozen=True, eq=False)
class Mapping:
    matrix: Floats
    method: str  # with its settings, for signatures
    spaces: tuple[str, str]  # the fingerprints of source and target

    @classmethod
    def fit(cls, method: str, entries: Translations, source: Space, target: Space, settings: Ranking) -> Self:
        """Each word counts once, with its first translation."""
        x, y = source.vectors[[row for row, _ in entries]], target.vectors[[rows[0] for _, rows in entries]]
        described = f"{settings.describe(method)},words={len(entries)}"
        return cls(TRANSFORMATIONS[method](x, y, settings), described, (source.fingerprint, target.fingerprint))

    def quality(self, held_out: Translations, source: Space, target: Space) -> dict[str, float]:
        """Word-translation precision among all target words, and hubness.

        Hubness is the skewness of how often each target word is among a mapped word's ten nearest.
        """
        import torch

        queries = torch.from_numpy((source.vectors[[row for row, _ in held_out]] @ self.matrix).astype(np.float32))
        words = torch.from_numpy(target.vectors)
        blocks = [(block @ words.T).topk(min(_NEIGHBOURS, len(words))).indices for block in queries.split(_QUERY_BLOCK)]
        nearest = torch.cat(blocks).numpy()
        hits = np.array([np.isin(found, right) for found, (_, right) in zip(nearest, held_out, strict=True)])
        excess = np.bincount(nearest.ravel(), minlength=len(words)) - nearest.size / len(words)
        return {
            "precision_at_1": float(hits[:, 0].mean()),
            "precision_at_10": float(hits.any(axis=1).mean()),
            "hubness": float((excess**3).mean() / excess.std() ** 3) if excess.any() else 0.0,
            "held_out_words": len(held_out),
        }

    def save(self, path: FilePath) -> None:
        """As a NumPy `.npz` archive with the arrays `simdiv_mapping` (the format's version), and this one's fields."""
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, simdiv_mapping=FORMAT_VERSION, matrix=self.matrix, method=self.method, spaces=self.spaces)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        file = existing_file(path, _MAX_BYTES)
        with checked_zip(file, _MAX_BYTES):
            try:
                with np.load(file, allow_pickle=False) as arrays:
                    return cls._of(arrays)
            except (ValueError, TypeError, KeyError, MemoryError) as error:
                raise InputError(f"{path} cannot be read as a saved mapping: {error}") from error

    @classmethod
    def _of(cls, arrays: Any) -> Self:
        if (version := int(arrays["simdiv_mapping"])) != FORMAT_VERSION:
            raise ValueError(f"it has format {version}, and this simdiv reads {FORMAT_VERSION}; upgrade simdiv")
        source, target = map(str, arrays["spaces"])
        matrix = arrays["matrix"].astype(float)
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
            raise ValueError("its matrix is not a square of finite numbers")
        return cls(matrix, str(arrays["method"]), (source, target))
