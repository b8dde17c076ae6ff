"""From text to batches that need no padding."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from simdiv.core.arrays import Floats

_NO_STATED_LIMIT = 100_000  # tokenisers without a limit report a huge one
_DEFAULT_LIMIT = 512


def plain(text: str) -> str:
    """Any white space as one space, and accents composed: byte-level tokenisers would see other words otherwise."""
    text = " ".join(text.split())
    # Lone surrogates, which broken JSON can hold, crash the tokenisers.
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def token_limit(model: Any, stated: int | None) -> int:
    """The most tokens that the model takes, even if its tokeniser states no limit."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]  # RoBERTa counts from after the padding index
    return least_limit(stated, positions)


def least_limit(*limits: int | None) -> int:
    return min((limit for limit in limits if limit and 0 < limit < _NO_STATED_LIMIT), default=_DEFAULT_LIMIT)


def tokenize(tokenizer: Any, texts: list[str], limit: int) -> tuple[list[list[int]], list[bool]]:
    """Each text's token ids, at most `limit` of them, and whether it had to be cut."""

    def ids(texts: list[str], most: int) -> list[list[int]]:
        bare = {"return_attention_mask": False, "return_token_type_ids": False}
        return tokenizer(texts, truncation=True, max_length=most, **bare)["input_ids"]

    rows = ids(texts, limit)
    return rows, [len(row) == limit < len(ids([text], limit + 1)[0]) for text, row in zip(texts, rows, strict=True)]


def run_in_batches(
    forward: Callable[[Sequence[Tensor]], Sequence[Tensor]], rows: list[list[int]], device: torch.device
) -> list[Floats]:
    """What `forward` gives for each row of token ids. It gets groups of equally long rows, and answers for each."""
    outputs: dict[int, Floats] = {}
    # A batch that fits a processor's cache is fastest there; a GPU wants all the work it can get.
    for batch in _batches(rows, 1024 if device.type == "cpu" else 16_384):
        groups = [list(group) for _, group in groupby(batch, key=lambda row: len(rows[row]))]
        tensors = [torch.from_numpy(np.array([rows[row] for row in group], np.int64)).to(device) for group in groups]
        for group, output in zip(groups, forward(tensors), strict=True):
            # Copies, so that one cached sentence does not keep its whole batch alive.
            outputs.update(zip(group, map(np.array, output.float().cpu().numpy()), strict=True))
    return [outputs[row] for row in range(len(rows))]


def _batches(rows: list[list[int]], most_tokens: int) -> Iterator[list[int]]:
    batch: list[int] = []
    tokens = 0
    for row in sorted(range(len(rows)), key=lambda row: len(rows[row])):
        if batch and tokens + len(rows[row]) > most_tokens:
            yield batch
            batch, tokens = [], 0
        batch.append(row)
        tokens += len(rows[row])
    if batch:
        yield batch
