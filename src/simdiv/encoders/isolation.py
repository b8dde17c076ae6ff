"""A training job's process-wide settings, put aside while our models load or run."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import torch

_FSDP_LOADING = "FSDP_CPU_RAM_EFFICIENT_LOADING"
_DEEPSPEED_CONFIG = "_hf_deepspeed_config_weak_ref"


@contextmanager
def torch_defaults() -> Iterator[None]:
    """New tensors are float32 and on the CPU, and products keep all of float32's bits."""
    # Only where it is needed: a device context slows every call into torch.
    with _FULL_FLOAT32, nullcontext() if torch.empty(0).is_cpu else torch.device("cpu"):
        yield


@contextmanager
def whole_weights() -> Iterator[None]:
    """Under ZeRO-3, transformers would split the weights among the ranks; under FSDP, read them on the first only."""
    from transformers.integrations import deepspeed

    with ExitStack() as restore:
        if getattr(deepspeed, _DEEPSPEED_CONFIG, None) is not None:  # it has a public setter, but no getter
            _set_for_now(restore, deepspeed, _DEEPSPEED_CONFIG, None)
        if _FSDP_LOADING in os.environ:
            restore.callback(os.environ.__setitem__, _FSDP_LOADING, os.environ.pop(_FSDP_LOADING))
        yield


class _FullFloat32:
    """All threads share these settings, so the last one to leave restores them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                with ExitStack() as restore:
                    _reset_default_dtype(restore)
                    _reset_precision(restore)
                    self._restore = restore.pop_all()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._restore.close()


_FULL_FLOAT32 = _FullFloat32()


def _reset_default_dtype(restore: ExitStack) -> None:
    if (dtype := torch.get_default_dtype()) != torch.float32:
        restore.callback(torch.set_default_dtype, dtype)
        torch.set_default_dtype(torch.float32)


def _reset_precision(restore: ExitStack) -> None:
    try:
        older = torch.get_float32_matmul_precision()
    except RuntimeError:  # torch refuses the question once the newer settings are in use
        older = "highest"
    newer = _precision_settings()
    if older == "highest" and all(setting.fp32_precision in ("none", "ieee") for setting in newer):
        return
    for setting in newer:  # with its parents cleared, each shows its own value and not one that it inherits
        _set_for_now(restore, setting, "fp32_precision", "none")
    if older != "highest":
        restore.callback(torch.set_float32_matmul_precision, older)
        torch.set_float32_matmul_precision("highest")


def _precision_settings() -> list[Any]:
    """What has an `fp32_precision`, parents first. Older releases have none."""
    backends: Any = torch.backends
    if not hasattr(backends, "fp32_precision"):
        return []
    return [backends, backends.cudnn, backends.cuda.matmul, backends.mkldnn.matmul, backends.mkldnn.conv]


def _set_for_now(restore: ExitStack, owner: Any, name: str, value: object) -> None:
    restore.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
