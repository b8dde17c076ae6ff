import json
import re
from itertools import chain

import numpy as np
import pytest
from pycocoevalcap.cider.cider import Cider
from support import same

import simdiv
from simdiv.datasets.sources import SAMPLES
from simdiv.text.ptb import chunk_tokens


def test_score_equals_the_module(cli):
    files = SAMPLES / "predictions.csv", SAMPLES / "captions.csv"
    result = json.loads(cli("score", files[0], "--references", files[1], "--json")[1])
    expected = simdiv.caption_similarity(*simdiv.read_system(*files), confidence=0.95)
    del result["reading"]
    assert result.pop("signature") == expected.signature
    assert same({key: np.nan if value is None else value for key, value in result.items()}, expected, 1e-6)


def test_a_system_does_not_differ_from_itself(cli):
    system = SAMPLES / "predictions.csv"
    _, output, _ = cli("score", system, system, "--references", SAMPLES / "captions.csv", "--measures", "cider_d")
    assert re.search(r"^CIDEr-D +(\S+) +\1 +1\.000$", output, re.MULTILINE)


def test_three_real_systems(cli, shared):
    systems, references = (
        sorted(shared.glob("data/system-outputs/*")),
        shared / "data/clotho/clotho_captions_evaluation.csv",
    )
    results = json.loads(cli("score", *systems, "--references", references, "--measures", "cider_d", "--json")[1])
    predictions, truths = simdiv.read_system(systems[1], references)
    tokens = [
        {i: [" ".join(chain(*map(chunk_tokens, text.split()))) for text in row] for i, row in enumerate(side)}
        for side in (truths, zip(predictions))
    ]
    assert results["dcase2023_baseline"]["cider_d"] == pytest.approx(Cider().compute_score(*tokens)[0])
    assert results["passt"]["cider_d_high"] < results["conette_clotho"]["cider_d_low"]
    assert results["passt"]["cider_d_p"] < 0.01


def test_sts_on_its_sample_prints_the_matrix(cli):
    status, output, _ = cli("sts", "--baseline", "bow")
    assert (status, "model-labelled" in output, "Over baseline" in output) == (0, True, True)
    assert len(re.findall(r"^(?:en|cs|de|fr)(?: +0\.\d+){4}$", output, re.MULTILINE)) == 4


def test_sts_on_semeval_and_the_stand_in(cli, shared):
    folder = shared / "data/semeval2017"
    _, output, _ = cli(
        "sts", folder / "STS.input.track5.en-en.txt", "--gold", folder / "STS.gs.track5.en-en.txt", "--json"
    )
    assert json.loads(output)["pearson"] == pytest.approx(0.87115, abs=1e-4)
    _, output, error = cli("sts", "translated_sts", "--data-dir", shared / "data/translated-sts-standin", "--json")
    assert json.loads(output)["pearson_crosslingual"] >= 0.76
    assert "they are other data" in error


def test_the_grid_in_one_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors = np.random.default_rng(0).normal(size=(60, 12))
    for code, space in (("de", vectors), ("en", vectors[:, ::-1])):
        (tmp_path / f"{code}.vec").write_text(
            "".join(f"{code}{n} {' '.join(map(str, row))}\n" for n, row in enumerate(space))
        )
    (tmp_path / "de-en.txt").write_text("".join(f"de{n} en{n}\n" for n in range(60)))
    rows = [
        f"{a}0 {a}1 {a}2,{b}{n} {b}{n + 1} {b}{n + 2},{3 - n},{a}-{b}\n"
        for a in ("de", "en", "fr")
        for b in ("de", "en")
        for n in range(4)
    ]
    (tmp_path / "pairs.csv").write_text("s1,s2,score,languages\n" + "".join(rows))
    command = "sts", "pairs.csv", "--vectors", "de.vec", "en=en.vec"
    _, output, error = cli(*command, "--dictionary", "de-en.txt", "--grid", "--save-mapping", "saved.npz", "--json")
    result = json.loads(output)
    assert "Only the pairs among de, en" in error
    assert [list(row) for row in result["grid"].values()] == [["lc", "lc_idf", "pa", "pa_idf", "om", "om_idf"]] * 5
    exact = result["grid"]["ot"]["om"]
    assert exact["pearson_crosslingual"] == pytest.approx(exact["pearson_monolingual"], abs=1e-5)
    assert json.loads(cli(*command, "--mapping", "saved.npz", "--json")[1])["pearson"] == result["pearson"]
    assert re.findall(r"Table \d", cli(*command, "--dictionary", "de-en.txt", "--grid")[1]) == [
        "Table 2",
        "Table 3",
        "Table 4",
    ]
