"""One vector for each sentence, from any sentence-transformers model."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache
from torch import Tensor
from torch.nn.functional import normalize

from simdiv.core.arrays import Floats, Ints
from simdiv.core.errors import InputError
from simdiv.core.store import Store
from simdiv.encoders.base import Encoded, Encoder
from simdiv.encoders.batching import run_in_batches, token_limit, tokenize
from simdiv.encoders.isolation import torch_defaults
from simdiv.encoders.loading import load_once
from simdiv.encoders.packed import Backbone, packed_backbone
from simdiv.encoders.readability import readability_of
from simdiv.encoders.runtime import inference, pick_device, pick_dtype

_STATES = "last_hidden_state"
_PLAIN_HEADS = ("Pooling", "Dense", "Normalize", "LayerNorm")


class SentenceEncoder(Encoder):
    pairs_per_block = 4096

    def __init__(self, model: Any, name: str, precision: str, prompt: str | None, *, frozen: bool) -> None:
        self._model = model
        chosen = model.default_prompt_name if prompt is None else prompt
        self.prompt: str = model.prompts.get(chosen, chosen) or ""
        self._transformer = getattr(model[0], "auto_model", None)
        dtype = pick_dtype(precision, model.device)
        self._backbone: Backbone | None = packed_backbone(self._transformer, dtype) if self._is_plain() else None
        limit = token_limit(self._transformer, model.max_seq_length) if self._transformer else 0
        if frozen and limit:
            model.max_seq_length = limit  # for its own pass; a caller's model is left as it is
        used = dtype if self._backbone else torch.float32
        super().__init__(name, model.device, used, limit, readability_of(model), frozen=frozen)

    @property
    def is_cross_encoder(self) -> bool:
        """Loaded as an encoder of sentences, such a model loses its head, and its vectors mean nothing."""
        config: Any = getattr(self._transformer, "config", None)
        classifies = any(
            name.endswith("SequenceClassification") for name in getattr(config, "architectures", None) or ()
        )
        return classifies and config.num_labels == 1

    def cosines(
        self, left: Sequence[str], right: Sequence[str], store: Store, *, left_is_passing: bool = False
    ) -> Floats:
        return self.compare(left, right, _cosines, store, left_is_passing=left_is_passing)

    def _is_plain(self) -> bool:
        """Whether the model is no more than a tokeniser, a float32 transformer, and pooling over all its tokens."""
        first, *heads = self._model
        modalities = getattr(first, "modality_config", {})  # older releases take only text
        return (
            type(first).__name__ == "Transformer"
            and getattr(self._transformer, "dtype", None) == torch.float32
            and not getattr(first, "processing_kwargs", None)
            and not first.do_lower_case
            and "message" not in modalities
            and modalities.get("text", {}).get("method_output_name", _STATES) == _STATES
            and all(type(head).__name__ in _PLAIN_HEADS for head in heads)
            and (not self.prompt or all(getattr(head, "include_prompt", True) for head in heads))
        )

    def _encode(self, texts: list[str]) -> list[Encoded]:
        rows: list[list[int]] = []
        cut = [False] * len(texts)
        if self.limit:
            rows, cut = tokenize(self._model.tokenizer, [self.prompt + text for text in texts], self.limit)
        with inference(self.device, self._model):
            vectors = run_in_batches(self._pooled, rows, self.device) if self._backbone else self._own_pass(texts)
        return [Encoded(text, vector, [], was_cut) for text, vector, was_cut in zip(texts, vectors, cut, strict=True)]

    def _pooled(self, groups: Sequence[Tensor]) -> list[Tensor]:
        assert self._backbone
        vectors = []
        for group, states in zip(groups, self._backbone(groups), strict=True):
            features = {"token_embeddings": states, "attention_mask": torch.ones_like(group)}
            for head in list(self._model)[1:]:
                features = head(features)
            vectors.append(normalize(features["sentence_embedding"][:, : self._model.truncate_dim]))
        return vectors

    def _own_pass(self, texts: list[str]) -> list[Floats]:
        vectors = self._model.encode(texts, prompt=self.prompt, convert_to_tensor=True, show_progress_bar=False)
        return list(map(np.array, normalize(vectors.float()).cpu().numpy()))


def sentence_encoder(model: Any, device: object, precision: str, prompt: str | None = None) -> SentenceEncoder:
    """From a Hub name, a folder, or a loaded model, which stays on its own device."""
    from sentence_transformers import SentenceTransformer

    if isinstance(model, SentenceTransformer):
        source = getattr(getattr(model[0], "auto_model", None), "name_or_path", "") or type(model).__name__
        if any(hasattr(weight, "ds_id") for weight in model.parameters()):
            raise InputError(f"DeepSpeed has split the weights of {source} among the ranks. Pass its name or folder.")
        with torch_defaults():
            return SentenceEncoder(model, f"loaded({source})", precision, prompt, frozen=False)
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"A model must be a name, a folder or a SentenceTransformer, not a {type(model).__name__}.")
    name, place = os.fspath(model), pick_device(device)

    def load(offline: bool) -> SentenceEncoder:
        # Without its list of modules, a model that is only partly cached would silently get mean pooling.
        names = (name, f"sentence-transformers/{name}")[: 1 if "/" in name else 2]
        cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        if offline and not any(try_to_load_from_cache(known, "modules.json", cache) for known in names):
            raise FileNotFoundError("the Hub cannot be reached, and the model is not in the cache.")
        loaded = SentenceTransformer(name, device=str(place), local_files_only=offline).float().eval()
        return SentenceEncoder(loaded, name, precision, prompt, frozen=True)

    return load_once(name, ("sentences", place, precision, prompt), load)


def _cosines(sentences: list[Encoded], left: Ints, right: Ints) -> Floats:
    if not sentences:
        return np.empty(0)
    vectors = np.array([sentence.vectors for sentence in sentences])
    return np.einsum("ij,ij->i", vectors[left], vectors[right]).clip(-1, 1).astype(float)
