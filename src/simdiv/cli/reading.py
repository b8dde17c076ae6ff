"""Each command's flags for reading files, and the reading itself."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from simdiv.cli.arguments import given
from simdiv.core.errors import InputError, warn
from simdiv.datasets import sources
from simdiv.jobs.leakage import open_against
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.reader import distinct_names, require_use
from simdiv.readers.roles import AS_REFERENCES, ReadOptions
from simdiv.readers.rows import StoredRows
from simdiv.readers.sentence_pairs import PairOptions, PairTable
from simdiv.readers.system_file import SystemOptions


def add_dataset_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a file, a folder or quoted glob of shards, a prepared folder, macs, clotho or audiocaps (or one split: "
        "clotho:test); without any, a sample",
    )
    parser.add_argument("--merge", action="store_true", help="audit the inputs as one dataset, not side by side")
    parser.add_argument("--sample", type=int, metavar="N", help="audit N whole clips, drawn from input of any size")
    _add_file_flags(parser, "caption", "clip", "hints", "tags", "annotator", "competence")


def read_datasets(arguments: argparse.Namespace) -> list[CaptionTable]:
    reading = _options(arguments)
    require_use([*arguments.inputs, *(getattr(arguments, "against", None) or ())], arguments.sheet)
    tables = [sources.open_captions(name, reading, arguments.data_dir, want_hints=True) for name in arguments.inputs]
    names = distinct_names([table.name for table in tables], arguments.inputs)
    tables = [replace(table, name=name) for table, name in zip(tables, names, strict=True)]
    if arguments.merge and tables:
        return [CaptionTable.joined("merged", tables, "input")]
    return tables or [sources.sample_captions()]


def read_against(arguments: argparse.Namespace) -> list[CaptionTable]:
    return open_against(arguments.against or (), _options(arguments), arguments.data_dir)


def add_row_flags(parser: argparse.ArgumentParser) -> None:
    _add_file_flags(parser, "caption", "clip")


def read_rows(arguments: argparse.Namespace) -> StoredRows:
    require_use([arguments.input, *(arguments.against or ())], arguments.sheet)
    return StoredRows.read(arguments.input, _options(arguments))


def add_system_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions", nargs="*", help="a file for each system; the others are tested against the first"
    )
    parser.add_argument(
        "--references",
        required=True,
        nargs="+",
        action="append",
        metavar="FILE",
        help="a file, a file for each reference, or a split such as clotho:test; put the systems' files before it",
    )
    parser.add_argument("--subset", action="store_true", help="score only the clips that have predictions")
    parser.add_argument("--candidates", action="store_true", help="a system has several captions for each clip")
    _add_file_flags(parser, "prediction", "caption", "clip", "prediction-clip")


def read_systems(arguments: argparse.Namespace) -> tuple[dict[str, list[Any]], CaptionTable]:
    """Each system's captions, in the order of the references' clips; and the references.

    With --candidates, a system has a list of captions for each clip.
    """
    paths, reference_paths = _systems_and_references(arguments)
    options = SystemOptions(**given(arguments, SystemOptions.__dataclass_fields__))
    return sources.open_systems(
        paths, list(map(Path, reference_paths)), _options(arguments), options, arguments.data_dir
    )


def _systems_and_references(arguments: argparse.Namespace) -> tuple[list[str], list[str]]:
    """--references takes every file that follows it, so a system there is told apart only if nothing else fits."""
    references = [source for after_one_flag in arguments.references for source in after_one_flag]
    if arguments.predictions:
        return arguments.predictions, references
    *earlier, last = arguments.references
    if len(last) != 2 or any(len(after_one_flag) > 1 for after_one_flag in earlier):
        raise InputError("No system was given. Put its file first: simdiv score SYSTEM --references FILE [FILE ...]")
    warn(f"{last[1]} follows --references, but is scored as the system, since there is no other. Put systems first.")
    return references[-1:], references[:-1]


def read_references(source: str, arguments: argparse.Namespace) -> CaptionTable:
    return sources.open_captions(source, _options(arguments), arguments.data_dir, AS_REFERENCES)


def add_pair_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", help="a file of pairs, or translated_sts; without one, a sample")
    parser.add_argument("gold_file", nargs="?", metavar="GOLD", help="the same as --gold")
    parser.add_argument("--gold", action=_Once, metavar="FILE", help="the scores for an input file in SemEval's format")
    _add_file_flags(parser, "first", "second", "score", "language", "item")


def read_sentence_pairs(arguments: argparse.Namespace) -> PairTable:
    require_use([arguments.input], arguments.sheet)
    if arguments.gold and arguments.gold_file:
        raise InputError(f"There are two files of scores, {arguments.gold_file} and {arguments.gold}. Give one.")
    if not arguments.input:
        return sources.sample_pairs()
    reading = PairOptions(**given(arguments, PairOptions.__dataclass_fields__))
    return sources.open_pairs(arguments.input, reading, arguments.data_dir, arguments.gold or arguments.gold_file)


def _options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**given(arguments, ReadOptions.__dataclass_fields__))


def _add_file_flags(parser: argparse.ArgumentParser, *columns: str) -> None:
    group = parser.add_argument_group("reading files")
    for column in columns:
        group.add_argument(f"--{column}-column", action=_Once, metavar="COLUMN", help="its name, or its number from 1")
    group.add_argument("--encoding", action=_Once, help="of text files (default: utf-8)")
    group.add_argument("--sheet", action=_Once, help="of a workbook that has several")
    group.add_argument(
        "--data-dir", action=_Once, metavar="DIR", help="your copies of a public dataset's original files"
    )


class _Once(argparse.Action):
    """argparse would keep the last value of a repeated flag, and drop the others without a word."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        if (earlier := getattr(namespace, self.dest)) not in (None, values):
            parser.error(f"{option_string} takes one value, but got {earlier!r} and {values!r}.")
        setattr(namespace, self.dest, values)
