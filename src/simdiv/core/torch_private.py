"""Every call into torch's private parts. Where one is missing, its caller takes the public path."""

import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def rendezvous_store() -> Any:
    """The key-value store through which the ranks found each other, or None."""
    if public := getattr(torch.distributed.group.WORLD, "get_group_store", None):
        return public()
    return getattr(torch.distributed.distributed_c10d, "_get_default_store", lambda: None)()


def cpu_has_bfloat16() -> bool:
    """In hardware, and not put out of oneDNN's reach by ONEDNN_MAX_CPU_ISA."""
    if not getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)():
        return False
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())


def onednn_linear(weight: Tensor, bias: Tensor, *, gelu: bool) -> Callable[[Tensor], Tensor] | None:
    """A linear layer whose weights are laid out once for oneDNN, or None."""
    reorder, multiply = (
        getattr(torch.ops.mkldnn, name, None) for name in ("_reorder_linear_weight", "_linear_pointwise")
    )
    if not (weight.is_cpu and torch.backends.mkldnn.is_available() and reorder and multiply):
        return None
    laid_out, (activation, variant) = reorder(weight, 1024), ("gelu", "none") if gelu else ("none", "")
    return lambda tokens: multiply(tokens, laid_out, bias, activation, [], variant)


def onednn_int8_linear(weight: Tensor, scales: Tensor, zero: int) -> Callable[[Tensor], Tensor]:
    """From unsigned bytes, less `zero`, to float32, through int8 weights with a scale for each output.

    torch's compiler emits these operators. They take plain tensors, not the deprecated quantised ones.
    """
    operators, zeros = torch.ops.onednn, torch.zeros(len(weight), dtype=torch.long)
    laid_out = operators.qlinear_prepack(weight, [1024, weight.shape[1]])
    return lambda tokens: operators.qlinear_pointwise(
        tokens, 1.0, zero, laid_out, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


def cpu_has_int8() -> bool:
    """Whether the operators are there, and exact where each two neighbouring weights add up to 128."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    firsts = torch.arange(64 * 32).view(64, 32) * 53 % 127 + 1
    weight = torch.stack([firsts, 128 - firsts], dim=2).flatten(1).to(torch.int8)
    try:
        sums = onednn_int8_linear(weight, torch.ones(64), 128)(torch.full((32, 64), 255, dtype=torch.uint8))
    except (AttributeError, RuntimeError):
        return False
    return bool((sums == 32 * 128 * (255 - 128)).all())
