"""Inputs of the right type and the wrong meaning. All text is model-written."""

import pandas as pd
import pytest
from support import CLIPS, same
from torch.utils.data import default_collate

import simdiv
from simdiv import InputError, SimdivWarning

PREDICTIONS = ["a dog barks and a", "rain falls on a roof", "a bell rings"]
SQUARE = [[*clip, f"{clip[0]} again"][:3] for clip in CLIPS]
LEXICAL = {"measures": ["bleu", "rouge_l", "cider_d", "jaccard", "fluency"]}


@pytest.fixture(params=["function", "module", "scorer", "compare"])
def score(request, load_module):
    return {
        "function": lambda predictions, references: simdiv.caption_similarity(predictions, references, **LEXICAL),
        "module": lambda predictions, references: load_module("caption_similarity", **LEXICAL).compute(
            predictions=predictions, references=references
        ),
        "scorer": lambda predictions, references: simdiv.Scorer(references, **LEXICAL).score(predictions),
        "compare": lambda predictions, references: simdiv.compare_systems(
            {"only": predictions}, references, confidence=None, **LEXICAL
        )["only"],
    }[request.param]


@pytest.mark.parametrize(
    "form", ["{}</s>", "<pad> {} </s><pad><pad>", "<start> {} <EOS>", "[CLS] {} [SEP]", "{}<|im_end|>"]
)
def test_special_tokens_give_the_clean_texts_scores(score, form):
    with pytest.warns(SimdivWarning, match="Special tokens") as caught:
        assert same(score(list(map(form.format, PREDICTIONS)), CLIPS), score(PREDICTIONS, CLIPS))
    assert len(caught) == 1
    assert same(score(PREDICTIONS, [list(map(form.format, clip)) for clip in CLIPS]), score(PREDICTIONS, CLIPS))


def test_special_tokens_in_the_other_modules_and_the_commands(cli, tmp_path):
    assert simdiv.lexical_diversity(["<s>a b</s>", "a <unk>"], train_captions=["<s> a b"])["novel_sentences"] == 0.5
    assert simdiv.lexical_diversity(["<s>a b</s>", "a <unk>"])["vocab_size"] == 3
    assert simdiv.caption_similarity([["a </s>", "b </s>"]], measures="jaccard")["jaccard"] == 0
    (match,) = simdiv.vocab_bias(["<start> a dog"], ["Dog"], details=True)["details"]["matches"][0]
    assert (match["start"], match["end"]) == (10, 13)
    assert simdiv.cross_lingual_sts([["a</s>", "b</s>"]], [1], scorer="bow", details=True)["details"]["scores"] == [0]
    (tmp_path / "dirty.txt").write_text("<s> a b </s>\n<s> c </s>\n")
    (tmp_path / "clean.txt").write_text("a b\nc\n")
    assert simdiv.audit(tmp_path / "dirty.txt").results["lexical_diversity"]["vocab_size"] == 3
    _, output, error = cli(
        "score", tmp_path / "dirty.txt", "--references", tmp_path / "clean.txt", "--measures", "jaccard"
    )
    assert ("1.000" in output, error.count("Special tokens")) == (True, 1)


def test_token_lists_are_refused(score):
    with pytest.raises(InputError, match="lists of tokens"):
        score(PREDICTIONS, [clip[0].split() for clip in CLIPS])
    with pytest.raises(InputError, match="If these are its tokens"):
        score(PREDICTIONS, [[caption.split() for caption in clip] for clip in CLIPS])


def test_token_lists_without_references_and_one_word_captions():
    with pytest.raises(InputError, match="lists of tokens"):
        simdiv.lexical_diversity([caption.split() for caption in PREDICTIONS])
    with pytest.warns(SimdivWarning, match="single word"):
        assert (
            simdiv.caption_similarity(["dog"], [["dog", "puppy", "hound", "pet"]], measures="jaccard")["jaccard"]
            == 0.25
        )


def test_a_dataloaders_transposed_references_are_refused(score):
    for clips in (SQUARE, [clip[:2] for clip in CLIPS]):
        with pytest.raises(InputError, match="transposed"):
            score(PREDICTIONS, default_collate(clips))
    assert score([clip[0] for clip in SQUARE], SQUARE)["rouge_l"] == 1
    assert score([SQUARE[0][1]] * 3, [SQUARE[0]] * 3)["rouge_l"] == 1


def test_real_square_batches_pass_and_their_transposes_do_not(clotho):
    batches = [clotho["validation"][start : start + 5] for start in range(0, 1000, 5)]
    refused = 0
    for batch in batches:
        simdiv.caption_similarity(["a sound is heard"] * 5, batch, measures="jaccard")
        try:
            simdiv.caption_similarity(["a sound is heard"] * 5, default_collate(batch), measures="jaccard")
        except InputError:
            refused += 1
    assert refused >= 0.95 * len(batches)


def test_series_with_one_index_in_two_orders_are_refused(score):
    predictions, references = pd.Series(PREDICTIONS, list("abc")), pd.Series(CLIPS, list("abc"))
    with pytest.raises(InputError, match="same index in different orders"):
        score(predictions[::-1], references)
    assert same(score(predictions.reset_index(drop=True), references), score(PREDICTIONS, CLIPS))


def test_details_keep_the_callers_order(load_module):
    inputs = {"predictions": ["a", "b", "c d"], "references": ["a", "x", "c"], "ids": [9, 2, 5]}
    for compute in (simdiv.caption_similarity, load_module("caption_similarity").compute):
        result = compute(**inputs, measures="jaccard", details=True)
        assert (result["details"]["jaccard"], result["details"]["ids"]) == ([1, 0, 0.5], [9, 2, 5])
        assert [row["id"] for row in result.table()] == [9, 2, 5]


@pytest.mark.parametrize("kind", [list, pd.Series])
def test_as_many_flat_hints_as_captions_are_ambiguous(load_module, kind):
    captions, hints = ["a dog", "rain", "a siren", "wind"], ["Rain", "Dog", "Siren", "Music"]
    for call in (simdiv.vocab_bias, load_module("vocab_bias").add_batch):
        with pytest.raises(InputError, match=r"\[\[hint\] for hint in hints\].*\[hints\] \* len"):
            call(predictions=captions, hints=kind(hints))
    assert simdiv.vocab_bias(captions, [[hint] for hint in hints])["tag_bias"] == 0.25
    for size in (1, 2, 4):
        module = load_module("vocab_bias", hints=kind(hints))
        for start in range(0, 4, size):
            module.add_batch(predictions=captions[start : start + size])
        assert module.compute()["tag_bias"] == 0.75


THAI = ["สุนัขเห่าเสียงดังอยู่ในสวน"], ["ฝนตกหนักบนหลังคาบ้าน"]


def test_the_language_chooses_the_models():
    result = simdiv.caption_similarity(*THAI, language="th", measures=["sbert", "bertscore"])
    assert result["sbert"] < 0.5
    assert "multilingual-MiniLM" in result.signature
    assert "bertscore:bert-base-multilingual-cased|layer:9" in result.signature


@pytest.mark.parametrize("language", ["en-US", "EN", "en_GB", "eng"])
def test_any_spelling_of_english_is_english(language):
    signatures = (simdiv.caption_similarity(PREDICTIONS, CLIPS, language=each).signature for each in (language, "en"))
    assert len(set(signatures)) == 1
    assert simdiv.lexical_diversity(["dogs dog"], lemmatize=True, language=language)["vocab_size"] == 1
    assert simdiv.vocab_bias(["dogs"], ["Dog"], language=language)["tag_bias"] == 1
    with pytest.raises(InputError, match="a code such as 'en'"):
        simdiv.caption_similarity(PREDICTIONS, CLIPS, language="English")
