"""`simdiv.reward`, alone and in TRL's `GRPOTrainer`. All text here is model-written."""

import math
import pickle
import random
import warnings
from dataclasses import dataclass

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider_scorer import CiderScorer
from support import CLIPS

import simdiv
from simdiv.measures.catalogue import catalogue

COMPLETIONS = ["a bell rings", "a dog barks loudly", "a cat", "a dog barks in the yard"]
REFERENCES = [CLIPS[2], CLIPS[0], CLIPS[0], CLIPS[0]]
VOCABULARY = sorted({word for clip in CLIPS for caption in clip for word in caption.split()})


def coco_cider(completions, references):
    """pycocoevalcap's score of each completion, in a corpus of `CLIPS` where the other clips have no prediction."""
    scores = []
    for completion, clip in zip(completions, references, strict=True):
        scorer = CiderScorer()
        for each in CLIPS:
            scorer += (completion if each == clip else "", each)
        scores.append(scorer.compute_score()[1][CLIPS.index(clip)])
    return pytest.approx(scores, abs=1e-9)


@pytest.fixture
def cider():
    return simdiv.reward("cider_d", cider_corpus=CLIPS)


@pytest.fixture
def caught():
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", simdiv.SimdivWarning)
        yield found


def test_rewards_are_cocos_in_the_callers_order(cider):
    rewards = cider(completions=COMPLETIONS, references=REFERENCES, prompts=["?"] * 4, ids=[3, 3, 1, 0], details=None)
    assert rewards == coco_cider(COMPLETIONS, REFERENCES)
    assert {type(each) for each in rewards} == {float}
    assert cider(completions=[], references=[]) == []


def test_a_key_chooses_its_measure():
    expected = Bleu().compute_score(dict(enumerate(REFERENCES)), {n: [c] for n, c in enumerate(COMPLETIONS)})[1]
    assert simdiv.reward("bleu_4")(COMPLETIONS, REFERENCES) == pytest.approx(expected[3])
    assert simdiv.reward(catalogue()["bleu"](), key="bleu_2")(COMPLETIONS, REFERENCES) == pytest.approx(expected[1])


def test_of_a_chat_only_the_assistants_last_text_counts():
    def said(content, role="assistant"):
        return {"role": role, "content": content}

    parts = [{"type": "text", "text": "a dog"}, {"type": "image", "text": None}, {"type": "text", "text": "barks"}]
    chats = [
        [said("a dog barks") | {"reasoning_content": "perhaps rain"}],
        said("a dog barks"),
        [said(parts)],
        [said("let me listen"), said("rain", "tool"), said("a dog barks")],
        [said(None), said("a dog barks", "tool")],
        [{"role": "assistant", "tool_calls": []}],
        [said([])],
        [],
    ]
    assert simdiv.reward("jaccard")(chats, ["a dog barks loudly"] * 8) == [0.75] * 4 + [0] * 4


def test_another_column():
    reward = simdiv.reward("jaccard", column="captions")
    assert reward(completions=["a dog"], captions=["a dog barks loudly"], references=["a dog"]) == [0.5]
    assert reward.__name__ == "jaccard_captions"
    with pytest.raises(simdiv.InputError, match="column 'captions', and got: completions, caption\\."):
        reward(completions=["a dog"], caption=["a dog"])


@dataclass(frozen=True)
class Doubled(simdiv.Measure):
    name = "doubled"
    keys = (simdiv.Key(name, "Doubled", "Twice CIDEr-D."),)
    cider: simdiv.Measure

    def score(self, batch, parts):
        return simdiv.Outcome({"doubled": simdiv.Statistic.mean(2 * parts["cider"].per_item("cider_d"))})


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        ("cider_d", {}, "needs cider_corpus"),
        (Doubled(catalogue()["cider_d"]()), {}, "needs cider_corpus"),
        ("bertscore_f1", {"bertscore_idf": True}, "IDF from each batch"),
        ("fluency", {}, "higher is not better"),
        ("bleu", {}, "bleu_1, bleu_2, bleu_3, bleu_4"),
        ("bleu", {"key": "bleu_5"}, "Unknown key"),
        ("bleu_4", {"key": "bleu_1"}, "a key already"),
        ("bleu4", {}, "Did you mean 'bleu_4'"),
        ("all", {}, "Unknown measure or key"),
        (["bleu", "rouge_l"], {}, "holds a list"),
        ("rouge_l", {"cider_corpus": CLIPS}, "cider_corpus does not apply"),
        ("rouge_l", {"distributed": True}, "Unknown option"),
        ("meteor", {"language": "de"}, "is for English"),
    ],
)
def test_what_would_be_a_wrong_reward_is_refused_at_once(measure, options, message):
    with pytest.raises(simdiv.InputError, match=message):
        simdiv.reward(measure, **options)


@pytest.mark.parametrize(
    ("completions", "references", "message"),
    [
        ([[5, 8]], ["a dog"], r"completions\[0\].*decode"),
        (["a", None], ["a", "b"], r"completions\[1\] is missing"),
        ([[{"generated_text": "a"}]], ["a"], r"completions\[0\] is of type list"),
        (["a", "b"], ["a"], "lengths must be equal"),
        (["a", "b"], ["a dog", "..."], r"references\[1\] has no caption"),
    ],
)
def test_bad_input_is_named(cider, completions, references, message):
    with pytest.raises(simdiv.InputError, match=message):
        cider(completions, references)


def test_the_corpus_is_read_once_even_in_a_part():
    reward = simdiv.reward(Doubled(catalogue()["cider_d"](corpus=iter(CLIPS))))
    for _ in range(2):
        assert [each / 2 for each in reward(COMPLETIONS, REFERENCES)] == coco_cider(COMPLETIONS, REFERENCES)


def test_it_pickles(cider):
    cider(COMPLETIONS, REFERENCES)
    copy = pickle.loads(pickle.dumps(cider))
    assert (copy.__name__, copy(COMPLETIONS, REFERENCES)) == ("cider_d", coco_cider(COMPLETIONS, REFERENCES))


def test_it_asks_for_no_other_rank(cider, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert cider(COMPLETIONS, REFERENCES) == coco_cider(COMPLETIONS, REFERENCES)


def test_empty_undefined_and_endless_completions_never_lead(caught):
    logits = {"good": 3.0, "poor": -4.0, "odd": math.nan}
    reward = simdiv.reward(lambda completions, _: [logits[text] for text in completions])
    completions = ["good", "poor", "odd", "", "...", "</s>", "good " * 30_000]
    assert reward(completions, ["a dog"] * 7) == [3] + [-4] * 6
    assert reward(["good", "odd", ""], ["a dog"] * 3) == [3, 0, 0]
    assert reward(["", " "], ["a dog"] * 2) == [0, 0]
    assert len(caught) == 3


def test_a_warning_comes_once_whatever_it_counts(caught):
    reward = simdiv.reward("rouge_l")
    for size in (1, 2, 3):
        reward(["a dog"] * size, [["a dog", ""]] * size)
    assert [str(each.message)[:24] for each in caught] == ["References without words"]


@pytest.mark.parametrize("key", ["bleu_4", "rouge_l", "jaccard"])
def test_random_characters_get_a_reward(key):
    rng = random.Random(0)
    garbage = ["".join(chr(rng.randrange(top)) for _ in range(50)) for top in (0x80, 0x3000, 0x11000) * 10]
    assert all(0 <= each <= 1 for each in simdiv.reward(key)(garbage, [CLIPS[0]] * 30))


@pytest.fixture(scope="module")
def tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    tokens = ["<pad>", "<eos>", "<unk>", *VOCABULARY]
    words = Tokenizer(models.WordLevel({token: number for number, token in enumerate(tokens)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(
        model_input_names=["input_ids", "attention_mask"],
        tokenizer_object=words,
        pad_token="<pad>",
        eos_token="<eos>",
        unk_token="<unk>",
    )
    tokenizer.chat_template = "{% for message in messages %}{{ message['content'] }} {% endfor %}"
    return tokenizer


def test_a_batch_that_the_encoder_cannot_read_does_not_stop_training(tokenizer, tmp_path, caught):
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    reward = simdiv.reward("sbert", sbert_model=tmp_path)
    for garbage in (["หมาเห่า", "ฝนตก", "นกร้อง"], ["狗叫", "下雨", "鸟鸣"]):
        assert reward([*garbage, "a dog barks"], ["a dog barks"] * 4) == pytest.approx([0, 0, 0, 1], abs=1e-5)
    assert len(caught) == 1
    with pytest.raises(simdiv.InputError, match=r"cannot read.*references"):
        reward(["a dog", "rain"], ["หมาเห่า", "ฝนตก"])


@pytest.mark.parametrize("chat", [False, True], ids=["plain", "chat"])
def test_in_grpo_trainer(cider, tokenizer, tmp_path, monkeypatch, chat):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM, set_seed
    from trl import GRPOConfig, GRPOTrainer

    expected_means = []

    def witness(completions, references, **columns):
        """A second reward function, of weight 0, which sees what ours sees."""
        texts = [completion[0]["content"] for completion in completions] if chat else completions
        expected = coco_cider(texts, references)
        assert cider(completions=completions, references=references, **columns) == expected
        expected_means.append(sum(expected.expected) / len(texts))
        return [0.0] * len(texts)

    set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), pad_token_id=0, eos_token_id=1, **sizes))
    prompts = [[{"role": "user", "content": word}] if chat else word for word in ("dog", "rain", "bell")]
    steps = {"max_steps": 3, "per_device_train_batch_size": 8, "num_generations": 4, "max_completion_length": 8}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "logging_steps": 1}
    trainer = GRPOTrainer(
        model,
        [cider, witness],
        GRPOConfig(str(tmp_path), use_cpu=True, bf16=False, reward_weights=[1, 0], **steps, **quiet),
        train_dataset=Dataset.from_dict({"prompt": prompts, "references": CLIPS}),
        processing_class=tokenizer,
    )
    trainer.train()
    logs = trainer.state.log_history[:3]
    assert [log["rewards/cider_d/mean"] for log in logs] == pytest.approx(expected_means, abs=1e-5)
    assert all(log["reward"] > 0 and log["grad_norm"] > 0 for log in logs)
