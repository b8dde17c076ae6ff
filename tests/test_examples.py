"""Runs the scripts in `examples/`, and the Python in the README, the cards and the docs."""

import ast
import re
import shlex
import shutil

import pytest
from support import ROOT, python, two_ranks

from simdiv.datasets.sources import SAMPLES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("[md]*/*/README.md")), *sorted(ROOT.glob("docs/*.md"))]
# A block of Python, and the output that a block of text right after it promises.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


@pytest.fixture
def workplace(tmp_path, monkeypatch, originals):
    """The files that the examples name."""
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copy(SAMPLES / "predictions.csv", tmp_path / "baseline.csv")
    (tmp_path / "metrics").symlink_to(ROOT / "metrics")
    (tmp_path / "originals").symlink_to(originals)
    words = {"de": ["ein", "hund", "bellt", "regen"], "en": ["a", "dog", "barks", "rain"]}
    for code, vectors in (("de", ["1 0", "0 1", "-1 0", "0 -2"]), ("en", ["0 1", "1 0", "0 -1", "-2 0"])):
        (tmp_path / f"wiki.{code}.vec").write_text("".join(map("{} {}\n".format, words[code], vectors)))
    (tmp_path / "de-en.txt").write_text("".join(map("{} {}\n".format, *words.values())))
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("workplace")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.parent.name + "/" + page.name,
)
def test_python_in_the_docs(page, capsys):
    names = {}
    for code, promised in EXAMPLE.findall(page.read_text("utf-8")):
        exec(code, names)
        printed = capsys.readouterr().out
        assert printed == promised


@pytest.mark.usefixtures("workplace")
def test_commands_in_the_readme(cli):
    commands = re.findall(
        r"^simdiv ((?:audit|clean|score|sts).*?)(?: +#.*)?$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(commands) >= 3
    assert [cli(*shlex.split(command))[0] for command in commands] == [0] * len(commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.parent.name + "/" + page.name)
def test_links_between_pages(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def scores_by_epoch(done):
    return ast.literal_eval(done.stdout.rpartition("CIDEr-D by epoch:")[2].strip())


def test_seq2seq_trainer_learns():
    first, _, last = scores_by_epoch(python(ROOT / "examples/seq2seq_trainer.py"))
    assert last > max(first, 3)


def test_the_plain_loop_learns_and_two_ranks_agree_with_one():
    scores = scores_by_epoch(python(ROOT / "examples/pytorch_loop.py"))
    assert scores[-1] > max(scores[0], 3)
    assert scores_by_epoch(two_ranks(ROOT / "examples/pytorch_loop.py")) == scores


def test_each_headline_figure_has_a_table_behind_it():
    headline = (ROOT / "README.md").read_text("utf-8").partition("## Headline figures")[2].partition("\n## ")[0]
    cells = {
        cell.strip("* x")
        for page in ("speed.md", "preference.md")
        for line in (ROOT / "docs" / page).read_text("utf-8").splitlines()
        if line.startswith("|")
        for cell in line.split("|")
    }
    figures = re.findall(r"\d+\.\d+", headline)
    assert (len(figures) > 8, [figure for figure in figures if figure not in cells]) == (True, [])


def test_no_table_in_the_docs_is_empty():
    assert [page.name for page in PAGES if re.search(r"-->\n<!-- end -->", page.read_text("utf-8"))] == []
