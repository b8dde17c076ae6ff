"""What the sentence encoder needs of a model, whichever loader read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from simdiv.encoders.packed import Bert
from simdiv.encoders.readability import Readability


@dataclass(frozen=True)
class SentenceModel:
    tokenizer: Any
    readability: Readability
    device: torch.device
    limit: int  # of tokens; 0 if the model has none
    prompt: str
    bert: Bert | None  # if the model can take the fast path
    pool: Callable[[Tensor], Tensor]  # from (sentences, length, width) to (sentences, width)
    original: Any = None  # the SentenceTransformer, where one was loaded
    is_cross_encoder: bool = False


def chosen_prompt(prompts: dict[str, str | None], default_name: str | None, given: str | None) -> str:
    """What is `given` is the name of one of the model's prompts, or else a prompt itself."""
    chosen = default_name if given is None else given
    return "" if chosen is None else prompts.get(chosen, chosen) or ""
