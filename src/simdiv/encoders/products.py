"""The matrix products of the packed forward pass, which are nearly all of its work."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from simdiv.core.torch_private import onednn_int8_linear, onednn_linear

Product = Callable[[Tensor], Tensor]

_TINY = 1e-12
_OUTLIERS = 16
_SMOOTHING = 0.6


def product(weight: Tensor, bias: Tensor, dtype: torch.dtype, *, gelu: bool) -> Product:
    """A linear layer that multiplies in `dtype`."""
    activation = nn.GELU() if gelu else nn.Identity()
    if dtype == torch.int8:
        return _Int8Product(weight, bias, activation)
    weight, bias = weight.to(dtype), bias.to(dtype)
    if multiply := onednn_linear(weight, bias, gelu=gelu):
        return lambda tokens: multiply(tokens.to(dtype))
    return _public_product(weight, bias, activation)


def _public_product(weight: Tensor, bias: Tensor, activation: Product) -> Product:
    return lambda tokens: activation(functional.linear(tokens.to(weight.dtype), weight, bias))


class _Int8Product:
    """x W' + b = ((x - centre) / spread) (W spread)' + (W centre + b), with both factors rounded to integers.

    A few channels of x are far larger than the rest, and would take up the integers' whole range. The worst stay in
    float32 (Dettmers et al. 2022), and the spread evens out the others (SmoothQuant, Xiao et al. 2023). All that is
    chosen on the first input, which is a fixed sample. Each token has its own scale and integers add up exactly, so a
    token's result does not depend on its batch.
    """

    def __init__(self, weight: Tensor, bias: Tensor, activation: Product) -> None:
        self._weight: Tensor | None = weight
        self._bias, self._activation = bias, activation

    def __call__(self, tokens: Tensor) -> Tensor:
        if self._weight is not None:
            self._calibrate(self._weight, tokens)
            self._weight = None
        tokens = tokens - self._centre
        unrounded = self._multiply_outliers(tokens.index_select(1, self._outliers))
        tokens.mul_(self._shrink)
        above, below = tokens.amax(dim=1, keepdim=True), -tokens.amin(dim=1, keepdim=True)
        scales = torch.maximum(above / (255 - self._zero), below / self._zero).clamp_(min=_TINY)
        # The cast rounds down, and is faster by way of int16.
        integers = tokens.mul_(1 / scales).add_(self._zero + 0.5).to(torch.int16).to(torch.uint8)
        return self._activation(self._multiply(integers).mul_(scales).add_(unrounded))

    def _calibrate(self, weight: Tensor, sample: Tensor) -> None:
        """Every process must round alike, so no sum here depends on how threads share it."""
        self._centre = sample.double().mean(dim=0).float()
        sample = sample - self._centre
        weight_sizes = weight.square().mean(dim=0, dtype=torch.float64).float().sqrt().clamp(min=_TINY)
        self._outliers = (_sizes(sample) * weight_sizes).topk(min(_OUTLIERS, weight.shape[1] // 2)).indices
        bias = self._bias + (weight * self._centre).sum(dim=1)
        self._multiply_outliers = product(weight[:, self._outliers], bias, torch.float32, gelu=False)

        sizes = _sizes(sample.index_fill_(1, self._outliers, 0))
        spread = sizes**_SMOOTHING / weight_sizes ** (1 - _SMOOTHING)
        self._shrink = (1 / spread).index_fill_(0, self._outliers, 0)
        sample.mul_(self._shrink)
        # The byte that stands for 0. GELU's outputs are mostly above their centre, and need few bytes below it.
        above, below = sample.amax(dim=1), -sample.amin(dim=1)
        self._zero = int((255 * below / (above + below + _TINY)).median().clamp(32, 224))

        weight = weight * spread.index_fill_(0, self._outliers, 0)
        # Without VNNI, x86 adds each two neighbouring products in 16 bits, where 255 x 128 just fits.
        pairs = weight[:, 0:-1:2] + weight[:, 1::2]
        scales = torch.maximum(weight.abs().amax(dim=1), pairs.abs_().amax(dim=1)).clamp_(min=_TINY) / 127
        self._multiply = onednn_int8_linear(weight.div_(scales[:, None]).round_().to(torch.int8), scales, self._zero)


def _sizes(sample: Tensor) -> Tensor:
    """Each channel's largest share of a token. One that the sample leaves quiet may be loud in other text."""
    sizes = functional.normalize(sample).abs().amax(dim=0)
    return sizes.clamp(min=sizes.median().clamp(min=_TINY))
