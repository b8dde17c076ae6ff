"""Score captioning systems against references."""

import argparse
from typing import Any

from simdiv.cli import arguments as flags
from simdiv.cli.launch import is_first_rank, ranks_together, read_once
from simdiv.cli.output import distinct_names, print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions", nargs="+", help="a file for each system; the others are tested against the first"
    )
    parser.add_argument("--references", required=True, metavar="FILE", help="a file, or a split such as clotho:test")
    flags.add_measures_flag(parser, "bleu, rouge_l, cider_d, jaccard, sbert, bertscore, fluency, sbert_fluent or all")
    parser.add_argument("--cider-corpus", metavar="FILE", help="captions from which CIDEr-D takes its IDF")
    flags.add_output_flags(parser, confidence=0.95)
    flags.add_file_flags(parser, "prediction", "caption", "clip", "prediction-clip")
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
    from dataclasses import replace

    from simdiv.datasets.sources import open_captions
    from simdiv.readers.predictions import REFERENCE_NAMES, read_predictions
    from simdiv.readers.reader import short_name
    from simdiv.readers.roles import ReadOptions

    reading = ReadOptions(**flags.given(arguments, ReadOptions.__dataclass_fields__))
    references = open_captions(arguments.references, reading, arguments.data_dir, REFERENCE_NAMES)
    own_ids = arguments.prediction_clip_column or reading.clip_column
    own = replace(reading, caption_column=arguments.prediction_column, clip_column=own_ids)
    names = distinct_names(list(map(short_name, arguments.predictions)), arguments.predictions)
    systems = [read_predictions(path, references, own) for path in arguments.predictions]
    inputs = {"systems": dict(zip(names, systems, strict=True)), "references": references.captions.clips()}
    if arguments.cider_corpus:
        corpus = open_captions(arguments.cider_corpus, reading, arguments.data_dir, REFERENCE_NAMES)
        return inputs | {"cider_corpus": corpus.captions.clips()}
    return inputs
