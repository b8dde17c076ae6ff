"""BERT and its close relatives, run on the tokens of many sentences laid end to end, with no padding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from simdiv.core.torch_private import onednn_linear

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
_LAYOUTS = {
    **dict.fromkeys(("BertModel", "RobertaModel", "XLMRobertaModel", "CamembertModel"), _BERT),
    "DistilBertModel": _DISTILBERT,
}


def packed_backbone(model: Any, dtype: torch.dtype) -> Backbone | None:
    """The fast path for this model, or None if it is anything but a plain member of the family."""
    config = model.config
    if (
        type(model).__name__ not in _LAYOUTS
        or not type(model).__module__.startswith("transformers.models.")
        or getattr(config, "hidden_act", getattr(config, "activation", None)) != "gelu"
        or getattr(config, "position_embedding_type", "absolute") != "absolute"
        or getattr(config, "is_decoder", False)
    ):
        return None
    stack, names = _LAYOUTS[type(model).__name__]
    layers = [[layer.get_submodule(name) for name in names.split()] for layer in model.get_submodule(stack)]
    # Adapters and quantisers swap these parts for their own.
    if any(type(part) not in (nn.Linear, nn.LayerNorm) for parts in layers for part in parts):
        return None
    return _PackedBert(model.embeddings, [_Layer(parts, config.num_attention_heads, dtype) for parts in layers])


class _Product:
    """Linear layers side by side as one product."""

    def __init__(self, *layers: nn.Linear, dtype: torch.dtype, gelu: bool = False) -> None:
        weight = torch.cat([layer.weight.detach() for layer in layers]).to(dtype)
        bias = torch.cat([layer.bias.detach() for layer in layers]).to(dtype)
        activation = nn.GELU() if gelu else nn.Identity()
        self.dtype = dtype
        self.multiply = onednn_linear(weight, bias, gelu=gelu) or (
            lambda tokens: activation(functional.linear(tokens, weight, bias))
        )

    def __call__(self, tokens: Tensor) -> Tensor:
        return self.multiply(tokens.to(self.dtype))


class _Layer:
    """Only the products run in `dtype`: the residual stream, which holds the outliers, stays in float32."""

    def __init__(self, parts: list[Any], heads: int, dtype: torch.dtype) -> None:
        query, key, value, merge, self.attention_norm, widen, narrow, self.output_norm = parts
        self.heads = heads
        self.project = _Product(query, key, value, dtype=dtype)
        self.merge = _Product(merge, dtype=dtype)
        self.widen = _Product(widen, dtype=dtype, gelu=True)
        self.narrow = _Product(narrow, dtype=dtype)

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


@dataclass
class _PackedBert:
    embeddings: nn.Module
    layers: list[_Layer]

    def __call__(self, groups: Sequence[Tensor]) -> list[Tensor]:
        tokens = _end_to_end([self.embeddings(input_ids=group).flatten(0, 1) for group in groups])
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
