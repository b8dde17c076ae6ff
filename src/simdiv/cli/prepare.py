"""The command line of `datasets_scripts/<name>/prepare.py`."""

import argparse
from pathlib import Path

from simdiv.cli.arguments import given
from simdiv.cli.main import run_plainly


def prepare_command(name: str, script: str) -> int:
    """Prepare a dataset beside its script, as the command line says. Returns the exit status."""
    parser = argparse.ArgumentParser(description=f"Turn the original files of {name} into Parquet, beside its card.")
    parser.add_argument("--data-dir", metavar="DIR", help="your copies of the original files; others are downloaded")
    parser.add_argument("--output", metavar="DIR", default=Path(script).parent, help="default: this script's folder")
    if name == "macs":
        parser.add_argument("--audio-dir", metavar="DIR", help="TAU Urban Acoustic Scenes 2019, for an audio column")
    if name == "audiocaps":
        parser.add_argument(
            "--hints", action=argparse.BooleanOptionalAction, help="AudioSet's labels, 101 MB (default: if at hand)"
        )
    arguments = parser.parse_args()

    def run() -> None:
        from simdiv.datasets.loading import prepare

        prepare(name, arguments.output, arguments.data_dir, **given(arguments, ("audio_dir", "hints")))
        print(f"Load it with datasets.load_dataset({str(arguments.output)!r})")

    return run_plainly(run)
