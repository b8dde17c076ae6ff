"""Whole `simdiv` processes beside a user's own script, natively and with the libraries limited to AVX2."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from benchmarks import data
from benchmarks.avx2 import AVX2
from benchmarks.timing import duration
from simdiv.core.folders import PACKAGE

HEADER = "| work | instructions | peer's time | ours | ratio | largest difference |"
_PEER = Path(__file__).with_name("own_script.py")
_BERTSCORE_STEP = 7  # every seventh clip: on all of them, the peer takes minutes
_SAMPLE = PACKAGE / "datasets" / "samples" / "captions.csv"


@dataclass(frozen=True)
class Run:
    seconds: float
    output: Any


@dataclass(frozen=True)
class Machine:
    instructions: str
    variables: dict[str, str]
    folder: Path

    def run(self, *arguments: object, cache: str = "unused") -> Run:
        """Runs that name the same `cache` share one, which starts empty."""
        own = {"SIMDIV_CACHE": str(self.folder / cache), "SIMDIV_DISK_CACHE_MB": ""}
        command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
        done = subprocess.run(command, env=os.environ | self.variables | own, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        return Run(time.perf_counter() - start, json.loads(done.stdout))

    def score(self, system: Path, references: Path, *flags: str, cache: str) -> Run:
        return self.run("-m", "simdiv", "score", system, "--references", references, "--json", *flags, cache=cache)

    def row(self, work: str, theirs: Run, ours: Run, tolerance: float = 1e-5) -> str:
        gap = max(abs(ours.output[key] - value) for key, value in theirs.output.items())
        if not gap <= tolerance:
            raise SystemExit(f"{work}: the results differ by {gap:.2g}")
        times = f"{duration(theirs.seconds)} | {duration(ours.seconds)} | **{theirs.seconds / ours.seconds:.1f}x**"
        return f"| {work} | {self.instructions} | {times} | {gap:.0e} |"


def rows() -> Iterator[str]:
    native = torch.backends.cpu.get_cpu_capability()
    for instructions, variables in {native: {}, **({"AVX2": AVX2} if native == "AVX512" else {})}.items():
        with tempfile.TemporaryDirectory() as folder:
            machine = Machine(instructions, variables, Path(folder))
            yield _audit(machine)
            yield from _default_measures(machine)
            yield from _bertscore(machine)


def _audit(machine: Machine) -> str:
    machine.run("-m", "simdiv", "audit", "--json")  # gets the model, and the libraries into the system's memory
    runs = [machine.run("-m", "simdiv", "audit", "--json", cache=f"audit {number}") for number in range(3)]
    ours = min(runs, key=lambda run: run.seconds)
    theirs = machine.run(_PEER, "agreement", _SAMPLE)
    return machine.row("`simdiv audit` of the sample", theirs, Run(ours.seconds, ours.output["caption_similarity"]))


def _default_measures(machine: Machine) -> Iterator[str]:
    references, earlier, system = _write_files(machine.folder, step=1)
    theirs = machine.run(_PEER, "default", system, references)
    first = machine.score(system, references, cache="first")
    yield machine.row("`simdiv score`, default measures, 1,045 clips, first run", theirs, first)
    machine.score(earlier, references, cache="next")
    yield machine.row("The next system, same references", theirs, machine.score(system, references, cache="next"))


def _bertscore(machine: Machine) -> Iterator[str]:
    references, earlier, system = _write_files(machine.folder, _BERTSCORE_STEP)
    clips, flags = len(data.clotho("evaluation")[::_BERTSCORE_STEP]), ("--measures", "bertscore")
    theirs = machine.run(_PEER, "bertscore", system, references)
    machine.score(earlier, references, *flags, cache="bertscore")
    later = machine.score(system, references, *flags, cache="bertscore")
    yield machine.row(f"BERTScore, {clips} clips, the next system", theirs, later)
    fast = machine.score(system, references, *flags, "--precision", "fast", cache="fast")
    yield machine.row(f"BERTScore, {clips} clips, first run, `--precision fast`", theirs, fast, tolerance=0.002)


def _write_files(folder: Path, step: int) -> list[Path]:
    """Every `step`th clip of Clotho's evaluation split: its references, and two systems' captions."""
    systems = data.systems()
    tables = {
        "references": ([f"caption_{number}" for number in range(1, 6)], data.clotho("evaluation")),
        **{name: (["caption_predicted"], [[text] for text in systems[name]]) for name in ("conette", "passt")},
    }
    for name, (columns, clips) in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            named = [[f"clip{number}.wav", *captions] for number, captions in enumerate(clips)]
            csv.writer(file).writerows([["file_name", *columns], *named[::step]])
    return [folder / f"{name}.csv" for name in tables]
