"""Each command's flags for reading files, and the reading itself."""

import argparse
from dataclasses import replace

from simdiv.cli.arguments import given
from simdiv.cli.output import distinct_names
from simdiv.datasets import sources
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.predictions import REFERENCE_NAMES, read_predictions
from simdiv.readers.reader import short_name
from simdiv.readers.roles import ReadOptions
from simdiv.readers.sentence_pairs import PairOptions, PairTable


def add_dataset_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a file, a prepared folder, macs, clotho or audiocaps (or one split: clotho:test); without any, a sample",
    )
    parser.add_argument("--merge", action="store_true", help="audit the inputs as one dataset, not side by side")
    _add_file_flags(parser, "caption", "clip", "hints", "tags", "annotator", "competence")


def read_datasets(arguments: argparse.Namespace) -> list[CaptionTable]:
    reading = _options(arguments)
    tables = [sources.open_captions(name, reading, arguments.data_dir, want_hints=True) for name in arguments.inputs]
    names = distinct_names([table.name for table in tables], arguments.inputs)
    tables = [replace(table, name=name) for table, name in zip(tables, names, strict=True)]
    if arguments.merge and tables:
        return [CaptionTable.joined("merged", tables, "input")]
    return tables or [sources.sample_captions()]


def add_system_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions", nargs="+", help="a file for each system; the others are tested against the first"
    )
    parser.add_argument("--references", required=True, metavar="FILE", help="a file, or a split such as clotho:test")
    _add_file_flags(parser, "prediction", "caption", "clip", "prediction-clip")


def read_systems(arguments: argparse.Namespace) -> tuple[dict[str, list[str]], CaptionTable]:
    """Each system's captions, in the order of the references' clips; and the references."""
    references, reading = read_references(arguments.references, arguments), _options(arguments)
    own_ids = arguments.prediction_clip_column or reading.clip_column
    own = replace(reading, caption_column=arguments.prediction_column, clip_column=own_ids)
    names = distinct_names(list(map(short_name, arguments.predictions)), arguments.predictions)
    systems = [read_predictions(path, references, own) for path in arguments.predictions]
    return dict(zip(names, systems, strict=True)), references


def read_references(source: str, arguments: argparse.Namespace) -> CaptionTable:
    return sources.open_captions(source, _options(arguments), arguments.data_dir, REFERENCE_NAMES)


def add_pair_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", help="a file of pairs, or translated_sts; without one, a sample")
    parser.add_argument("gold_file", nargs="?", metavar="GOLD", help="the same as --gold")
    parser.add_argument("--gold", metavar="FILE", help="the scores for an input file in SemEval's format")
    _add_file_flags(parser, "first", "second", "score", "language", "item")


def read_sentence_pairs(arguments: argparse.Namespace) -> PairTable:
    if not arguments.input:
        return sources.sample_pairs()
    reading = PairOptions(**given(arguments, PairOptions.__dataclass_fields__))
    return sources.open_pairs(arguments.input, reading, arguments.data_dir, arguments.gold or arguments.gold_file)


def _options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**given(arguments, ReadOptions.__dataclass_fields__))


def _add_file_flags(parser: argparse.ArgumentParser, *columns: str) -> None:
    group = parser.add_argument_group("reading files")
    for column in columns:
        group.add_argument(f"--{column}-column", metavar="NAME", help="if its name is not a usual one")
    group.add_argument("--encoding", help="of text files (default: utf-8)")
    group.add_argument("--sheet", help="of a workbook that has several")
    group.add_argument("--data-dir", metavar="DIR", help="your copies of a public dataset's original files")
