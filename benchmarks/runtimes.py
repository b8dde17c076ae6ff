"""Other ways to run the encoders, against packed PyTorch: time, set-up time, and how far the scores move.

It needs packages that simdiv does not: pip install onnx onnxruntime openvino

python -m benchmarks.runtimes
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks import data
from simdiv.encoders import packed
from simdiv.encoders.batching import run_in_batches

MODELS = (("sentence-transformers/paraphrase-MiniLM-L6-v2", 6, 300), ("roberta-large", 17, 50))  # layers, clips
_OUTLIER_CHANNELS = 16


class Int8Product:
    """int8 with a scale for each token and each output; the input's largest channels stay in float32."""

    def __init__(self, *layers: torch.nn.Linear, dtype: torch.dtype, gelu: bool = False) -> None:
        self.weight = torch.cat([layer.weight for layer in layers])
        self.bias, self.gelu, self.outliers = torch.cat([layer.bias for layer in layers]), gelu, None

    def __call__(self, tokens: torch.Tensor) -> torch.Tensor:
        if self.outliers is None:  # calibrated on the first batch
            self.outliers = tokens.abs().amax(dim=0).topk(_OUTLIER_CHANNELS).indices
            self.exact = self.weight[:, self.outliers].T.contiguous()
            self.scales = self.weight.abs().amax(dim=1) / 127
            self.weight = (self.weight / self.scales[:, None]).round().to(torch.int8).T
        rest = tokens.index_fill(1, self.outliers, 0)
        scales = rest.abs().amax(dim=1, keepdim=True) / 127
        product = torch._int_mm(rest.div_(scales).round_().to(torch.int8), self.weight) * scales
        product = torch.addcmul(self.bias, product, self.scales).addmm_(tokens[:, self.outliers], self.exact)
        return torch.nn.functional.gelu(product) if self.gelu else product


class LastStates(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids)[0]


def exported(model: Any, folder: str) -> str:
    path = str(Path(folder, "model.onnx"))
    axes = {"ids": {0: "sentences", 1: "tokens"}}
    example = (torch.full((2, 8), 5),)
    torch.onnx.export(LastStates(model).eval(), example, path, input_names=["ids"], dynamic_axes=axes, dynamo=False)
    return path


def group_by_group(run: Callable[[np.ndarray], np.ndarray]) -> packed.Backbone:
    return lambda groups: [torch.from_numpy(np.array(run(group.numpy()))) for group in groups]


def onnx_runtime(model: Any, folder: str, *, int8: bool = False) -> packed.Backbone:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    path = exported(model, folder)
    if int8:
        quantize_dynamic(path, path := path + ".int8", per_channel=True, op_types_to_quantize=["MatMul"])
    session = onnxruntime.InferenceSession(path)
    return group_by_group(lambda ids: session.run(None, {"ids": ids})[0])


def open_vino(model: Any, folder: str) -> packed.Backbone:
    import openvino

    compiled = openvino.Core().compile_model(exported(model, folder), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return group_by_group(lambda ids: compiled(ids)[0])


def outlier_int8(model: Any, _: str) -> Any:
    with mock.patch.object(packed, "_Product", Int8Product):
        return packed.packed_backbone(model, torch.float32)


RUNTIMES: dict[str, Callable[[Any, str], Any]] = {
    "packed PyTorch, float32": lambda model, _: packed.packed_backbone(model, torch.float32),
    "packed PyTorch, bfloat16": lambda model, _: packed.packed_backbone(model, torch.bfloat16),
    "packed PyTorch, int8 with outliers kept": outlier_int8,
    "ONNX Runtime, float32": onnx_runtime,
    "ONNX Runtime, dynamic int8": lambda model, folder: onnx_runtime(model, folder, int8=True),
    "OpenVINO, float32": open_vino,
}


def neighbour_scores(states: Sequence[np.ndarray], *, pooled: bool) -> np.ndarray:
    """sBERT's cosine, or BERTScore's precision, of each caption with the next."""
    rows = [state.mean(axis=0, keepdims=True) if pooled else state[1:-1] for state in states]
    units = [row / np.linalg.norm(row, axis=1, keepdims=True) for row in rows]
    return np.array([(one @ other.T).max(axis=1).mean() for one, other in pairwise(units)])


@torch.no_grad()
def main() -> None:
    print("| model | runtime | set-up, s | encoding, s | mean moves | one score moves |\n|---|---|---:|---:|---:|---:|")
    for name, layers, clips in MODELS:
        texts = [" " + caption for clip in data.clotho("validation")[:clips] for caption in clip]
        rows = AutoTokenizer.from_pretrained(name)(texts)["input_ids"]
        model, exact = AutoModel.from_pretrained(name, num_hidden_layers=layers).eval(), None
        for runtime, make in RUNTIMES.items():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                backbone = make(model, folder)
                run_in_batches(backbone, rows[:60], torch.device("cpu"))
                ready = time.perf_counter()
                states = run_in_batches(backbone, rows, torch.device("cpu"))
                times = f"{ready - start:.1f} | {time.perf_counter() - ready:.2f}"
            scores = neighbour_scores(states, pooled="MiniLM" in name)
            exact = scores if exact is None else exact
            moves = f"{abs((scores - exact).mean()):.4f} | {np.abs(scores - exact).max():.4f}"
            print(f"| {name.rpartition('/')[2]} | {runtime} | {times} | {moves} |", flush=True)


if __name__ == "__main__":
    main()
