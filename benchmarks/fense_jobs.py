"""FENSE against aac-metrics 0.6, on generated weights of the published models' sizes.

The peer is no dev dependency, since its audio measures pull in much. FENSE needs only this, on the PYTHONPATH:

    pip install --no-deps --target FOLDER aac-metrics==0.6.0 pythonwrench==0.3.0 torchmetrics lightning-utilities
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel, AutoTokenizer

from benchmarks import data
from benchmarks.timing import Job, best_time, forget_all_text, load

_BASE = "bert-base-uncased"
_BATCH_SIZES = (32, 64, 128)
_FLAGGED = 0.2
_KEYS = ("fense", "sbert_sim", "fer")


def jobs(clips: int = 1045) -> Iterator[Job]:
    if not find_spec("aac_metrics"):
        sys.exit(__doc__)
    if not find_spec("msclap"):
        sys.modules["msclap"] = mock.Mock()
    from aac_metrics import FENSE

    references = data.clotho("evaluation")[:clips]
    earlier, _, predictions = (captions[:clips] for captions in data.systems().values())
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        sentences = _write_sentence_model(Path(folder, "sentences"))
        # Under the published name in FENSE_DATA, the peer reads the file and downloads nothing.
        checkpoint = _write_checkpoint(Path(folder, "echecker_clotho_audiocaps_base.ckpt"), predictions[:100])
        with mock.patch.dict(os.environ, FENSE_DATA=folder):
            peer = FENSE(sbert_model=SentenceTransformer(sentences), return_probs=True)
        module = load("caption_similarity", measures=_KEYS, fense_model=sentences, fer_checkpoint=checkpoint)

        def by_peer(count: int, batch_size: int) -> list[Any]:
            peer._batch_size = batch_size
            peer.reset()
            peer.update(predictions[:count], references[:count])
            scores = peer.compute()[1]
            return [scores[key].numpy() for key in (*_KEYS, "fluency_error.error_prob")]

        def ours() -> list[Any]:
            details = module.compute(predictions=predictions, references=references, details=True)["details"]
            return [details[key] for key in (*_KEYS, "fer_probability")]

        def load_then_forget() -> None:
            module.compute(predictions=["a"], references=["b"])
            forget_all_text()

        def see_references() -> None:
            module.compute(predictions=earlier, references=references)

        batch_size = min(_BATCH_SIZES, key=lambda size: best_time(partial(by_peer, clips // 8, size), 1)[0])
        theirs = partial(by_peer, clips, batch_size)
        job = partial(Job, peer="aac-metrics", ours=ours, theirs=theirs, tolerance=1e-5, runs=(2, 1))
        yield job(f"FENSE, {clips:,} clips, cold", before=load_then_forget)
        yield job("The same, new predictions, references seen", before=see_references)


def _write_sentence_model(folder: Path) -> str:
    """paraphrase-TinyBERT-L6-v2 has BERT-base's width and half of its layers."""
    AutoModel.from_config(AutoConfig.from_pretrained(_BASE, num_hidden_layers=6)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(_BASE).save_pretrained(folder)
    return str(folder)


@torch.no_grad()
def _write_checkpoint(path: Path, captions: list[str]) -> Path:
    """The bias is set so that captions fall on both sides of the threshold."""
    encoder = AutoModel.from_config(AutoConfig.from_pretrained(_BASE)).eval()
    head = torch.nn.Linear(encoder.config.hidden_size, 6)
    tokens = AutoTokenizer.from_pretrained(_BASE)(captions, padding=True, return_tensors="pt")
    logits = head(encoder(**tokens).last_hidden_state[:, 0])[:, -1].unique()
    cut = int(len(logits) * (1 - _FLAGGED))
    head.bias += np.log(0.9 / 0.1) - logits[cut - 1 : cut + 1].mean()
    weights = torch.nn.ModuleDict({"encoder": encoder, "clf": head}).state_dict()
    weights["encoder.embeddings.position_ids"] = torch.arange(encoder.config.max_position_embeddings)[None]
    torch.save({"model_type": _BASE, "num_classes": 6, "state_dict": weights}, path)
    return path
