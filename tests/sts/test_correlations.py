import math

import numpy as np
import pytest
import torch
from scipy import stats
from sentence_transformers import SentenceTransformer

import simdiv
from simdiv import InputError, SimdivWarning, cross_lingual_sts
from simdiv.core.store import SHARED
from simdiv.encoders.sentences import SentenceEncoder
from simdiv.measures.similarity.sbert import DEFAULT_SBERT

rng = np.random.default_rng(0)
GOLD = rng.integers(0, 11, 200) / 2
SCORES, OTHER = GOLD + rng.normal(0, 1.5, (2, 200))


def test_pooled_and_averaged_have_their_own_names():
    scores, gold = np.concatenate([SCORES, OTHER * 0.1 - 20, OTHER]), np.tile(GOLD, 3)
    result = cross_lingual_sts(scores, gold, np.repeat(["en-en", "cs-en", "DE-en"], 200))
    for name, peer in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        own, other = peer(SCORES, GOLD).statistic, peer(OTHER, GOLD).statistic
        expected = {
            "": peer(scores, gold).statistic,
            "_en-en": own,
            "_de-en": other,
            "_monolingual": own,
            "_crosslingual": other,
        }
        assert {key: result[name + key] for key in expected} == pytest.approx(expected, abs=1e-12)
    assert result["pearson"] < result["pearson_crosslingual"] / 2


def test_scores_may_be_a_models_column_of_outputs():
    assert cross_lingual_sts(torch.tensor([[1.0], [2.0], [4.0]]), [2, 4, 8])["pearson"] == pytest.approx(1)


def test_interval_is_near_fishers():
    result = cross_lingual_sts(SCORES, GOLD, confidence=0.95)
    expected = stats.pearsonr(SCORES, GOLD).confidence_interval(0.95)
    assert (result["pearson_low"], result["pearson_high"]) == pytest.approx(tuple(expected), abs=0.02)


def test_translations_of_one_item_are_no_new_evidence():
    once = cross_lingual_sts(SCORES, GOLD, baseline_scores=OTHER, confidence=0.95)
    pairs = np.repeat(["cs-en", "de-en", "fr-en", "en-cs"], 200)
    columns = [np.tile(column, 4) for column in (SCORES, GOLD, OTHER, np.arange(200))]
    copied = cross_lingual_sts(*columns[:2], pairs, baseline_scores=columns[2], confidence=0.95)
    for ending in ("_low", "_high", "_p", "_difference_low"):
        assert copied[f"pearson_crosslingual{ending}"] == pytest.approx(once[f"pearson{ending}"])
    order = np.random.default_rng(1).permutation(800)
    scores, gold, _, items = (column[order] for column in columns)
    with pytest.warns(SimdivWarning, match="item_ids"):
        cross_lingual_sts(scores, gold, pairs[order], confidence=0.95)
    shuffled = cross_lingual_sts(scores, gold, pairs[order], item_ids=items, confidence=0.95)
    assert shuffled["pearson_crosslingual_low"] == pytest.approx(once["pearson_low"], abs=0.01)


def test_translations_with_rows_filtered_out_are_no_new_evidence_either():
    once = cross_lingual_sts(SCORES, GOLD, baseline_scores=OTHER, confidence=0.95)
    kept = np.random.default_rng(1).random(800) < 0.9
    scores, gold, other = (np.tile(column, 4)[kept] for column in (SCORES, GOLD, OTHER))
    pairs = np.repeat(["cs-en", "de-en", "fr-en", "en-cs"], 200)[kept]
    with pytest.warns(SimdivWarning, match="item_ids"):
        filtered = cross_lingual_sts(scores, gold, pairs, baseline_scores=other, confidence=0.95)
    width = filtered["pearson_crosslingual_high"] - filtered["pearson_crosslingual_low"]
    assert width == pytest.approx(once["pearson_high"] - once["pearson_low"], rel=0.2)
    assert filtered["pearson_crosslingual_p"] == pytest.approx(once["pearson_p"], abs=0.15)


def test_the_paired_test_does_not_see_a_scorers_scale():
    p_values = [cross_lingual_sts(SCORES, GOLD, baseline_scores=each)["pearson_p"] for each in (OTHER, OTHER / 50 + 7)]
    assert p_values[0] == pytest.approx(p_values[1])


def test_paired_test_tells_a_real_difference_from_none():
    assert cross_lingual_sts(GOLD + 0.2 * SCORES, GOLD, baseline_scores=OTHER)["pearson_p"] < 0.01
    assert cross_lingual_sts(SCORES, GOLD, baseline_scores=SCORES)["spearman_p"] == 1


@pytest.mark.parametrize(
    ("scores", "gold", "message"),
    [
        ([1, 1, 1], [1, 2, 3], "cs-en.*predictions are constant"),
        ([1, 2, 3], [2, 2, 2], "cs-en.*references"),
        ([1, 2], [1, 2], "cs-en.*has 2"),
    ],
)
def test_no_correlation_is_nan_with_one_warning(scores, gold, message):
    with pytest.warns(SimdivWarning, match=message) as caught:
        result = cross_lingual_sts(scores, gold, "cs-en", confidence=0.9)
    assert len(caught) == 1
    assert all(map(math.isnan, result.values()))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, math.nan, 3], [1, 2, 3], "cs-en"), {}, r"predictions\[1\] for cs-en"),
        (([1, 2, 3], [1, 2, None], "cs-en"), {}, r"references\[2\] for cs-en"),
        (([1, 2, 3], [1, 2]), {}, "3 predictions and 2 references"),
        (([1, 2, 3], [1, 2, 3], "czech"), {}, "no language pair"),
        ((["a", "b", "c"], [1, 2, 3]), {}, "must be a pair"),
        (([["a", "b"]] * 3, [1, 2, 3]), {"scorer": lambda first, second: 0.5}, "as many scores"),
        (([["a", "b"]] * 3, [1, 2, 3]), {"scorer": 7}, "scorer must be"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(InputError, match=message):
        cross_lingual_sts(*arguments, **options)


def test_bag_of_words_and_a_function():
    pairs = [["A dog barks.", "a dog runs"], ["one", "two"], ["", "two"]]
    scores = cross_lingual_sts(pairs, [3, 1, 0], scorer="bow", details=True)["details"]["scores"]
    assert scores == pytest.approx([2 / math.sqrt(4 * 3), 0, 0])
    assert cross_lingual_sts(pairs, [12, 3, 0], scorer=lambda first, _: [*map(len, first)])["pearson"] == pytest.approx(
        1
    )


def test_a_prompt_by_name():
    model = SentenceTransformer(DEFAULT_SBERT, prompts={"query": "about: "})
    one, other = model.encode(["a dog", "a cat"], prompt_name="query", normalize_embeddings=True)
    result = cross_lingual_sts([["a dog", "a cat"]], [1], scorer=model, prompt="query", details=True)
    assert result["details"]["scores"] == pytest.approx([one @ other], abs=1e-5)


def test_sixteen_language_pairs_cost_eight_sets_of_sentences(monkeypatch):
    encoded, encode = [], SentenceEncoder._encode
    monkeypatch.setattr(SentenceEncoder, "_encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    SHARED.embeddings.clear()
    assert cross_lingual_sts(**simdiv.sample_pairs().inputs())["pearson_crosslingual"] > 0.8
    assert len(encoded) == 8 * 12


def test_track_5(shared, load_module):
    folder = shared / "data/semeval2017"
    inputs = simdiv.read_pairs(folder / "STS.input.track5.en-en.txt", folder / "STS.gs.track5.en-en.txt").inputs()
    module = load_module("cross_lingual_sts")
    assert module.compute(**inputs) == pytest.approx({"pearson": 0.87115, "spearman": 0.86868}, abs=1e-4)
    assert module.compute(**inputs, scorer="bow")["pearson"] == pytest.approx(0.728, abs=0.005)
