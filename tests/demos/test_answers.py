import runpy
import shutil

import gradio as gr
import pytest
from support import ROOT, same

from simdiv import InputError
from simdiv.datasets.sources import SAMPLES
from simdiv.demos import caption_similarity, cross_lingual_sts, lexical_diversity, vocab_bias
from simdiv.measures.similarity.sbert import DEFAULT_SBERT

TEXT = 'a dog\'s "bark" | Dog\na dog barks\n\nrain falls | Rain; Wind\nit rains'


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "upload"))


@pytest.mark.usefixtures("uploads")
@pytest.mark.parametrize(
    ("answer", "inputs"),
    [
        (lexical_diversity.answer, (TEXT, None, "en", 5)),
        (lexical_diversity.answer, ("", "captions.csv", "en", 5)),
        (vocab_bias.answer, (TEXT, None, "")),
        (vocab_bias.answer, ("", "captions.csv", "Dog; Rain")),
        (caption_similarity.agreement, ("a dog\na cat", None, DEFAULT_SBERT, "off", 1)),
        (caption_similarity.agreement, ("alone\n\n...\na cat", None, "off", "off", 1)),
        (caption_similarity.scoring, (TEXT, None, None, "off", "off", 2)),
        (caption_similarity.scoring, ("", "predictions.csv", "captions.csv", "off", "off", 2)),
        (cross_lingual_sts.whole_set, ("pairs.tsv", "bow")),
    ],
)
def test_the_python_call_reproduces_the_result(answer, inputs):
    found, printed = answer(*inputs), []
    exec(found.code, {"print": printed.append})
    assert same(printed[0], {key: value for key, value in found.result.items() if key != "details"}, 1e-6)


@pytest.mark.parametrize(
    ("answer", "inputs", "message"),
    [
        (lexical_diversity.answer, ("a\n" * 60_001, None, "en", 5), "60,000 texts"),
        (lexical_diversity.answer, ("a" * 1001, None, "en", 5), "1,000 characters"),
        (lexical_diversity.answer, ("", str(SAMPLES / "captions.csv"), "en", 5), "Only uploaded"),
        (caption_similarity.agreement, ("a\n" * 21, None, "off", "off", 1), "20 texts for one clip"),
        (caption_similarity.agreement, ("a\nb\n\n" * 151, None, "off", "roberta-base", 1), "300 texts with bertscore"),
        (cross_lingual_sts.one_pair, ("a", "b", "some/other-model"), "Unknown scorer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_caps(answer, inputs, message):
    with pytest.raises(InputError, match=message):
        answer(*inputs)


def test_an_old_gradio_is_refused(cli, monkeypatch):
    monkeypatch.setattr(gr, "__version__", "6.9.1")
    status, _, error = cli("demo")
    assert (status, "Gradio 6.34 or later" in error) == (2, True)


@pytest.mark.parametrize("app", sorted(ROOT.glob("[md]*/*/app.py")), ids=lambda app: app.parent.name)
def test_each_folder_has_a_demo(app):
    demo = runpy.run_path(str(app))["demo"]
    assert isinstance(demo, gr.Blocks)
    assert demo.fns
    assert not demo.analytics_enabled
