import json
import os
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from support import CLIPS, WORDS, python, same
from transformers import AutoModel, AutoTokenizer

from simdiv import InputError, SimdivWarning, caption_similarity
from simdiv.core.progress import reporting_to
from simdiv.core.store import SHARED
from simdiv.encoders.sentences import SentenceEncoder
from simdiv.measures.similarity.sbert import DEFAULT_SBERT

SMALL = {"bertscore_model": "distilbert-base-uncased"}
NEURAL = {"measures": ["sbert", "bertscore"], **SMALL}
PREDICTIONS = ["a dog growls", "it rains on the roof", "Bells toll, far away."]


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer(DEFAULT_SBERT, device="cpu")


def sbert_by_peer(model):
    def cosine(*pair):
        one, other = model.encode(list(pair), normalize_embeddings=True)
        return one @ other

    return [np.mean([cosine(one, other) for other in clip]) for one, clip in zip(PREDICTIONS, CLIPS, strict=True)]


def sbert(model):
    return caption_similarity(PREDICTIONS, CLIPS, measures="sbert", sbert_model=model, details=True)["details"]["sbert"]


def random_captions(count, seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, 9))) for _ in range(count)]


@pytest.mark.parametrize("name", [DEFAULT_SBERT, "sentence-transformers/all-mpnet-base-v2", "distilbert-base-uncased"])
def test_sbert_equals_sentence_transformers(name):
    assert sbert(name) == pytest.approx(sbert_by_peer(SentenceTransformer(name)), abs=1e-5)


def test_sbert_agreement_is_the_mean_over_pairs(model):
    vectors = [model.encode(clip, normalize_embeddings=True) for clip in CLIPS]
    expected = np.mean([np.mean([one @ other for one, other in combinations(clip, 2)]) for clip in vectors])
    assert caption_similarity(CLIPS)["sbert"] == pytest.approx(expected, abs=1e-5)


def test_a_folder_with_a_prompt_and_a_dense_head_that_is_saved_twice(tmp_path):
    from sentence_transformers.models import Dense

    for seed, include_prompt in ((0, True), (1, False)):
        torch.manual_seed(seed)
        model = SentenceTransformer(DEFAULT_SBERT, prompts={"sts": "sound: "}, default_prompt_name="sts")
        model[1].include_prompt = include_prompt
        model.append(Dense(384, 16)).save(str(tmp_path))
        assert sbert(tmp_path) == pytest.approx(sbert_by_peer(model), abs=1e-5)


def test_a_model_in_training_is_followed_and_left_as_it_was():
    model = SentenceTransformer(DEFAULT_SBERT).train()
    model[0].auto_model.embeddings.eval()
    modes, before = [module.training for module in model.modules()], sbert(model)
    model[0].auto_model.encoder.layer[0].output.dense.weight.data.mul_(0.5)
    with torch.autocast("cpu"):
        after = sbert(model)
    assert [module.training for module in model.modules()] == modes
    assert after == pytest.approx(sbert_by_peer(model), abs=1e-5)
    assert after != pytest.approx(before, abs=1e-3)


# From bert-score 0.3.13 on transformers 4.56, where it keeps RoBERTa's leading space. The captions are model-written.
PARITY = {
    "A dog growls behind a gate.": ["A large dog snarls and barks twice.", "dogs bark in the yard"],
    "rain drums on the roof, then stops": [
        "Heavy rain falls on a tin roof.",
        "it is raining",
        "Water drips from a gutter",
    ],
    "Someone's typing on 2 keyboards": ["Keys click quickly in a quiet office."],
    "an espresso machine hisses in a café": ["Steam escapes while cups clatter", "People chat over coffee."],
}
PRECISION_RECALL_F1 = {
    ("roberta-large", False, False): [
        [0.915644, 0.882317, 0.859834, 0.853591],
        [0.913841, 0.885356, 0.880452, 0.893964],
        [0.914741, 0.883834, 0.870021, 0.873311],
    ],
    ("roberta-large", True, False): [
        [0.900752, 0.876858, 0.857819, 0.851974],
        [0.908791, 0.874067, 0.867395, 0.879262],
        [0.904753, 0.87546, 0.86258, 0.865403],
    ],
    ("roberta-large", False, True): [
        [0.499351, 0.301559, 0.168128, 0.131071],
        [0.488686, 0.319642, 0.290542, 0.370726],
        [0.494835, 0.311705, 0.229865, 0.249357],
    ],
    ("distilbert-base-uncased", False, False): [
        [0.857395, 0.80523, 0.704828, 0.73537],
        [0.861155, 0.828024, 0.700031, 0.764963],
        [0.859271, 0.816468, 0.702421, 0.749875],
    ],
    ("bert-base-multilingual-cased", True, True): [
        [0.458974, 0.276445, 0.037964, 0.18941],
        [0.420086, 0.380736, 0.077008, 0.262929],
        [0.440202, 0.328287, 0.058702, 0.196598],
    ],
}


@pytest.mark.parametrize(("name", "idf", "rescale"), PRECISION_RECALL_F1)
def test_bertscore_equals_values_from_the_reference_implementation(name, idf, rescale):
    options = {"bertscore_model": name, "bertscore_idf": idf, "bertscore_rescale": rescale, "details": True}
    details = caption_similarity(list(PARITY), list(PARITY.values()), measures="bertscore", **options)["details"]
    for key, expected in zip(("precision", "recall", "f1"), PRECISION_RECALL_F1[name, idf, rescale], strict=True):
        assert details[f"bertscore_{key}"] == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("case", range(5))
def test_bertscore_equals_the_reference_implementation(shared, clotho, load_module, case):
    golden = json.loads((shared / "golden/bertscore.json").read_text())["cases"][case]
    clips = clotho["evaluation"][:30]
    details = load_module("caption_similarity", measures=["bertscore"], details=True).compute(
        predictions=[clip[0] for clip in clips],
        references=[clip[1:] for clip in clips],
        bertscore_model=golden["model"],
        bertscore_idf=golden["idf"],
        bertscore_rescale=golden["rescale_with_baseline"],
    )["details"]
    for key in ("precision", "recall", "f1"):
        assert details[f"bertscore_{key}"] == pytest.approx(golden[key], abs=1e-4)


@pytest.mark.parametrize(
    "name", ["distilbert-base-uncased", "sentence-transformers/all-mpnet-base-v2", "google-t5/t5-small"]
)
def test_bertscore_equals_the_package_on_models_without_its_leading_space_fault(name):
    import bert_score

    _, recall, _ = bert_score.score(
        PREDICTIONS, CLIPS, model_type=name, num_layers=3, use_fast_tokenizer=True, batch_size=1
    )
    result = caption_similarity(PREDICTIONS, CLIPS, measures="bertscore", bertscore_model=name, bertscore_layer=3)
    assert result["bertscore_recall"] == pytest.approx(float(recall.mean()), abs=1e-5)


def test_the_papers_clotho_figures_on_a_sample(clotho):
    clips = list(chain(*clotho.values()))
    assert caption_similarity(clips[::20], measures="sbert")["sbert"] == pytest.approx(0.61, abs=0.01)
    assert caption_similarity(clips[::150], measures="bertscore")["bertscore_f1"] == pytest.approx(0.88, abs=0.01)


@pytest.mark.parametrize("empty", ["", "   ", "...", "\f"])
def test_an_empty_prediction_scores_zero_and_is_counted(empty):
    options = {"measures": "all", "bertscore_rescale": True, "details": True, **SMALL}
    result = caption_similarity([empty, *PREDICTIONS[1:]], CLIPS, **options)
    scores = {key: values[0] for key, values in result["details"].items() if key in result}
    assert len(scores) == 13
    assert set(scores.values()) == {0}
    assert result["empty_predictions"] == 1


def test_nothing_but_empty_predictions():
    result = caption_similarity(["", "..."], CLIPS[:2], measures="all", **SMALL)
    assert result == dict.fromkeys(result, 0) | {"empty_predictions": 2}


def test_white_space_and_accents_are_one_text():
    options = {"measures": "all", "bertscore_model": "roberta-base"}
    plain = caption_similarity(["a dog in a café", *PREDICTIONS[1:]], CLIPS, **options)
    assert same(caption_similarity([" a\ndog\tin a cafe\u0301\r\n", *PREDICTIONS[1:]], CLIPS, **options), plain, 1e-6)


def test_a_score_does_not_depend_on_its_company():
    predictions, references = random_captions(1000, seed=0), random_captions(1000, seed=1)
    SHARED.embeddings.clear()
    together = caption_similarity(predictions, references, details=True, **NEURAL)["details"]
    for item in (0, 500, 999):
        SHARED.embeddings.clear()
        alone = caption_similarity([predictions[item]], [references[item]], **NEURAL)
        for key in ("sbert", "bertscore_f1"):
            assert alone[key] == pytest.approx(together[key][item], abs=1e-5)


def test_long_text_is_cut_with_one_warning(model):
    long = "a dog barks and rain falls " * 100
    one, other = model.encode([long, "rain"], normalize_embeddings=True)
    with pytest.warns(SimdivWarning, match="128 tokens") as caught:
        assert caption_similarity([long] * 2, ["rain"] * 2, measures="sbert")["sbert"] == pytest.approx(
            one @ other, abs=1e-5
        )
    assert len(caught) == 1


def test_a_folder_whose_tokeniser_states_no_limit(tmp_path):
    AutoModel.from_pretrained("roberta-base", num_hidden_layers=1).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained("roberta-base", model_max_length=int(1e30)).save_pretrained(tmp_path)
    options = {"measures": "bertscore", "bertscore_model": tmp_path, "bertscore_layer": 1}
    with pytest.warns(SimdivWarning, match="512 tokens"):
        assert caption_similarity(["dog " * 600], ["dog " * 700], **options)["bertscore_f1"] == pytest.approx(1)
    with pytest.raises(InputError, match="no layer 2"):
        caption_similarity(["a"], ["b"], **options | {"bertscore_layer": 2})
    with pytest.raises(InputError, match="no rescaling baseline"):
        caption_similarity(["a"], ["b"], **options, bertscore_rescale=True)


def test_fast_precision_stays_close_and_is_named():
    exact, fast = (caption_similarity(PREDICTIONS, CLIPS, precision=name, **NEURAL) for name in ("exact", "fast"))
    assert same(fast, exact, 0.002)
    assert ("fast" in fast.signature) == (fast != exact)


def test_references_are_encoded_once_and_memory_is_flat(monkeypatch):
    def epoch(seed):
        caption_similarity([f"{caption} {seed}" for caption in random_captions(3, seed)], CLIPS)

    epoch(0)
    encoded, encode = [], SentenceEncoder._encode
    monkeypatch.setattr(
        SentenceEncoder, "_encode", lambda self, texts: encoded.append(len(texts)) or encode(self, texts)
    )
    cached = SHARED.embeddings.spent
    tracemalloc.start()
    for seed in range(1, 101):
        epoch(seed)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (set(encoded), SHARED.embeddings.spent) == ({3}, cached)
    assert grown < 300 * 384 * 4  # less than the predictions' vectors alone


def test_the_cache_keeps_to_its_budget(monkeypatch):
    expected = caption_similarity(PREDICTIONS, CLIPS, **NEURAL)
    SHARED.embeddings.clear()
    monkeypatch.setattr(SHARED.embeddings, "budget", 50_000)
    assert same(caption_similarity(PREDICTIONS, CLIPS, **NEURAL), expected, 1e-6)
    assert 0 < SHARED.embeddings.spent <= 50_000


def test_one_module_serves_several_threads(load_module):
    module = load_module("caption_similarity", measures="all", **SMALL)
    jobs = [
        {"predictions": random_captions(20, seed), "references": random_captions(20, -seed)} for seed in range(1, 9)
    ]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda job: module.compute(**job), jobs))
    SHARED.embeddings.clear()
    assert all(same(result, module.compute(**job), 1e-5) for job, result in zip(jobs, results, strict=True))


def test_an_interrupted_run_leaves_the_module_usable(load_module):
    def interrupt(*_):
        raise KeyboardInterrupt

    module = load_module("caption_similarity")
    with pytest.raises(KeyboardInterrupt), reporting_to(interrupt):
        module.compute(predictions=["something else"], references=["entirely"])
    assert torch.is_grad_enabled()
    assert same(module.compute(predictions=PREDICTIONS, references=CLIPS), caption_similarity(PREDICTIONS, CLIPS), 1e-6)


def test_a_first_call_leaves_the_callers_state_alone():
    script = """
import random, numpy, torch, simdiv
def state():
    seeds = random.getstate(), numpy.random.get_state()[1].tobytes(), torch.get_rng_state().numpy().tobytes()
    return *seeds, numpy.random.get_state()[2], torch.is_grad_enabled(), torch.get_num_threads()
module, before = simdiv.load("caption_similarity"), state()
options = {"measures": "all", "bertscore_model": "roberta-base", "confidence": 0.9}
module.compute(predictions=["a", "b"], references=["a c", "d"], **options)
print(state() == before)
"""
    assert python("-c", script).stdout.strip() == "True"


@pytest.mark.parametrize("how", ["HF_HUB_OFFLINE", "HF_ENDPOINT"])
def test_offline_cached_models_work_and_another_is_named_without_retries(how):
    caption_similarity(["a"], ["b"], **NEURAL)
    script = f"""
import simdiv
print(round(simdiv.caption_similarity(["a dog"], ["a dog"], **{NEURAL})["bertscore_f1"], 3))
simdiv.caption_similarity(["a"], ["b"], sbert_model="nobody/never-downloaded")
"""
    done = python("-c", script, env={how: "1" if how == "HF_HUB_OFFLINE" else os.environ["SIMDIV_MIRROR"]}, check=False)
    assert done.stdout.strip() == "1.0"
    assert "InputError: Cannot load the model 'nobody/never-downloaded'" in done.stderr
    assert "Retrying" not in done.stderr


def test_an_unusable_device_is_named():
    with pytest.raises(InputError, match="'abacus'"):
        caption_similarity(CLIPS, device="abacus")
