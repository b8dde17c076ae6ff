import json

import pytest
from support import CLIPS, ROOT, same, two_ranks

import simdiv
from simdiv.datasets.sources import SAMPLES

INPUTS = {
    "predictions": ["a dog growls", "rain on a roof", "a bell and a", "", "wind blows and a dog barks"],
    "references": [*CLIPS, ["a car passes"], ["strong wind", "gusts of wind"]],
}
OPTIONS = {"measures": "all", "bertscore_model": "distilbert-base-uncased", "bertscore_idf": True, "confidence": 0.9}


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "job.json").write_text(json.dumps({"inputs": INPUTS, "options": OPTIONS}))
    two_ranks(ROOT / "tests/integrations/two_ranks.py", folder)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in (0, 1)]


def test_results_equal_one_processs(ranks):
    expected = simdiv.caption_similarity(**INPUTS, **OPTIONS)
    assert sum(got["shard"] for got in ranks) == 6  # one of the five is a repeat
    assert same(ranks[0]["alone"], expected, 1e-5)
    for got in ranks:
        assert all(same(got[way], expected, 1e-5) for way in ("padded", "gathered", "one rank empty"))
        assert same(got["diversity"], simdiv.lexical_diversity(INPUTS["predictions"], window=5))


def test_systems_compare_as_in_one_process(ranks):
    systems = {"one": INPUTS["predictions"], "other": [f"{text} dog" for text in INPUTS["predictions"]]}
    expected = simdiv.compare_systems(systems, INPUTS["references"], measures="rouge_l")["other"]
    assert all(same(got[way]["other"], expected) for got in ranks for way in ("compared", "scorer"))


def test_each_rank_encodes_only_its_share(ranks):
    first, second = (set(got["encoded"]) for got in ranks)
    assert min(len(first), len(second)) >= 6
    assert len(first & second) <= 1  # the prediction whose references are split between them


def test_mistakes_are_errors_on_every_rank_and_never_hang(ranks):
    for got in ranks:
        assert "unique across ranks" in got["ids from 0"]
        assert "unique across ranks" in got["ids from 0, no references"]
        assert "pass ids" in got["without ids"]
        assert "predictions[0] is missing" in got["bad on one rank"]
    assert "every rank" in ranks[0]["alone by mistake"]


@pytest.mark.parametrize(
    "command", [["audit"], ["score", SAMPLES / "predictions.csv", "--references", SAMPLES / "captions.csv"]]
)
def test_commands_print_one_processs_result_once(cli, command):
    alone, launched = (
        json.loads(cli(*command, "--json")[1]),
        json.loads(two_ranks("-m", "simdiv", *command, "--json").stdout),
    )
    assert launched.pop("reading") == alone.pop("reading")
    assert same(launched.get("caption_similarity", launched), alone.get("caption_similarity", alone), 1e-5)
