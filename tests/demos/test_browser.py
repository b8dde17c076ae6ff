"""Every demo, in headless Chromium."""

import csv
import json
import os
import shutil
import sys
import urllib.request
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support import CLIPS, gradio_server, python, same

import simdiv
from simdiv.datasets.sources import SAMPLES, sample_captions

CHROMIUM = os.environ.get("SIMDIV_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or SIMDIV_CHROMIUM")
expect.set_options(timeout=120_000)

NASTY = "=1+1 <img src=x onerror=window.ran=1><script>window.ran=1</script> ${window.ran=1} {{7*7}} a dog and a"
SAMPLE = sample_captions().captions.clips()


@pytest.fixture(scope="module")
def server(originals, tmp_path_factory):
    """MACS is missing, so that its tab must fall back on the sample."""
    folder = tmp_path_factory.mktemp("served")
    shutil.copytree(originals, folder / "data", ignore=shutil.ignore_patterns("MACS*"))
    command = sys.executable, "-m", "simdiv", "demo", "--data-dir", folder / "data"
    with gradio_server(*command, env={"GRADIO_TEMP_DIR": str(folder / "uploads")}) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback])


class Visitor:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.output = page.locator(".sd:visible")

    def open(self, *tabs):
        for tab in tabs:
            self.page.get_by_role("tab", name=tab, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label).locator("visible=true").first

    def press(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def upload(self, name, content):
        (path := self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with self.page.expect_file_chooser() as chooser:
            self.page.locator("button:visible", has_text="Click to Upload").first.click()
        chooser.value.set_files(path)
        expect(self.page.locator(".file-preview:visible", has_text=path.stem).locator("a[download]")).to_be_visible()

    def clear_upload(self):
        self.field("Clear").click()

    def sees(self, name, value):
        expect(self.output.locator(".figures div").filter(has_text=name).first).to_have_text(f"{name}{value}")

    def is_told(self, message):
        expect(self.output.get_by_role("alert")).to_contain_text(message)
        assert "uploads" not in self.output.inner_text()

    def download(self, kind):
        with self.page.expect_download() as download:
            self.page.locator(":is(a, button):visible", has_text=f"Download {kind}").first.click()
        return Path(download.value.path()).read_text("utf-8-sig")

    def saw_only_text(self):
        expect(self.output).to_contain_text(NASTY)
        assert self.page.evaluate("window.ran") is None


@pytest.fixture
def visitor(browser, server, tmp_path):
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.goto(server)
    expect(page.locator(".sd")).to_be_visible()
    yield Visitor(page, tmp_path)
    page.close()


def table(clips, **columns):
    rows = [{"clip": number, "caption": caption, **columns} for number, clip in enumerate(clips) for caption in clip]
    return pd.DataFrame(rows).to_csv(index=False)


def test_lexical_diversity(visitor):
    expected = simdiv.lexical_diversity(SAMPLE)
    visitor.sees("TTR", f"{expected['ttr']:.2%}")
    expect(visitor.output.locator("svg")).to_have_count(2)
    downloaded = json.loads(visitor.download("JSON"))
    assert downloaded.pop("signature") == expected.signature
    assert same(downloaded, expected)
    visitor.upload("mine.csv", table(CLIPS))
    visitor.press("Measure")
    visitor.sees("Local TTR", f"{simdiv.lexical_diversity(CLIPS)['local_ttr']:.2%}")
    visitor.clear_upload()
    visitor.upload("latin.csv", "caption\ncafé\n".encode("latin-1"))
    visitor.press("Measure")
    visitor.is_told("latin.csv, line 2")


def test_vocab_bias(visitor):
    visitor.open("Vocabulary bias")
    sample = sample_captions()
    visitor.sees("Tag bias", f"{simdiv.vocab_bias(sample.captions.texts[:19], sample.tags[:19])['tag_bias']:.3f}")
    visitor.field("Captions").fill("a dog barks")
    visitor.press("Measure")
    visitor.is_told("There are no hints")
    visitor.upload("mine.csv", table([[NASTY, "a dog and a siren"]], hints="Dog"))
    visitor.press("Measure")
    visitor.sees("Tag bias", "0.375")  # 1/4, since each "ran" is the class Run, and 1/2
    expect(visitor.output.locator(".marked mark.hinted")).to_have_text(["dog", "dog"])
    visitor.saw_only_text()
    assert list(csv.reader(visitor.download("CSV").splitlines()))[1][0] == f"'{NASTY}"


def test_caption_agreement(visitor):
    visitor.open("Caption similarity")
    visitor.sees("sBERT", f"{simdiv.caption_similarity(SAMPLE)['sbert']:.3f}")
    clips = [[NASTY, "a dog barks"], *CLIPS]
    visitor.upload("mine.csv", table(clips))
    visitor.choose("BERTScore model", "distilbert-base-uncased")
    visitor.press("Measure agreement")
    expected = simdiv.caption_similarity(clips, measures="bertscore", bertscore_model="distilbert-base-uncased")
    visitor.sees("BERTScore F1", f"{expected['bertscore_f1']:.3f}")
    expect(visitor.output.locator(".heat")).to_have_count(2)
    visitor.saw_only_text()
    visitor.field("Clip to look at").fill("9")
    visitor.press("Measure agreement")
    visitor.is_told("from 1 to 4")


def test_caption_scoring(visitor):
    visitor.open("Caption similarity", "Scoring")
    expected = simdiv.caption_similarity(*simdiv.read_system(SAMPLES / "predictions.csv", SAMPLES / "captions.csv"))
    visitor.sees("CIDEr-D", f"{expected['cider_d']:.3f}")
    visitor.upload("system.csv", "clip,prediction\n2,a bell\n0,a dog and a\n1,rain\n")
    visitor.press("Score")
    visitor.is_told("Upload both")
    visitor.upload("truth.csv", table(CLIPS))
    visitor.press("Score")
    visitor.sees("CIDEr-D", f"{simdiv.caption_similarity(['a dog and a', 'rain', 'a bell'], CLIPS)['cider_d']:.3f}")
    expect(visitor.output).to_contain_text("unfinished sentence")


def test_cross_lingual_sts(visitor):
    visitor.open("Cross-lingual STS")
    expected = simdiv.cross_lingual_sts(**simdiv.sample_pairs().inputs())
    expect(visitor.output.locator(".heat td").nth(1)).to_contain_text(f"{expected['pearson_en-cs']:.2f}")
    visitor.upload("mine.csv", "s1;s2;score\na;a;4\na;b;0\na b;a c;2,0\n")
    visitor.choose("Scorer", "bag of words")
    visitor.press("Evaluate")
    expect(visitor.output.locator("td").nth(1)).to_contain_text("1.000")
    expect(visitor.output.locator("circle")).to_have_count(3)
    visitor.clear_upload()
    visitor.upload("bad.csv", "s1,s2,score\na,b,high\n")
    visitor.press("Evaluate")
    visitor.is_told("bad.csv, line 2: expected a number")
    visitor.open("One pair")
    pair = [["A man is playing the guitar.", "Muž hraje na kytaru."]]
    visitor.sees("Similarity", f"{simdiv.cross_lingual_sts(pair, [0], details=True)['details']['scores'][0]:.3f}")
    visitor.field("First sentence").fill(" ")
    visitor.press("Compare")
    visitor.is_told("Type both")


@pytest.mark.parametrize(
    ("tab", "figure", "whole", "query", "found", "field", "option", "filtered"),
    [
        ("Clotho", "Clips", 9, "RAIN roof", 3, "Split", "test", 1),
        ("AudioCaps", "Clips", 3, "yard", 3, "Split", "train", 1),
        ("MACS", "Clips", 12, "footsteps", 5, "Scene", "public_square", 2),
        ("Translated STS", "Pairs", 4, "word", 3, "Lowest score", "2", 2),
    ],
)
def test_datasets(visitor, tab, figure, whole, query, found, field, option, filtered):
    visitor.open(tab)
    visitor.sees(figure, whole)
    assert ("model-written sample" in visitor.output.inner_text()) == (tab == "MACS")
    visitor.field("Search").fill(query)
    visitor.field("Search").press("Enter")
    visitor.sees(figure, found)
    visitor.choose(field, option)
    visitor.sees(figure, filtered)
    visitor.field("Search").fill("<no such thing>")
    visitor.field("Search").press("Enter")
    expect(visitor.output).to_contain_text("Nothing matches")


def test_the_report_opens_offline_and_fits_a_phone(browser, tmp_path):
    (tmp_path / "mine.csv").write_text(table([[NASTY, "a dog barks"], *CLIPS]))
    python("-m", "simdiv", "audit", "mine.csv", "--measures", "jaccard", "--html", "report.html", cwd=tmp_path)
    page = browser.new_page(offline=True, viewport={"width": 380, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    Visitor(page, tmp_path).saw_only_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def send(server, position, data):
    """What the server answers to a request for its nth handler that no page would make."""
    body = json.dumps({"data": data, "fn_index": position, "session_hash": os.urandom(4).hex()})
    request = urllib.request.Request(
        f"{server}/gradio_api/queue/join", body.encode(), {"Content-Type": "application/json"}
    )
    urllib.request.urlopen(request).close()
    with urllib.request.urlopen(
        f"{server}/gradio_api/queue/data?session_hash={json.loads(body)['session_hash']}"
    ) as events:
        return next(json.loads(line[5:]) for line in events if b"process_completed" in line)


def test_visitors_name_no_path_address_or_model(server, tmp_path):
    (private := tmp_path / "private.txt").write_text("a private caption")

    def file(path):
        return {"path": str(path), "meta": {"_type": "gradio.FileData"}}

    assert send(server, 0, ["a dog", None, "en", 100])["success"]
    assert not send(server, 0, ["", file(private), "en", 100])["success"]
    assert "Only uploaded files" in send(server, 0, ["", file(f"{server}/config"), "en", 100])["output"]["error"]
    assert "not in the list" in send(server, 2, ["a\nb", None, str(tmp_path), "off", 1])["output"]["error"]
