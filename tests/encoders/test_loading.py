"""Which models load, and how they are let go. The captions are model-written."""

import gc
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants, try_to_load_from_cache
from support import python
from transformers import AutoConfig, AutoModel, AutoTokenizer

from simdiv import caption_similarity
from simdiv.encoders.loading import free_models

SBERT = "sentence-transformers/paraphrase-MiniLM-L6-v2"
PAIR = ["a dog growls at night"], ["dogs bark in the yard"]
TINY = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 4}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("longformer", {"attention_window": [4, 8, 4, 8]}),
        ("modernbert", {"pad_token_id": 0, "local_attention": 4}),
        ("qwen2", {"num_key_value_heads": 2}),
    ],
)
def test_bertscore_cuts_models_whose_config_lists_each_layer(tmp_path, kind, settings):
    tokenizer = AutoTokenizer.from_pretrained("distilbert-base-uncased")
    model = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=60_000, **TINY, **settings)).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)

    def states(text):
        ids = tokenizer(text, return_tensors="pt")["input_ids"]
        hidden = model(ids, output_hidden_states=True).hidden_states[2][0]
        last_norm = getattr(model, "final_norm", getattr(model, "norm", torch.nn.Identity()))  # bert-score keeps it
        return torch.nn.functional.normalize(last_norm(hidden), dim=-1)

    with torch.no_grad():
        expected = (states(PAIR[0][0]) @ states(PAIR[1][0]).T).amax(dim=1)[1:-1].mean()
    result = caption_similarity(*PAIR, measures="bertscore", bertscore_model=tmp_path, bertscore_layer=2)
    assert result["bertscore_precision"] == pytest.approx(float(expected), abs=1e-5)


def test_a_model_under_sentence_transformers_home_loads_offline(tmp_path, monkeypatch):
    expected = caption_similarity(*PAIR, measures="sbert", sbert_model=SBERT)["sbert"]
    cached = Path(try_to_load_from_cache(SBERT, "modules.json")).parents[2]
    (tmp_path / "models--nobody--only-here").symlink_to(cached)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("simdiv.encoders.loading._hub_answers", lambda name: False)
    result = caption_similarity(*PAIR, measures="sbert", sbert_model="nobody/only-here")
    assert result["sbert"] == pytest.approx(expected, abs=1e-6)


def test_freed_weights_are_collected_and_the_next_call_works():
    def tensor_bytes():
        return sum(thing.nbytes for thing in gc.get_objects() if issubclass(type(thing), torch.Tensor))

    options = {"measures": ["sbert", "bertscore"], "sbert_model": SBERT, "bertscore_model": SBERT}
    free_models()
    before = tensor_bytes()
    first = caption_similarity(*PAIR, **options, details=True)
    assert tensor_bytes() > before + 100e6
    free_models()
    assert tensor_bytes() < before + 1e3
    assert caption_similarity(*PAIR, **options, details=True) == first


def test_freeing_nothing_does_not_import_torch():
    script = "import sys; from simdiv.encoders.loading import free_models; free_models(); print('torch' in sys.modules)"
    assert python("-c", script).stdout.strip() == "False"
