"""The matrix products of the packed forward pass, which are nearly all of its work."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from simdiv.core.torch_private import onednn_linear

Product = Callable[[Tensor], Tensor]


def product(weight: Tensor, bias: Tensor, dtype: torch.dtype, *, gelu: bool) -> Product:
    """A linear layer that multiplies in `dtype`."""
    weight, bias, activation = weight.to(dtype), bias.to(dtype), nn.GELU() if gelu else nn.Identity()
    if multiply := onednn_linear(weight, bias, gelu=gelu):
        return lambda tokens: multiply(tokens.to(dtype))
    return _public_product(weight, bias, activation)


def _public_product(weight: Tensor, bias: Tensor, activation: Product) -> Product:
    return lambda tokens: activation(functional.linear(tokens.to(weight.dtype), weight, bias))
