"""Every call into torch's private parts. Where one is missing, its caller takes the public path."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def rendezvous_store() -> Any:
    """The key-value store through which the ranks found each other, or None."""
    return getattr(torch.distributed.distributed_c10d, "_get_default_store", lambda: None)()


def cpu_has_bfloat16() -> bool:
    if hasattr(torch.cpu, "_is_avx512_bf16_supported"):
        return torch.cpu._is_avx512_bf16_supported()
    return bool(getattr(torch.cpu, "get_capabilities", dict[str, bool])().get("avx512_bf16"))


def onednn_linear(weight: Tensor, bias: Tensor, *, gelu: bool) -> Callable[[Tensor], Tensor] | None:
    """A linear layer whose weights are laid out once for oneDNN, or None."""
    reorder, multiply = (
        getattr(torch.ops.mkldnn, name, None) for name in ("_reorder_linear_weight", "_linear_pointwise")
    )
    if not (weight.is_cpu and torch.backends.mkldnn.is_available() and reorder and multiply):
        return None
    laid_out, (activation, variant) = reorder(weight, 1024), ("gelu", "none") if gelu else ("none", "")
    return lambda tokens: multiply(tokens, laid_out, bias, activation, [], variant)
