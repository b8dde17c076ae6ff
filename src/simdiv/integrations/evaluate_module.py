"""The base of every evaluate module: it collects checked batches, and hands them to the plain function's `Module`."""

import json
import threading
from importlib import import_module
from typing import Any, ClassVar

import datasets
import evaluate

from simdiv.core.errors import unknown
from simdiv.core.store import Store
from simdiv.integrations.loading import load
from simdiv.scoring.module import Module
from simdiv.scoring.result import Result
from simdiv.scoring.rows import Rows, joined

_CAPTION_PAPER = """@inproceedings{martinmorato2021diversity,
  author = {Mart{\\'i}n-Morat{\\'o}, Irene and Mesaros, Annamaria},
  title = {Diversity and Bias in Audio Captioning Datasets},
  booktitle = {Proceedings of the DCASE Workshop},
  year = {2021}
}"""
_STS_PAPER = """@inproceedings{hercig2021evaluation,
  author = {Hercig, Tom{\\'a}{\\v{s}} and Kr{\\'a}l, Pavel},
  title = {Evaluation Datasets for Cross-lingual Semantic Textual Similarity},
  booktitle = {Proceedings of RANLP},
  year = {2021}
}"""

# `evaluate.combine` passes every input to every module, so each must let the others' inputs go by.
_ALL_INPUTS = ("predictions", "references", "hints", "language_pairs", "item_ids", "baseline_scores", "ids")
_EVALUATE_ARGUMENTS = (
    *("config_name", "keep_in_memory", "cache_dir", "num_process", "process_id"),
    *("experiment_id", "hash", "max_concurrent_cache_files", "timeout"),
)


class EvaluateModule(evaluate.Metric):
    """A published script subclasses this, and names the function that it `computes` and the `shapes` of its inputs.

    Batches stay in memory as Python lists: Arrow would reshape mixed input, and its file would need a lock.
    """

    computes: ClassVar[str]
    shapes: ClassVar[tuple[dict[str, Any], ...]]
    signature: str | None = None  # of the latest result

    def __init__(self, **arguments: Any) -> None:
        self._module: Module[Any] = import_module(f"simdiv.scoring.{self.computes}").MODULE
        self._arguments = {name: arguments.pop(name) for name in _EVALUATE_ARGUMENTS if name in arguments}
        # Hints are the one input that can hold for all items, and so be given once.
        self._fixed_inputs = {name: arguments.pop(name) for name in {"hints"} & {*self._module.inputs} & {*arguments}}
        self._module.options.check_defaults(arguments)
        self._defaults, self._store, self._lock = arguments, Store(), threading.Lock()
        self._batches: list[Rows] = []
        self._failed: list[Rows] = []
        super().__init__(**self._arguments)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=type(self).__doc__,
            citation=_STS_PAPER if self.computes == "cross_lingual_sts" else _CAPTION_PAPER,
            inputs_description=getattr(import_module("simdiv"), self.computes).__doc__,
            features=list(map(datasets.Features, self.shapes)),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one item."""
        # `evaluate.combine` passes the single item under the plural names.
        item = {"predictions": prediction, "references": reference, **inputs}
        self.add_batch(**{name: [value] for name, value in item.items() if value is not None or name == "predictions"})

    def add_batch(self, **inputs: Any) -> None:
        """Add several items. A batch that is refused leaves the earlier ones as they were."""
        for name in inputs:
            if name not in _ALL_INPUTS:
                raise unknown("input", name, self._module.inputs)
        rows = self._module.rows(self._fixed_inputs | inputs)
        with self._lock:
            if self._batches:
                joined([self._batches[-1], rows])  # raises if they have different inputs
            self._batches.append(rows)

    def compute(self, **arguments: Any) -> Result | None:
        """Measure the items added so far and those given here, then start afresh.

        If `compute()` fails on added items, calling it again retries them. New items replace them instead.
        """
        inputs = {name: value for name in _ALL_INPUTS if (value := arguments.pop(name, None)) is not None}
        with self._lock:
            batches = self._batches or ([] if inputs else self._failed)
            self._batches, self._failed = [], []
        try:
            return self._measure(batches, inputs, arguments)
        except BaseException:
            self._failed = [] if inputs else batches
            raise

    def _measure(self, batches: list[Rows], inputs: dict[str, Any], options: dict[str, Any]) -> Result | None:
        if inputs and not batches and self.num_process == 1:
            given = self._fixed_inputs | inputs
        else:
            given = joined([*batches, self._module.rows(self._fixed_inputs | inputs)] if inputs else batches)
            if self.num_process > 1:
                courier = _Courier(**self._arguments | {"config_name": f"{self.name}-{self.config_name}"})
                if (given := courier.compute(predictions=[json.dumps(given)])) is None:
                    return None
            if not given["predictions"]:  # as a rank may have; `run` refuses it if all do
                given = {name: [] for name in self._module.inputs}
        own = {name: given.get(name) for name in self._module.all_inputs}
        result = self._module.run(own | options, self._defaults, self._store)
        self.signature = result.signature
        return result

    def __len__(self) -> int:
        return sum(len(batch["predictions"]) for batch in self._batches)

    def __reduce__(self) -> tuple[Any, ...]:
        # The class lives in a module that evaluate generates, which another process cannot import by name.
        arguments = self._arguments | self._fixed_inputs | self._defaults
        arguments.pop("hash", None)
        return _load_again, (self.computes, arguments), {"_batches": list(self._batches), "signature": self.signature}

    def _feature_names(self) -> list[str]:
        return [name for name in self._module.inputs if name not in self._fixed_inputs]


class _Courier(evaluate.Metric):
    """evaluate's own `num_process` mode: each process's rows go through the shared cache, as one cell of JSON."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo("", "", datasets.Features(predictions=datasets.Value("large_string")))

    def _compute(self, predictions: list[str]) -> Rows:
        return joined(list(map(json.loads, predictions)))


def _load_again(name: str, arguments: dict[str, Any]) -> EvaluateModule:
    return load(name, **arguments)
