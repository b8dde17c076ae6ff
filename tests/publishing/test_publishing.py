import base64
import json
import re
import shutil
import site
import subprocess
import urllib.request
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest
import yaml
from huggingface_hub import constants
from support import ROOT, gradio_server, python, serving

from simdiv.datasets.loading import DATASETS, prepare
from simdiv.datasets.sources import SAMPLES
from simdiv.integrations.loading import MODULES


class StandInHub(BaseHTTPRequestHandler):
    """As much of the Hub's API as creating a repository, committing to it and fetching a file need."""

    repositories = None

    def reply(self, content, status=200):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body, host = self.rfile.read(int(self.headers["Content-Length"])), f"http://{self.headers['Host']}"
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
            private = bool(asked.get("private")) or asked.get("visibility") == "private"
            if asked["organization"] == "unpaid" and asked.get("sdk") != "static":
                return self.reply({"error": "Payment required"}, 402)
            status = 409 if name in self.repositories else 200
            self.repositories.setdefault(name, {"private": private, "files": {}})
            self.reply({"url": f"{host}/{name}"}, status)
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            self.reply(
                {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}
            )
        elif match := re.match(r"/api/(.*)/commit/main", self.path):
            lines = list(map(json.loads, body.splitlines()))
            for line in lines:
                if line["key"] == "deletedFile":
                    del self.repositories[match[1]]["files"][line["value"]["path"]]
            added = [line["value"] for line in lines if line["key"] == "file"]
            self.repositories[match[1]]["files"] |= {file["path"]: base64.b64decode(file["content"]) for file in added}
            self.reply({"commitUrl": f"{host}/{match[1]}/commit/0", "commitOid": "0"})
        else:
            self.reply({})
        return None

    def do_GET(self):
        name, _, file = re.sub(r"^/api|/revision/.*", "", self.path).strip("/").partition("/resolve/main/")
        stored = self.repositories.get(name)
        if stored and not file:
            siblings = [{"rfilename": path} for path in stored["files"]]
            self.reply({"id": name, "private": stored["private"], "siblings": siblings})
        else:
            self.reply(stored["files"][file]) if stored and file in stored["files"] else self.reply({}, 404)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    StandInHub.repositories = {}
    with serving(StandInHub) as address:
        home = str(tmp_path_factory.mktemp("home"))
        yield {"HF_ENDPOINT": address, "HF_TOKEN": "hf_stand_in", "HF_HOME": home, "HF_HUB_DISABLE_XET": "1"}


@pytest.fixture(scope="module")
def exported(hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spaces")
    (folder / "macs").mkdir()
    (folder / "macs/.env").write_text("a secret")
    StandInHub.repositories["spaces/someone/macs"] = {"private": False, "files": {"simdiv/obsolete.py": b""}}
    python("-m", "simdiv", "export", folder, "--push", "someone", env=hub)
    return folder


@pytest.fixture
def no_python_path(monkeypatch):
    """It could lead a bare environment to simdiv."""
    monkeypatch.delenv("PYTHONPATH", raising=False)


def environment_without_simdiv(folder):
    """It borrows the dependencies from ours. A path in a `.pth` file does not bring our editable install along."""
    python("-m", "venv", "--without-pip", folder)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(site.getsitepackages()[0])
    assert python("-c", "import simdiv", executable=folder / "bin/python", cwd=folder, check=False).returncode
    return folder / "bin/python"


def test_push_uploads_every_space_and_nothing_else(exported):
    for name in (*MODULES, *DATASETS):
        files = StandInHub.repositories[f"spaces/someone/{name}"]["files"]
        assert set(files) == {
            path.relative_to(exported / name).as_posix() for path in (exported / name).rglob("[!.]*") if path.is_file()
        }
        card = yaml.safe_load(files["README.md"].decode().split("---\n")[1])
        assert (card["sdk"], card["app_file"], card["python_version"]) == ("gradio", "app.py", "3.11")
        assert f"gradio=={card['sdk_version']}\n" in (ROOT / "constraints.txt").read_text()
        assert {card["colorFrom"], card["colorTo"]} <= {
            "red",
            "yellow",
            "green",
            "blue",
            "indigo",
            "purple",
            "pink",
            "gray",
        }
        assert b"simdiv" not in files["requirements.txt"]
        assert not any(b"pip install simdiv" in content for content in files.values())


@pytest.mark.usefixtures("no_python_path")
def test_loading_from_the_hub_with_and_without_simdiv(exported, hub, tmp_path):
    script = (
        "import evaluate; print(evaluate.load('someone/lexical_diversity').compute(predictions=['a b a b'])['ttr'])"
    )
    bare = python("-c", script, env=hub, cwd=tmp_path, executable=environment_without_simdiv(tmp_path), check=False)
    assert "pip install git+https://huggingface.co/spaces/someone/lexical_diversity'" in bare.stderr
    assert python("-c", script, env=hub, cwd=tmp_path).stdout.strip() == "0.5"


def test_a_gradio_space_without_a_plan_gets_its_real_cause(hub, tmp_path):
    refusal = python("-m", "simdiv", "export", tmp_path, "--push", "unpaid", env=hub, check=False).stderr
    assert "need a paid plan" in refusal
    assert "--static" in refusal
    assert "logged in" not in refusal


def test_static_spaces_are_free_and_give_the_module(hub, tmp_path, cli):
    assert cli("export", tmp_path / "spaces", "--static")[0] == 0  # which fetches the models from their real home
    models = {"HF_HUB_CACHE": constants.HF_HUB_CACHE}
    python("-m", "simdiv", "export", tmp_path / "spaces", "--static", "--push", "unpaid", env=hub | models)
    stored = {name: own["files"] for name, own in StandInHub.repositories.items() if "/unpaid/" in name}
    assert list(stored) == [f"spaces/unpaid/{name}" for name in MODULES]
    for name, files in zip(MODULES, stored.values(), strict=True):
        card, page = yaml.safe_load(files["README.md"].decode().split("---\n")[1]), files["index.html"].decode()
        assert (card["sdk"], card["app_file"], "sdk_version" in card) == ("static", "index.html", False)
        assert {f"{name}.py", "pyproject.toml", "simdiv/__init__.py"} <= set(files)
        assert "app.py" not in files
        assert f"unpaid/{name}" in page
        assert "model-written" in page
        assert "<script" not in page
        assert "<button" not in page
    words = re.findall(r"[\w']+", " ".join(pd.read_csv(SAMPLES / "captions.csv", skiprows=1).caption).lower())
    page = stored["spaces/unpaid/lexical_diversity"]["index.html"].decode()
    assert f"<b>{len(set(words)) / len(words):.2%}</b>" in page
    script = "import evaluate; print(evaluate.load('unpaid/lexical_diversity').compute(predictions=['a b a'])['ttr'])"
    assert float(python("-c", script, env=hub, cwd=tmp_path).stdout) == pytest.approx(2 / 3)


@pytest.mark.usefixtures("no_python_path")
def test_a_space_starts_from_its_own_files(exported, tmp_path):
    with gradio_server(environment_without_simdiv(tmp_path), "app.py", cwd=exported / "vocab_bias") as address:
        config = json.load(urllib.request.urlopen(f"{address}/config"))
    assert (config["title"], config["analytics_enabled"]) == ("Vocabulary bias · simdiv", False)


def test_export_refuses_a_folder_with_other_files(cli, tmp_path):
    (tmp_path / "clotho").mkdir()
    (tmp_path / "clotho/README.md").write_text("mine")
    status, _, error = cli("export", tmp_path)
    assert (status, [path.read_text() for path in tmp_path.glob("*/*")]) == (2, ["mine"])
    assert "holds other files" in error


def test_a_dataset_is_pushed_in_private(hub, originals, tmp_path):
    prepare("clotho", tmp_path, originals)
    (tmp_path / "notes.txt").write_text("not for the Hub")
    python("-m", "simdiv", "push-dataset", tmp_path, "someone/clotho", env=hub)
    stored = StandInHub.repositories["datasets/someone/clotho"]
    assert stored["private"]
    assert {Path(name).suffix for name in stored["files"]} == {".md", ".parquet", ".json"}
    StandInHub.repositories["datasets/someone/open"] = {"private": False, "files": {}}
    assert "is public" in python("-m", "simdiv", "push-dataset", tmp_path, "someone/open", env=hub, check=False).stderr
    assert not StandInHub.repositories["datasets/someone/open"]["files"]


@pytest.mark.parametrize("source", ["wheel", "git", "space"])
@pytest.mark.usefixtures("no_python_path")
def test_installed_outside_the_checkout(exported, tmp_path, source):
    copy, bare = tmp_path / "copy", environment_without_simdiv(tmp_path / "environment")
    tracked = [
        "src",
        "metrics",
        "datasets_scripts",
        "pyproject.toml",
        "setup.py",
        "MANIFEST.in",
        "README.md",
        "LICENSE",
    ]
    for name in tracked:
        place = copy / name
        place.parent.mkdir(exist_ok=True)
        shutil.copytree(ROOT / name, place, ignore=shutil.ignore_patterns("*.egg-info")) if (
            ROOT / name
        ).is_dir() else shutil.copy(ROOT / name, place)
    if source == "wheel":
        python("-m", "build", "--no-isolation", "--outdir", tmp_path, copy)
        target = next(tmp_path.glob("*.whl"))
    elif source == "git":
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "copy"],
        ):
            subprocess.run(["git", *step], cwd=copy, check=True, capture_output=True)
        target = f"git+{copy.as_uri()}"
    else:
        target = shutil.copytree(exported / "lexical_diversity", tmp_path / "space")
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        target,
        executable=bare,
        cwd=tmp_path,
    )
    shutil.rmtree(copy)
    command = bare.with_name("simdiv")
    audit = python(
        "audit", "--measures", "jaccard", "--json", "--html", "report.html", executable=command, cwd=tmp_path
    )
    assert json.loads(audit.stdout)["vocab_bias"]["coverage"] == 1
    script = f"import simdiv; print([simdiv.load(name).name for name in {MODULES}])"
    assert python("-c", script, executable=bare, cwd=tmp_path).stdout.strip() == str(list(MODULES))
    with gradio_server(command, "demo", cwd=tmp_path) as address:
        assert json.load(urllib.request.urlopen(f"{address}/config"))["title"] == "simdiv"
