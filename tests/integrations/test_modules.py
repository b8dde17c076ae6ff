import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import datasets
import evaluate
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import CLIPS, python, same

import simdiv
from simdiv import InputError

PREDICTIONS = ["a dog barks", "rain falls on a roof", "a bell"]
HINTS = [["Dog"], ["Rain", "Wind"], ["Music"]]
LEXICAL = {"measures": ["bleu", "rouge_l", "cider_d", "jaccard"]}
CASES = {
    "lexical_diversity": ({"predictions": CLIPS}, {"window": 5}),
    "vocab_bias": ({"predictions": PREDICTIONS, "hints": HINTS}, {"confidence": 0.9}),
    "caption_similarity": ({"predictions": PREDICTIONS, "references": CLIPS}, LEXICAL),
    "cross_lingual_sts": (
        {"predictions": [clip[:2] for clip in CLIPS], "references": [1, 4, 2], "language_pairs": ["en-en"] * 3},
        {"scorer": "bow"},
    ),
}


@pytest.fixture(scope="module")
def modules(load_module):
    return {name: load_module(name, **options) for name, (_, options) in CASES.items()}


def expected(name):
    inputs, options = CASES[name]
    return getattr(simdiv, name)(**inputs, **options)


def part(name, rows):
    return {key: column[rows] for key, column in CASES[name][0].items()}


@pytest.mark.parametrize("name", CASES)
def test_module_equals_function_and_gives_plain_numbers(modules, name):
    for module in (modules[name], simdiv.load(name, **CASES[name][1])):
        result = module.compute(**CASES[name][0])
        assert (module.name, module.signature) == (name, expected(name).signature)
        assert same(result, expected(name))
        assert set(map(type, result.values())) <= {int, float}
    json.dumps(modules[name].compute(**CASES[name][0], details=True))


@given(st.sampled_from(sorted(CASES)), st.integers(0, 3), st.integers(0, 3))
def test_any_split_into_add_add_batch_and_compute_agrees(modules, name, one, other):
    module, (singles, batched) = modules[name], sorted((one, other))
    for row in range(singles):
        item = part(name, row)
        module.add(prediction=item.pop("predictions"), reference=item.pop("references", None), **item)
    module.add_batch(**part(name, slice(singles, batched)))
    assert len(module) == batched
    assert same(module.compute(**part(name, slice(batched, 3))) if batched < 3 else module.compute(), expected(name))


@pytest.mark.parametrize("name", CASES)
def test_arrays_and_columns(modules, name):
    inputs = CASES[name][0]
    dataset = datasets.Dataset.from_dict(inputs)
    frame = pd.DataFrame(inputs, index=[7, 3, 5])
    for table in (dataset, dataset.with_format("numpy"), dataset.data, dataset.to_pandas(), frame):
        assert same(modules[name].compute(**{key: table[key] for key in inputs}), expected(name))


@pytest.mark.parametrize("references", [[["a b", "c d"], "e f"], ["e f", ["a b", "c d"]]])
def test_single_and_several_references_mix(modules, references):
    details = modules["caption_similarity"].compute(predictions=["e f", "e f"], references=references, details=True)[
        "details"
    ]
    assert details["jaccard"] == [float(row == "e f") for row in references]


@pytest.mark.parametrize("method", ["compute", "add_batch"])
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"predictions": "a dog barks"}, "list is expected"),
        ({"predictions": ["a", None, "c"]}, r"predictions\[1\] is missing"),
        ({"predictions": pd.Series(["a", "b", np.nan])}, r"predictions\[2\] is missing"),
        ({"references": ["a", ["b", float("nan")], "c"]}, r"references\[1\]\[1\] is missing"),
        ({"predictions": [[1, 2], [3], [4]]}, "decode them first"),
        ({"predictions": torch.ones(3, 4, dtype=torch.long)}, "decode them first"),
        ({"references": [torch.arange(3)] * 3}, "decode them first"),
        ({"references": CLIPS[:2]}, "3 predictions and 2 references"),
        ({"references": []}, "3 predictions and 0 references"),
        ({"predictions": pd.DataFrame({"a": PREDICTIONS})}, "one of its columns"),
        ({"predictions": {"a", "b", "c"}}, "list is expected"),
        ({"predictions": ["a" * 100_001] * 3}, "limit"),
        ({"refrences": CLIPS}, "refrences"),
    ],
)
def test_bad_input_is_named_and_the_next_call_is_clean(modules, method, inputs, message):
    module, good = modules["caption_similarity"], CASES["caption_similarity"][0]
    with pytest.raises(InputError, match=message):
        getattr(module, method)(**good | inputs)
    assert same(module.compute(**good), expected("caption_similarity"))


def test_nothing_to_measure(modules):
    with pytest.raises(InputError, match="0 predictions and 0 references"):
        modules["caption_similarity"].compute(predictions=[], references=[])
    with pytest.raises(InputError, match="0 predictions"):
        modules["lexical_diversity"].compute()


def test_a_refused_batch_or_option_loses_nothing(modules):
    module = modules["caption_similarity"]
    module.add_batch(**CASES["caption_similarity"][0])
    with pytest.raises(InputError, match="Some batches have references"):
        module.add_batch(predictions=CLIPS)
    with pytest.raises(InputError, match="Did you mean 'details'"):
        module.compute(detail=True)
    assert same(module.compute(), expected("caption_similarity"))


def test_after_a_failed_compute_new_items_stand_alone(modules):
    module = modules["caption_similarity"]
    module.add(prediction="left over", reference="...")
    with pytest.raises(InputError, match="no caption with words"):
        module.compute()
    assert same(module.compute(**CASES["caption_similarity"][0]), expected("caption_similarity"))
    with pytest.raises(InputError, match="0 predictions"):
        module.compute()


def test_options_at_load_time_are_checked_and_can_be_overridden(load_module, modules):
    for options, message in (
        ({"lemmatise": True}, "Did you mean 'lemmatize'"),
        ({"window": 0}, "window"),
        ({"lemmatize": "no"}, "True"),
    ):
        with pytest.raises(InputError, match=message):
            load_module("lexical_diversity", **options)
    assert modules["lexical_diversity"].compute(predictions=["a a b"], window=2)["mattr"] == 0.75
    assert "window:2|" in modules["lexical_diversity"].signature


def test_hints_for_all_at_load_time(load_module):
    module = load_module("vocab_bias", hints=["Dog"])
    module.add(prediction="a dog and a siren")
    assert module.compute()["tag_bias"] == 0.5


def test_combine(load_module):
    names = ["lexical_diversity", "vocab_bias", "caption_similarity"]
    combined = evaluate.combine([load_module(name, **CASES[name][1]) for name in names])
    whole = simdiv.lexical_diversity(PREDICTIONS, window=5) | expected("vocab_bias") | expected("caption_similarity")
    assert same(combined.compute(predictions=PREDICTIONS, references=CLIPS, hints=HINTS), whole)
    combined.add(prediction=PREDICTIONS[0], reference=CLIPS[0], hints=HINTS[0])
    combined.add_batch(predictions=PREDICTIONS[1:], references=CLIPS[1:], hints=HINTS[1:])
    assert same(combined.compute(), whole)


def test_modules_pickle_into_a_new_process_with_their_batches(load_module, tmp_path):
    filled = {name: load_module(name, **options) for name, (_, options) in CASES.items()}
    for name, module in filled.items():
        module.add_batch(**CASES[name][0])
    (tmp_path / "modules").write_bytes(pickle.dumps(filled))
    script = (
        "import json, pickle; modules = pickle.load(open('modules', 'rb'));"
        "print(json.dumps({name: module.compute() for name, module in modules.items()}))"
    )
    results = json.loads(python("-c", script, cwd=tmp_path).stdout)
    assert all(same(results[name], expected(name)) for name in CASES)


def test_two_jobs_in_one_cache_folder_stay_apart(load_module, tmp_path):
    one, other = (load_module("lexical_diversity", cache_dir=tmp_path) for _ in range(2))
    one.add(prediction="a a")
    other.add(prediction="b c")
    assert (one.compute()["ttr"], other.compute()["ttr"]) == (0.5, 1)


@pytest.mark.parametrize("name", ["caption_similarity", "cross_lingual_sts"])
def test_evaluates_own_num_process_mode(load_module, tmp_path, name):
    settings = {"num_process": 2, "cache_dir": tmp_path, "timeout": 20, **CASES[name][1]}
    ranks = [load_module(name, process_id=rank, **settings) for rank in (0, 1)]

    def compute(module, rows):
        module.add_batch(**part(name, rows))
        return module.compute()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(compute, ranks, (slice(0, 1), slice(1, 3)))
    assert second is None
    assert same(first, expected(name))


def test_one_id_for_two_items_is_an_error():
    with pytest.raises(InputError, match="id 1 stands for two"):
        simdiv.caption_similarity(PREDICTIONS, CLIPS, ids=[0, 1, 1], **LEXICAL)
    with pytest.raises(InputError, match="id 1 stands for two"):
        simdiv.lexical_diversity(PREDICTIONS, ids=[0, 1, 1])
