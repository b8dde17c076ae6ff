"""The base of every evaluate module: it collects checked batches and hands them to a `Family`."""

import json
import threading
from typing import Any, ClassVar

import datasets
import evaluate

from simdiv.core.errors import unknown
from simdiv.integrations.loading import load
from simdiv.scoring.runner import Family, Rows, joined
from simdiv.stats.measurement import Result

TEXT = datasets.Value("string")
TEXTS = datasets.List(TEXT)
NUMBER = datasets.Value("float64")

CAPTION_PAPER = """@inproceedings{martinmorato2021diversity,
  author = {Mart{\\'i}n-Morat{\\'o}, Irene and Mesaros, Annamaria},
  title = {Diversity and Bias in Audio Captioning Datasets},
  booktitle = {Proceedings of the DCASE Workshop},
  year = {2021}
}"""
STS_PAPER = """@inproceedings{hercig2021evaluation,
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


class Module(evaluate.Metric):
    """Batches stay in memory as Python lists: Arrow would reshape mixed input, and its file would need a lock.

    `signature` is that of the latest result.
    """

    family: ClassVar[Family[Any]]
    signature: str | None = None

    def __init__(self, **arguments: Any) -> None:
        self._arguments = {name: arguments.pop(name) for name in _EVALUATE_ARGUMENTS if name in arguments}
        # Hints are the one input that can hold for all items, and so be given once.
        self._fixed_inputs = {"hints": arguments.pop("hints")} if "hints" in arguments else {}
        if self._fixed_inputs and "hints" not in self.family.inputs:
            raise unknown("option", "hints", self.family.options.__dataclass_fields__)
        self.family.options.of(arguments)
        self._options = arguments
        self._batches: list[Rows] = []
        self._failed: list[Rows] = []
        self._lock = threading.Lock()
        super().__init__(**self._arguments)

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one item."""
        # `evaluate.combine` passes the single item under the plural names.
        item = {"predictions": prediction, "references": reference, **inputs}
        self.add_batch(**{name: [value] for name, value in item.items() if value is not None or name == "predictions"})

    def add_batch(self, **inputs: Any) -> None:
        """Add several items. A batch that is refused leaves the earlier ones as they were."""
        for name in inputs:
            if name not in _ALL_INPUTS:
                raise unknown("input", name, self.family.inputs)
        rows = self.family.rows(self._fixed_inputs | inputs)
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
            return self._measure(batches, inputs, self._options | arguments)
        except BaseException:
            self._failed = [] if inputs else batches
            raise

    def _measure(self, batches: list[Rows], inputs: dict[str, Any], options: dict[str, Any]) -> Result | None:
        if inputs and not batches and self.num_process == 1:
            given = self._fixed_inputs | inputs
        else:
            given = joined([*batches, self.family.rows(self._fixed_inputs | inputs)] if inputs else batches)
            if self.num_process > 1:
                given = self._from_all_processes(given)
                if self.process_id != 0:
                    return None
            if not given["predictions"]:  # as a rank may have; `run` refuses it if all do
                given = {name: [] for name in self.family.inputs}
        result = self.family.run({name: given.get(name) for name in self.family.all_inputs} | options)
        self.signature = result.signature
        return result

    def __len__(self) -> int:
        return sum(len(batch["predictions"]) for batch in self._batches)

    def __reduce__(self) -> tuple[Any, ...]:
        # The class lives in a module that evaluate generates, which another process cannot import by name.
        arguments = self._arguments | self._fixed_inputs | self._options
        arguments.pop("hash", None)
        return _load_again, (self.name, arguments), {"_batches": list(self._batches), "signature": self.signature}

    def _feature_names(self) -> list[str]:
        return [name for name in self.family.inputs if name not in self._fixed_inputs]

    def _from_all_processes(self, rows: Rows) -> Rows:
        """evaluate's own `num_process` mode: each process writes its rows, as one JSON cell, to the shared cache."""
        cells = {name: [json.dumps(rows) if name == "predictions" else ""] for name in self._feature_names()}
        self.selected_feature_format = datasets.Features(dict.fromkeys(cells, TEXT))
        self._init_writer()
        self.writer.write_batch(cells)
        return super().compute() or {}

    def _compute(self, predictions: list[str], **_: Any) -> Rows:
        return joined([json.loads(cell) for cell in predictions])


def _load_again(name: str, arguments: dict[str, Any]) -> Module:
    return load(name, **arguments)
