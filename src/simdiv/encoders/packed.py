"""BERT and its close relatives, run on the tokens of many sentences laid end to end, with no padding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from simdiv.encoders.batching import tokenize
from simdiv.encoders.products import Product, product
from simdiv.encoders.runtime import inference

# Takes groups of equally long sentences, each (sentences, length), and gives each group's (sentences, length, width).
Backbone = Callable[[Sequence[Tensor]], list[Tensor]]

# Where a model keeps its layers, and where a layer keeps: query, key, value, attention output, its norm, the two
# feed-forward products, and their norm.
_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense output.dense output.LayerNorm",
)
_DISTILBERT = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.lin2 output_layer_norm",
)
_ROW_MULTIPLE = 32
# Integer products take their scales from this text, never from the caller's: scores must not depend on what came first.
# Each line is cut to 32 tokens, so that the pass has no idle rows.
_SAMPLE = (
    "A dog barks twice while cars pass on a wet road. Birds sing in the distance, as wind blows through the trees "
    "and a door is opened and closed again by a man",
    "someone is pouring water into a glass and then speaks while the engine of a large machine hums loudly in the "
    "background before it stops and rain falls on a metal roof",
    "Two women in red coats are walking past an old building. Music plays, and a crowd of 300 people laughs and "
    "claps as a train goes by and blows its horn",
    "a person walks on gravel as children talk and a bell rings. Ein Kind spielt im Garten. Il pleut sur la ville "
    "et le vent souffle très fort",
)
_FAMILIES = {
    "BertModel": "bert",
    "DistilBertModel": "distilbert",
    **dict.fromkeys(("RobertaModel", "XLMRobertaModel", "CamembertModel"), "roberta"),
}


@dataclass(frozen=True)
class Bert:
    """All that the forward pass needs. `weight` takes the names that transformers gives to parameters."""

    family: str  # "bert", "distilbert" or "roberta"
    weight: Callable[[str], Tensor]
    layers: int
    heads: int
    epsilon: float
    padding_id: int

    @property
    def positions(self) -> int:
        """RoBERTa counts from after the padding's id."""
        skipped = self.padding_id + 1 if self.family == "roberta" else 0
        return len(self.weight("embeddings.position_embeddings.weight")) - skipped

    def norm(self, name: str) -> Callable[[Tensor], Tensor]:
        scale, shift = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return partial(functional.layer_norm, normalized_shape=scale.shape, weight=scale, bias=shift, eps=self.epsilon)

    def linear(self, *names: str, dtype: torch.dtype, gelu: bool = False) -> Product:
        """Linear layers side by side as one product."""
        parts = ([self.weight(f"{name}.{part}") for name in names] for part in ("weight", "bias"))
        weight, bias = (torch.cat(tensors) if len(tensors) > 1 else tensors[0] for tensors in parts)
        return product(weight, bias, dtype, gelu=gelu)


def plain_bert(model: Any) -> Bert | None:
    """Of a transformers model; None if it is anything but a plain member of the family."""
    config = model.config
    if (
        (family := _FAMILIES.get(type(model).__name__)) is None
        or not type(model).__module__.startswith("transformers.models.")
        or not type(model.embeddings).__module__.startswith("transformers.models.")
        or getattr(config, "hidden_act", getattr(config, "activation", None)) != "gelu"
        or getattr(config, "position_embedding_type", "absolute") != "absolute"
        or getattr(config, "is_decoder", False)
    ):
        return None
    stack, names = _layout(family)
    layers = model.get_submodule(stack)
    parts = [*model.embeddings.children(), *(layer.get_submodule(name) for layer in layers for name in names)]
    # Adapters and quantisers swap these parts for their own.
    if any(type(part) not in (nn.Linear, nn.LayerNorm, nn.Embedding, nn.Dropout) for part in parts):
        return None
    heads, epsilon = config.num_attention_heads, model.embeddings.LayerNorm.eps
    return Bert(family, lambda name: attrgetter(name)(model).detach(), len(layers), heads, epsilon, config.pad_token_id)


def backbone_of(model: Any, tokenizer: Any, dtype: torch.dtype) -> tuple[Backbone, torch.dtype]:
    """For a `Bert` or a transformers model: the packed pass if it can take it, and the type that it multiplies in."""
    if bert := model if isinstance(model, Bert) else plain_bert(model):
        return PackedBert(bert, tokenizer, dtype), dtype
    return lambda groups: [model(input_ids=group)[0] for group in groups], torch.float32


def _layout(family: str) -> tuple[str, list[str]]:
    stack, names = _DISTILBERT if family == "distilbert" else _BERT
    return stack, names.split()


class _Embeddings:
    def __init__(self, bert: Bert) -> None:
        self.words, self.positions = (bert.weight(f"embeddings.{of}_embeddings.weight") for of in ("word", "position"))
        self.segment = 0 if bert.family == "distilbert" else bert.weight("embeddings.token_type_embeddings.weight")[0]
        self.padding_id = bert.padding_id if bert.family == "roberta" else None
        self.norm = bert.norm("embeddings.LayerNorm")

    def __call__(self, ids: Tensor) -> Tensor:
        if self.padding_id is None:
            positions = self.positions[: ids.shape[1]]
        else:  # RoBERTa gives no position to a padding token, even within a text
            counted = ids != self.padding_id
            positions = functional.embedding(counted.cumsum(dim=1) * counted + self.padding_id, self.positions)
        return self.norm(functional.embedding(ids, self.words) + self.segment + positions)


class _Layer:
    """Only the products run in `dtype`: the residual stream, which holds the outliers, stays in float32."""

    def __init__(self, bert: Bert, number: int, dtype: torch.dtype) -> None:
        stack, names = _layout(bert.family)
        query, key, value, merge, first_norm, widen, narrow, last_norm = (f"{stack}.{number}.{name}" for name in names)
        self.heads = bert.heads
        self.project = bert.linear(query, key, value, dtype=dtype)
        self.merge = bert.linear(merge, dtype=dtype)
        self.widen = bert.linear(widen, dtype=dtype, gelu=True)
        self.narrow = bert.linear(narrow, dtype=dtype)
        self.attention_norm, self.output_norm = bert.norm(first_norm), bert.norm(last_norm)

    def __call__(self, tokens: Tensor, groups: Sequence[Tensor]) -> Tensor:
        tokens = self.attention_norm(tokens.add_(self.merge(self._attend(self.project(tokens), groups))))
        return self.output_norm(tokens.add_(self.narrow(self.widen(tokens))))

    def _attend(self, projected: Tensor, groups: Sequence[Tensor]) -> Tensor:
        if projected.is_cpu:
            projected = projected.float()  # on short sentences, a CPU's 16-bit attention is the slower one
        contexts = []
        for group, part in zip(groups, _by_group(projected, groups), strict=True):
            query, key, value = part.view(*group.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            context = functional.scaled_dot_product_attention(query, key, value)
            contexts.append(context.transpose(1, 2).reshape(group.numel(), -1))
        return _end_to_end(contexts)


class PackedBert:
    def __init__(self, bert: Bert, tokenizer: Any, dtype: torch.dtype) -> None:
        self.embeddings = _Embeddings(bert)
        self.layers = [_Layer(bert, number, dtype) for number in range(bert.layers)]
        if dtype == torch.int8:
            rows, _ = tokenize(tokenizer, list(_SAMPLE), min(_ROW_MULTIPLE, bert.positions))
            with inference(torch.device("cpu")):
                self([torch.tensor([row]) for row in rows])

    def __call__(self, groups: Sequence[Tensor]) -> list[Tensor]:
        tokens = _end_to_end([self.embeddings(group).flatten(0, 1) for group in groups])
        for layer in self.layers:
            tokens = layer(tokens, groups)
        return _by_group(tokens, groups)


def _end_to_end(parts: list[Tensor]) -> Tensor:
    """With a few idle rows at the end: oneDNN compiles and keeps a kernel for every new size, which adds up."""
    idle = -sum(map(len, parts)) % _ROW_MULTIPLE
    return torch.cat([*parts, parts[0].new_zeros(idle, parts[0].shape[1])])


def _by_group(tokens: Tensor, groups: Sequence[Tensor]) -> list[Tensor]:
    sizes = [group.numel() for group in groups]
    parts = tokens[: sum(sizes)].split(sizes)
    return [part.view(*group.shape, -1) for group, part in zip(groups, parts, strict=True)]
