"""Runs the SPICE program that comes with pycocoevalcap, without its wrapper, which writes into its own package."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from simdiv.core.errors import InputError

# It is compiled for Java 8, and writes its results through the JavaScript engine that Java 15 dropped.
_JAVA_VERSIONS = range(8, 15)
_CORENLP_JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")
_CORENLP_URL = "https://nlp.stanford.edu/software/stanford-corenlp-full-2015-12-09.zip"
_NO_STATISTICS_FILE = "-XX:-UsePerfData"  # which a killed Java would leave behind
_VERSION_SECONDS = 60
_SHOWN_OF_LOG = 1000


class SpiceProgram(NamedTuple):
    java: str
    jar: Path

    def f_scores(self, candidates: Sequence[str], references: Sequence[Sequence[str]], seconds: float) -> list[float]:
        """For each tokenised candidate, against its own references."""
        if not candidates:
            return []
        items = [
            {"image_id": place, "test": candidate, "refs": own}
            for place, (candidate, own) in enumerate(zip(candidates, references, strict=True))
        ]
        with tempfile.TemporaryDirectory(prefix="simdiv-spice-") as folder:
            given, scored, log = (Path(folder, name).absolute() for name in ("input.json", "output.json", "log.txt"))
            given.write_text(json.dumps(items), "ascii")  # Java reads it in the locale's encoding
            # No -cache: its parses would go with the folder, and its native library does not load on ARM.
            arguments = ["-Xmx8G", _NO_STATISTICS_FILE, "-jar", str(self.jar), str(given), "-out", str(scored)]
            if status := _run([self.java, *arguments, "-silent"], log, seconds):
                raise InputError(f"SPICE failed with the exit status {status}. {_last_output(log)}")
            try:
                found = {item["image_id"]: item["scores"]["All"]["f"] for item in json.loads(scored.read_bytes())}
                return [float(found[place]) for place in range(len(items))]
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise InputError(f"SPICE did not give a score for each caption. {_last_output(log)}") from error


def require_program() -> SpiceProgram:
    """The error names all that is missing. Nothing is downloaded."""
    java, jar = shutil.which("java"), _find_jar()
    missing = [need for need in (_java_need(java), _files_need(jar)) if need]
    if missing or not java or not jar:
        raise InputError("\n".join(f"SPICE needs {need}" for need in missing))
    return SpiceProgram(str(Path(java).absolute()), jar)


def _find_jar() -> Path | None:
    spec = find_spec("pycocoevalcap")
    jars = (Path(folder, "spice", "spice-1.0.jar") for folder in (spec and spec.submodule_search_locations) or ())
    return next((jar.absolute() for jar in jars if jar.is_file()), None)


def _files_need(jar: Path | None) -> str | None:
    fetch = "python -m pycocoevalcap.spice.get_stanford_models"
    if jar is None:
        return f'pycocoevalcap and the CoreNLP 3.6.0 models. Run: pip install "pycocoevalcap>=1.2" && {fetch}'
    if absent := [name for name in _CORENLP_JARS if not (jar.parent / "lib" / name).is_file()]:
        by_hand = f"{' and '.join(absent)} from {_CORENLP_URL} in {jar.parent / 'lib'}"
        # That script does nothing once the first of the two is there.
        remedy = f"Run `{fetch}`, or put {by_hand}" if _CORENLP_JARS[0] in absent else f"Put {by_hand}"
        return f"the CoreNLP 3.6.0 models. {remedy}"
    return None


def _java_need(java: str | None) -> str | None:
    version = _java_version(java) if java else None
    if version in _JAVA_VERSIONS:
        return None
    found = f"{java} is Java {version}" if version else f"{java} does not run" if java else "there is none"
    return (
        f"Java {_JAVA_VERSIONS[0]} to {_JAVA_VERSIONS[-1]} first on the PATH, but {found}. "
        "Install one, for instance with: conda install -c conda-forge openjdk=11"
    )


def _java_version(java: str) -> int | None:
    try:
        done = subprocess.run([java, _NO_STATISTICS_FILE, "-version"], capture_output=True, timeout=_VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    stated = re.search(rb'version "(?:1\.)?(\d+)', done.stderr + done.stdout)  # Java 8 calls itself 1.8
    return int(stated[1]) if stated else None


def _run(command: list[str], log: Path, seconds: float) -> int:
    with log.open("wb") as file:
        process = subprocess.Popen(command, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise InputError(
                f"SPICE was stopped after {seconds:g} s. Give it longer with spice_timeout (--spice-timeout). "
                "Very long or repetitive captions slow its parser."
            ) from None
        finally:  # on an interrupt too
            process.kill()
            process.wait()


def _last_output(log: Path) -> str:
    lines = log.read_text("utf-8", "replace").splitlines()
    without_stack = "\n".join(line for line in lines if not line.startswith("\t"))
    return f"Its last output: {without_stack[-_SHOWN_OF_LOG:] or 'none'}"
