"""`simdiv score`."""

import argparse
from typing import Any

from simdiv.cli import arguments as flags
from simdiv.cli import reading
from simdiv.cli.launch import is_first_rank, ranks_together, read_once
from simdiv.cli.output import print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_system_flags(parser)
    flags.add_measures_flag(parser, "bleu, rouge_l, cider_d, jaccard, sbert, bertscore, fluency, sbert_fluent or all")
    parser.add_argument("--cider-corpus", metavar="FILE", help="captions from which CIDEr-D takes its IDF")
    flags.add_output_flags(parser, confidence=0.95)
    flags.add_model_flags(parser, captions=True)


def run(arguments: argparse.Namespace) -> None:
    from simdiv.jobs.compare import compare_systems
    from simdiv.measures.options import SimilarityOptions
    from simdiv.views.result_tables import result_table

    with ranks_together():
        inputs = read_once(lambda: _read(arguments))
        results = compare_systems(**flags.given(arguments, SimilarityOptions.__dataclass_fields__) | inputs)
    if not is_first_rank():
        return
    if arguments.json:
        print_json({name: result | {"signature": result.signature} for name, result in results.items()})
    else:
        print_table(result_table(f"Scores on {len(inputs['references']):,} clips", results))
        print(next(iter(results.values())).signature)


def _read(arguments: argparse.Namespace) -> dict[str, Any]:
    systems, references = reading.read_systems(arguments)
    inputs = {"systems": systems, "references": references.captions.clips()}
    if arguments.cider_corpus:
        return inputs | {"cider_corpus": reading.read_references(arguments.cider_corpus, arguments).captions.clips()}
    return inputs
