"""Two real ranks, launched once for all scenarios. The captions are model-written."""

import json
from pathlib import Path

import pytest
from support import CLIPS, same, two_ranks

from simdiv import caption_similarity

SBERT = "sentence-transformers/paraphrase-MiniLM-L6-v2"
INPUTS = {"predictions": ["a dog growls", "rain on a roof", "a bell tolls"], "references": CLIPS}
OPTIONS = {"measures": ["sbert", "bertscore"], "sbert_model": SBERT, "bertscore_model": SBERT, "bertscore_layer": 2}
STRAY = ["a dog growls", "rain on a roof", "ฝนตกหนักบนหลังคา"]  # in the second rank's share only


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    (folder / "job.json").write_text(json.dumps({"inputs": INPUTS, "options": OPTIONS, "stray": STRAY}))
    two_ranks(Path(__file__).with_name("training_job.py"), folder)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in (0, 1)]


@pytest.mark.parametrize(
    "scenario", ["fsdp", "zero3", "meta device", "after a missed meeting", "private store", "no store"]
)
def test_every_rank_gets_one_processs_numbers(ranks, scenario):
    expected = caption_similarity(**INPUTS, **OPTIONS)
    for result in ranks[0][scenario] + ranks[1][scenario]:
        assert result == pytest.approx(dict(expected), abs=1e-5)


def test_the_jobs_settings_are_left_as_they_were(ranks):
    assert all(got["fsdp kept"] and got["zero3 kept"] for got in ranks)


def test_the_rank_that_came_alone_is_told(ranks):
    assert "every rank" in ranks[0]["missed"]


def test_ranks_decide_alike_on_unreadable_text(ranks):
    expected = caption_similarity(STRAY, CLIPS, **OPTIONS)
    assert all(same(got["stray"], expected, 1e-5) for got in ranks)
    assert ranks[0]["unreadable"] == ranks[1]["unreadable"]
    assert ranks[0]["unreadable"].startswith(f"{SBERT} cannot read 1 of the 3")
