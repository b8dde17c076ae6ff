"""Any model that sentence-transformers has loaded."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from simdiv.encoders.batching import token_limit
from simdiv.encoders.packed import plain_bert
from simdiv.encoders.readability import readability_of
from simdiv.encoders.sentence_model import SentenceModel, chosen_prompt

_STATES = "last_hidden_state"
_PLAIN_HEADS = ("Pooling", "Dense", "Normalize", "LayerNorm")


def sentence_model_of(model: Any, prompt: str | None) -> SentenceModel:
    transformer = getattr(model[0], "auto_model", None)
    prompt = chosen_prompt(model.prompts, model.default_prompt_name, prompt)
    return SentenceModel(
        model.tokenizer if transformer else None,
        readability_of(model),
        model.device,
        token_limit(transformer, model.max_seq_length) if transformer else 0,
        prompt,
        plain_bert(transformer) if _is_plain(model, transformer, prompt) else None,
        partial(_through_heads, model),
        model,
        _scores_pairs(getattr(transformer, "config", None)),
    )


def _is_plain(model: Any, transformer: Any, prompt: str) -> bool:
    """Whether the model is no more than a tokeniser, a float32 transformer, and pooling over all its tokens."""
    first, *heads = model
    modalities = getattr(first, "modality_config", {})  # older releases take only text
    return (
        type(first).__name__ == "Transformer"
        and getattr(transformer, "dtype", None) == torch.float32
        and not getattr(first, "processing_kwargs", None)
        and not first.do_lower_case
        and "message" not in modalities
        and modalities.get("text", {}).get("method_output_name", _STATES) == _STATES
        and all(type(head).__name__ in _PLAIN_HEADS for head in heads)
        and (not prompt or all(getattr(head, "include_prompt", True) for head in heads))
    )


def _through_heads(model: Any, states: Tensor) -> Tensor:
    features = {"token_embeddings": states, "attention_mask": states.new_ones(states.shape[:2], dtype=torch.long)}
    for head in list(model)[1:]:
        features = head(features)
    return features["sentence_embedding"][:, : model.truncate_dim]


def _scores_pairs(config: Any) -> bool:
    """Loaded as an encoder of sentences, such a model loses its head, and its vectors mean nothing."""
    classifies = any(name.endswith("SequenceClassification") for name in getattr(config, "architectures", None) or ())
    return classifies and config.num_labels == 1
