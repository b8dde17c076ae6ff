"""A trainer's torch settings neither move the scores nor are moved by them. The captions are model-written."""

from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from types import SimpleNamespace

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.models import Dense
from support import CLIPS, same

from simdiv import InputError, caption_similarity
from simdiv.core.torch_private import cpu_has_bfloat16
from simdiv.encoders.loading import free_models

PREDICTIONS = ["a dog growls", "it rains on the roof", "Bells toll, far away."]
NEWER = ["backends", "backends.cudnn", "backends.cuda.matmul", "backends.mkldnn.matmul", "backends.mkldnn.conv"]
HAS_NEWER = hasattr(torch.backends, "fp32_precision")
LOWERED = {
    "medium": lambda: torch.set_float32_matmul_precision("medium"),
    "high": lambda: torch.set_float32_matmul_precision("high"),
    "allow_tf32": lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", True),
}
if HAS_NEWER:
    LOWERED |= {
        "all tf32": lambda: setattr(torch.backends, "fp32_precision", "tf32"),
        "all bf16": lambda: setattr(torch.backends, "fp32_precision", "bf16"),
        "cuda tf32": lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32"),
        "mkldnn bf16": lambda: setattr(torch.backends.mkldnn.matmul, "fp32_precision", "bf16"),
    }


@pytest.fixture(autouse=True)
def _torch_as_it_starts():
    yield
    torch.set_default_dtype(torch.float32)
    torch.set_float32_matmul_precision("highest")
    for name in NEWER * HAS_NEWER:
        attrgetter(name)(torch).fp32_precision = "none"


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer("sentence-transformers/paraphrase-MiniLM-L6-v2", device="cpu").append(Dense(384, 64))


@pytest.fixture(scope="module")
def first_call(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    model.save(str(folder))

    def call():
        free_models()
        options = {"sbert_model": folder, "bertscore_model": folder, "bertscore_layer": 2, "device": "cpu"}
        return caption_similarity(PREDICTIONS, CLIPS, measures=["sbert", "bertscore"], **options)

    return call


@pytest.fixture(scope="module")
def undisturbed(first_call):
    return first_call()


def precision():
    try:
        older = torch.get_float32_matmul_precision()
    except RuntimeError:
        older = "refused"
    return [older, *(attrgetter(name)(torch).fp32_precision for name in NEWER * HAS_NEWER)]


@pytest.mark.parametrize("how", LOWERED)
def test_exact_stays_exact(model, how):
    def call(_=None):
        return caption_similarity(PREDICTIONS, CLIPS, measures="sbert", sbert_model=model)

    expected, during = call(), set()
    LOWERED[how]()
    before = precision()
    # Not all hardware takes up the offer of fewer bits, so look at what torch is told as well.
    with model[1].register_forward_hook(lambda *_: during.update(precision())), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(call, range(3))) == [expected] * 3
    assert "highest" in during
    assert during <= {"highest", "ieee", "none"}
    assert precision() == before


@pytest.mark.skipif(not HAS_NEWER, reason="needs fp32_precision")
def test_an_inherited_precision_stays_inherited(model):
    torch.backends.fp32_precision = "tf32"
    caption_similarity(PREDICTIONS, CLIPS, measures="sbert", sbert_model=model)
    torch.backends.fp32_precision = "ieee"
    assert set(precision()[1:]) == {"ieee"}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_another_default_dtype(first_call, undisturbed, dtype):
    torch.set_default_dtype(dtype)
    assert same(first_call(), undisturbed, 1e-7)
    assert torch.get_default_dtype() == dtype


def test_another_default_device(first_call, undisturbed):
    with torch.device("meta"):
        assert same(first_call(), undisturbed, 1e-7)
        assert torch.empty(0).is_meta


def test_a_callers_model_that_deepspeed_has_split_is_refused(model, monkeypatch):
    monkeypatch.setattr(next(model.parameters()), "ds_id", 0, raising=False)
    with pytest.raises(InputError, match="name or folder"):
        caption_similarity(PREDICTIONS, CLIPS, measures="sbert", sbert_model=model)


def test_the_public_product_gives_the_same_numbers(first_call, undisturbed, monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert same(first_call(), undisturbed, 1e-5)
    free_models()


@pytest.mark.parametrize("native", [True, False])
def test_either_way_to_ask_for_bfloat16_gives_one_answer(monkeypatch, native):
    monkeypatch.setattr(torch.ops, "mkldnn", object())  # whatever this processor has
    public = SimpleNamespace(get_capabilities=lambda: {"avx512_bf16": native})
    private = SimpleNamespace(_is_avx512_bf16_supported=lambda: native)
    for cpu, expected in ((public, native), (private, native), (SimpleNamespace(), False)):
        monkeypatch.setattr(torch, "cpu", cpu)
        assert cpu_has_bfloat16() == expected
