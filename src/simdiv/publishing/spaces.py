"""A ready Space for each demo.

A Space installs its requirements before its other files are there, so they cannot name a local wheel. Each Space
therefore holds the package's source beside `app.py`, and a `pyproject.toml` with which pip can install it from there.
A static Space runs nothing, and so is free: it has a page of worked results in place of `app.py`.
"""

import json
import re
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from simdiv import __version__
from simdiv.core.errors import InputError
from simdiv.core.files import replacing
from simdiv.core.folders import DATASETS_SCRIPTS, METRICS, PACKAGE
from simdiv.datasets.loading import DATASETS
from simdiv.integrations.loading import MODULES
from simdiv.publishing.earlier_export import RECORD, obsolete_files, record_of

_SOURCE_ENDINGS = (".py", ".typed", ".txt", ".tsv", ".csv", ".json", ".jsonl", ".html", ".css", ".js")


def export_spaces(
    target: Path, owner: str | None, static_page: Callable[[str, str], str] | None = None
) -> dict[Path, list[Path]]:
    """Returns each Space's folder and files. An earlier export is updated, unless that would undo an edit.

    With `static_page`, which makes a module's page from its name and usage, the Spaces are static. Those are only the
    modules', since a dataset's page would hold its data.
    """
    if owner is not None and not re.fullmatch(r"\w[\w.-]*", owner, re.ASCII):
        raise InputError(f"{owner!r} is not the name of a Hub user or organisation.")
    package = _package_files()
    if static_page:
        own = {name: _static_files(name, owner, static_page(name, _usage(name, owner))) for name in MODULES}
    else:
        own = {name: _own_files(name, owner) for name in (*MODULES, *DATASETS)}
    spaces = {
        target / space: {name: text.encode() for name, text in (files | package).items()}
        for space, files in own.items()
    }
    obsolete = {folder: obsolete_files(folder, files) for folder, files in spaces.items()}
    for folder, files in spaces.items():
        for path in obsolete[folder]:
            _remove(path, folder)
        if not (folder / RECORD).exists():  # marks the folder as ours, should a first export be interrupted
            folder.mkdir(parents=True, exist_ok=True)
            (folder / RECORD).write_bytes(record_of({}))
        files[RECORD] = record_of(files)  # last, so that the earlier record holds until all else is written
        for name, content in files.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
    return {folder: [folder / name for name in files] for folder, files in spaces.items()}


def _remove(file: Path, space: Path) -> None:
    """With its bytecode and the folders that it leaves empty, which Python would import as packages."""
    bytecode = file.parent / "__pycache__"
    for path in (file, *bytecode.glob(f"{file.stem}.*.pyc")):
        path.unlink()
    for folder in (bytecode, *file.parents):
        if space in folder.parents and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _own_files(name: str, owner: str | None) -> dict[str, str]:
    requirements = [line for line in metadata.requires("simdiv") or () if "extra ==" not in line]
    source = (METRICS if name in MODULES else DATASETS_SCRIPTS) / name
    card = (source / "README.md").read_text("utf-8")
    if owner:
        card = card.replace('evaluate.load("metrics/', f'evaluate.load("{owner}/')
    files = {
        "pyproject.toml": _project(requirements),
        "requirements.txt": "\n".join(requirements) + "\n",
        "LICENSE": metadata.distribution("simdiv").read_text("licenses/LICENSE") or "Apache-2.0\n",
        "README.md": card if name in MODULES else _space_card(name, card),
        "app.py": (source / "app.py").read_text("utf-8"),
    }
    if name in MODULES:
        script = (source / f"{name}.py").read_text("utf-8")
        files[f"{name}.py"] = re.sub(r"(?<=# From: ).*", _address(name, owner), script) if owner else script
    return files


def _static_files(name: str, owner: str | None, page: str) -> dict[str, str]:
    files = {path: text for path, text in _own_files(name, owner).items() if path not in ("app.py", "requirements.txt")}
    _, settings, card = files["README.md"].split("---\n", 2)
    settings = re.sub(r"^(?:sdk|python_version|app_file).*\n", "", settings, flags=re.MULTILINE)
    return files | {"README.md": f"---\n{settings}sdk: static\napp_file: index.html\n---\n{card}", "index.html": page}


def _usage(name: str, owner: str | None) -> str:
    owner = owner or "OWNER"
    return f'# pip install {_address(name, owner)}\nimport evaluate\n\nmodule = evaluate.load("{owner}/{name}")'


def _address(name: str, owner: str) -> str:
    return f"git+https://huggingface.co/spaces/{owner}/{name}"


def _package_files() -> dict[str, str]:
    sources = {
        f"simdiv/{path.relative_to(PACKAGE).as_posix()}": path
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in _SOURCE_ENDINGS and "_bundled" not in path.relative_to(PACKAGE).parts
    }
    for root in (METRICS, DATASETS_SCRIPTS):
        for path in (*root.glob("*/*.py"), *root.glob("*/README*.md")):
            sources[f"simdiv/_bundled/{path.relative_to(root.parent).as_posix()}"] = path
    return {name: path.read_text("utf-8") for name, path in sources.items()}


def _space_card(name: str, dataset_card: str) -> str:
    """A dataset's card, under the front matter of a Space."""
    _, settings, _ = (METRICS / MODULES[0] / "README.md").read_text("utf-8").split("---\n", 2)
    runtime = re.findall(r"^(?:color|sdk|python_version|app_file).*\n", settings, re.MULTILINE)
    return f"---\ntitle: {name}\nemoji: 🗂️\n{''.join(runtime)}---\n" + dataset_card.split("---\n", 2)[2]


def _project(requirements: list[str]) -> str:
    return f"""# Written by simdiv export.
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "simdiv"
version = "{__version__}"
license = "Apache-2.0"
requires-python = "{metadata.metadata("simdiv")["Requires-Python"]}"
dependencies = {json.dumps(requirements)}
scripts = {{ simdiv = "simdiv.cli.main:main" }}

[tool.setuptools]
packages.find.include = ["simdiv*"]
package-data."*" = {json.dumps([f"*{ending}" for ending in (*_SOURCE_ENDINGS, ".md")])}
"""
