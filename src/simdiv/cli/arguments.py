"""Flags that several commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("models")
    group.add_argument("--device", help="cpu, cuda, mps, ... (default: the best there is)")
    group.add_argument("--precision", choices=("exact", "fast"))


def add_output_flags(parser: argparse.ArgumentParser, confidence: float | None) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument(
        "--confidence",
        type=float,
        default=confidence,
        metavar="LEVEL",
        help=f"of bootstrap intervals (default: {confidence or 'none, or 0.95 in a report'})",
    )


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The flags among `names` that have a value, as options."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


class Words(argparse.Action):
    """For a flag that takes several words, and so would also take an input file that follows them."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        for value in values:
            if "." in value and Path(value).is_file():
                parser.error(f"{value} would be read as a value of {option_string}. Put files before that flag.")
        setattr(namespace, self.dest, values)


class CommaSeparated(Words):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        names = [name for value in values for name in value.split(",") if name]
        super().__call__(parser, namespace, names, option_string)
