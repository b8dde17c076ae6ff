import csv
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` and `golden/`."""
    if not os.environ.get("SIMDIV_SHARED"):
        pytest.skip("needs real data: set SIMDIV_SHARED to the folder that holds data/ and golden/")
    return Path(os.environ["SIMDIV_SHARED"]).resolve()


@pytest.fixture(scope="session")
def clotho(shared):
    """Each split's clips as lists of five captions, read without simdiv's own reader."""
    splits = {}
    for split in ("development", "validation", "evaluation"):
        with (shared / "data" / "clotho" / f"clotho_captions_{split}.csv").open(encoding="utf-8", newline="") as file:
            splits[split] = [row[1:] for row in csv.reader(file)][1:]
    return splits


@pytest.fixture(scope="session")
def load_module():
    """The real `evaluate.load` on a folder of `metrics/`."""
    import evaluate

    return lambda name, **options: evaluate.load(str(ROOT / "metrics" / name), **options)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, and returns its exit status, output and error output."""
    from simdiv.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
