"""A ready Space for each demo.

A Space installs its requirements before its other files are there, so they cannot name a local wheel. Each Space
therefore holds the package's source beside `app.py`, and a `pyproject.toml` with which pip can install it from there.
"""

import json
import re
from importlib import metadata
from pathlib import Path

from simdiv import __version__
from simdiv.core.errors import InputError
from simdiv.core.files import replacing
from simdiv.core.folders import DATASETS_SCRIPTS, METRICS, PACKAGE
from simdiv.datasets.loading import DATASETS
from simdiv.integrations.loading import MODULES

_MARK = "# Written by simdiv export."
_SOURCE_ENDINGS = (".py", ".typed", ".txt", ".tsv", ".csv", ".html", ".css")


def export_spaces(target: Path, owner: str | None) -> dict[Path, list[Path]]:
    """Returns the files written, for each Space's folder. An earlier export is updated; other folders are refused."""
    if owner is not None and not re.fullmatch(r"\w[\w.-]*", owner, re.ASCII):
        raise InputError(f"{owner!r} is not the name of a Hub user or organisation.")
    folders = [target / name for name in (*MODULES, *DATASETS)]
    for folder in folders:
        project = folder / "pyproject.toml"
        if any(folder.glob("[!.]*")) and not (project.is_file() and project.read_bytes().startswith(_MARK.encode())):
            raise InputError(f"{folder} holds other files. Export to an empty folder.")
    package, written = _package_files(), {}
    for folder in folders:
        files = _own_files(folder.name, owner) | package
        for name, text in files.items():
            with replacing(folder / name) as draft:
                draft.write_text(text, "utf-8", newline="\n")
        written[folder] = [folder / name for name in files]
    return written


def _own_files(name: str, owner: str | None) -> dict[str, str]:
    requirements = [line for line in metadata.requires("simdiv") or () if "extra ==" not in line]
    source = (METRICS if name in MODULES else DATASETS_SCRIPTS) / name
    card = (source / "README.md").read_text("utf-8")
    if owner:
        card = card.replace('evaluate.load("metrics/', f'evaluate.load("{owner}/')
    files = {
        "pyproject.toml": _project(requirements),  # first, since it marks the folder as ours
        "requirements.txt": "\n".join(requirements) + "\n",
        "LICENSE": metadata.distribution("simdiv").read_text("licenses/LICENSE") or "Apache-2.0\n",
        "README.md": card if name in MODULES else _space_card(name, card),
        "app.py": (source / "app.py").read_text("utf-8"),
    }
    if name in MODULES:
        script = (source / f"{name}.py").read_text("utf-8")
        address = f"git+https://huggingface.co/spaces/{owner}/{name}"
        files[f"{name}.py"] = re.sub(r"(?<=# From: ).*", address, script) if owner else script
    return files


def _package_files() -> dict[str, str]:
    sources = {
        f"simdiv/{path.relative_to(PACKAGE).as_posix()}": path
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in _SOURCE_ENDINGS and "_bundled" not in path.relative_to(PACKAGE).parts
    }
    for root in (METRICS, DATASETS_SCRIPTS):
        for path in (*root.glob("*/*.py"), *root.glob("*/README.md")):
            sources[f"simdiv/_bundled/{path.relative_to(root.parent).as_posix()}"] = path
    return {name: path.read_text("utf-8") for name, path in sources.items()}


def _space_card(name: str, dataset_card: str) -> str:
    """A dataset's card, under the front matter of a Space."""
    _, settings, _ = (METRICS / MODULES[0] / "README.md").read_text("utf-8").split("---\n", 2)
    runtime = re.findall(r"^(?:color|sdk|python_version|app_file).*\n", settings, re.MULTILINE)
    return f"---\ntitle: {name}\nemoji: 🗂️\n{''.join(runtime)}---\n" + dataset_card.split("---\n", 2)[2]


def _project(requirements: list[str]) -> str:
    return f"""{_MARK}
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
