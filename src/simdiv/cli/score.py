"""`simdiv score`."""

import argparse

from simdiv.cli import arguments as flags
from simdiv.cli import measures, reading
from simdiv.cli.launch import is_first_rank, ranks_together, read_once
from simdiv.cli.output import print_json, print_reading, print_table
from simdiv.measures.catalogue import SimilarityOptions
from simdiv.scoring.scorer import Scorer
from simdiv.views.result_tables import result_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_system_flags(parser)
    flags.add_output_flags(parser, confidence=0.95)
    measures.add_measure_flags(parser, "scoring")


def run(arguments: argparse.Namespace) -> None:
    options = flags.given(arguments, SimilarityOptions.defaults().keys() - {"confidence"})
    SimilarityOptions.check_defaults(options)
    with ranks_together():
        systems, references = read_once(lambda: reading.read_systems(arguments))
        options |= read_once(lambda: measures.captions_by_flag(arguments, "scoring"))
        results = Scorer(references, **options).compare(systems, confidence=arguments.confidence)
    if not is_first_rank():
        return
    if arguments.json:
        print_json(
            {
                name: result | {"signature": result.signature, "reading": result.reading}
                for name, result in results.items()
            }
        )
    else:
        print_reading(references.reading)
        print_table(result_table(f"Scores on {references.captions.clip_count:,} clips", results))
        print(next(iter(results.values())).signature)
