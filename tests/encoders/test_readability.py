"""Text that a model cannot read. The captions are model-written."""

import csv
import warnings
from itertools import chain

import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.models import StaticEmbedding
from transformers import AutoTokenizer, BertConfig, BertModel, BertTokenizer, ByT5Tokenizer

from simdiv import InputError, SimdivWarning, caption_similarity, cross_lingual_sts
from simdiv.encoders.readability import Readability

ENGLISH = "sentence-transformers/paraphrase-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
UNRELATED = {
    "th": ("สุนัขเห่าเสียงดังในสวน", "ฝนตกหนักบนหลังคา"),
    "zh": ("一只狗在院子里大声叫", "一个人在用iPhone打电话"),
    "ru": ("Собака громко лает во дворе", "Дождь стучит по крыше"),
    "el": ("Ένας σκύλος γαβγίζει δυνατά", "Η βροχή πέφτει στη στέγη"),
    "ar": ("كلب ينبح بصوت عال", "المطر يسقط على السطح"),
    "hi": ("एक कुत्ता ज़ोर से भौंकता है", "छत पर बारिश हो रही है"),
    "he": ("כלב נובח בחצר", "גשם יורד על הגג"),
    "ko": ("개가 마당에서 크게 짖는다", "지붕에 비가 내린다"),
    "ja": ("犬が庭で大きな声で吠えている", "コーヒーメーカーが動いています"),
}
THAI, OTHER_THAI = UNRELATED["th"]
STILL_ENGLISH = [
    "Владимир speaks",
    "Пётр Ильич Чайковский plays piano",
    "a man says こんにちは",
    "宮崎駿 talks",
    "dog 🐶 🐶 🐶 🐶",
    "3 × 10 ½ … 42",
    "a naïve señor in a cafe\u0301",
    "<unk> <unk> <unk> café",
    "[UNK] [UNK] [UNK]",
    "a 5 µs click at 8 Ω",
]
READABLE = [f"a dog barks {times} times" for times in range(30)]


def tiny_bert(folder, tokenizer):
    """Whether text can be read depends on the tokeniser alone, so the weights are random."""
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
    BertModel(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return {"measures": "bertscore", "bertscore_model": folder, "bertscore_layer": 1}


def assert_read(texts, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*cannot read", SimdivWarning)
        result = caption_similarity(texts, texts, **options)
    assert result.get("sbert", result.get("bertscore_f1")) == pytest.approx(1, abs=1e-5)


@pytest.fixture(scope="module", params=["sbert", "distilbert-base-uncased", "roberta-base", "google-t5/t5-small"])
def english(request, tmp_path_factory):
    if request.param == "sbert":
        return {"measures": "sbert", "sbert_model": ENGLISH}
    return tiny_bert(tmp_path_factory.mktemp("english"), AutoTokenizer.from_pretrained(request.param))


@pytest.mark.parametrize("language", UNRELATED)
def test_english_models_refuse_other_scripts(english, language):
    one, other = UNRELATED[language]
    with pytest.raises(InputError, match=rf"{other}.*language= \(--language\).*multilingual"):
        caption_similarity([one], [other], **english)


def test_english_with_names_emoji_and_accents_is_read(english):
    assert_read(STILL_ENGLISH, **english)


def test_latin_letters_that_become_unknown_tokens_are_refused():
    with pytest.raises(InputError, match="ｒａｉｎ"):
        caption_similarity(["ｄｏｇｓ ｂａｒｋ"], ["ｒａｉｎ ｆａｌｌｓ"], measures="sbert", sbert_model=ENGLISH)


def test_a_multilingual_model_reads_them_all():
    assert_read([*chain(*UNRELATED.values()), *STILL_ENGLISH], measures="sbert", sbert_model=MULTILINGUAL)


def test_a_chinese_vocabulary_reads_chinese_only(tmp_path):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(chr, range(0x4E00, 0x9FA6))]
    (tmp_path / "vocab.txt").write_text("\n".join(tokens), "utf-8")
    options = tiny_bert(tmp_path, BertTokenizer.from_pretrained(tmp_path))
    assert_read(list(UNRELATED["zh"]), **options)
    for text in ("a dog barks", THAI):
        with pytest.raises(InputError, match=text):
            caption_similarity([text], [text], **options)


def test_a_vocabulary_of_bytes_reads_any_script(tmp_path):
    assert_read([THAI, "a dog barks"], **tiny_bert(tmp_path, ByT5Tokenizer()))


def test_agreement_sts_and_a_callers_own_models_refuse_too():
    with pytest.raises(InputError, match=THAI):
        caption_similarity([[THAI, OTHER_THAI]], measures="sbert", sbert_model=ENGLISH)
    loaded = SentenceTransformer(ENGLISH)
    static = SentenceTransformer(modules=[StaticEmbedding(AutoTokenizer.from_pretrained(ENGLISH), embedding_dim=4)])
    for scorer in (ENGLISH, loaded, static):
        with pytest.raises(InputError, match=THAI):
            cross_lingual_sts([[THAI, "a dog"], ["a cat", "rain"], ["wind", "a storm"]], [1, 2, 3], scorer=scorer)


def test_a_stray_text_scores_zero_and_leaves_the_others_alone(english):
    key = "sbert" if english["measures"] == "sbert" else "bertscore_f1"
    with pytest.warns(SimdivWarning, match=f"cannot read '{THAI}' and 1 more"):
        result = caption_similarity([THAI, *READABLE], [[OTHER_THAI, "rain"], *READABLE], details=True, **english)
    assert result["details"][key] == pytest.approx([0] + [1] * len(READABLE), abs=1e-5)


@pytest.mark.parametrize("items", [1, 3])
def test_one_unreadable_prediction_never_stops_a_job(english, items):
    with pytest.warns(SimdivWarning, match=THAI):
        result = caption_similarity([THAI] * items, READABLE[:items], **english)
    assert result.get("sbert", result.get("bertscore_f1")) == 0


def test_predictions_that_are_mostly_unreadable_are_refused(english):
    with pytest.raises(InputError, match="2 of the 3 distinct predictions"):
        caption_similarity([THAI, OTHER_THAI, "rain"], READABLE[:3], **english)


def test_all_of_clotho_and_audiocaps_is_read(shared, clotho):
    captions = list(chain.from_iterable(chain(*clotho.values())))
    for split in ("train", "val", "test"):
        with (shared / "data" / "audiocaps" / f"{split}.csv").open(encoding="utf-8", newline="") as file:
            captions += [row["caption"] for row in csv.DictReader(file)]
    # Encoding them would take minutes, so the check is called directly.
    assert Readability(AutoTokenizer.from_pretrained(ENGLISH)).readable_pairs(ENGLISH, captions, captions).all()
