"""`simdiv sts`."""

import argparse
from typing import Any

from simdiv.cli import arguments as flags
from simdiv.cli import reading
from simdiv.cli.output import print_json, print_reading, print_table
from simdiv.core.errors import InputError, warn
from simdiv.core.files import lines_of, read_text
from simdiv.readers.sentence_pairs import PairTable
from simdiv.scoring.cross_lingual_sts import StsOptions, cross_lingual_sts
from simdiv.views.sts_tables import grid_tables, quality_tables, sts_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    reading.add_pair_flags(parser)
    parser.add_argument("--scorer", help="a model's name or folder, or bow (default: multilingual MiniLM)")
    parser.add_argument("--baseline", metavar="SCORER", help="a second scorer, for a paired test")
    parser.add_argument("--prompt", help="the name of one of the model's prompts, or text")
    parser.add_argument(
        "--pairs", nargs="+", action=flags.Words, metavar="PAIR", help="only these language pairs, such as de-en"
    )
    flags.add_output_flags(parser, confidence=0.95)
    group = parser.add_argument_group("word vectors, instead of --scorer")
    named: dict[str, Any] = {"nargs": "+", "action": "extend"}
    group.add_argument("--vectors", metavar="LANGUAGE=FILE", help="such as de=wiki.de.vec en=wiki.en.vec", **named)
    group.add_argument("--dictionary", metavar="PAIR=FILE", help="such as de-en=words.txt", **named)
    group.add_argument("--mapping", help="ls, cca, ot, rt, ort (the default), or a saved mapping")
    group.add_argument("--combination", help="lc, pa or om (the default)")
    group.add_argument("--no-idf", action="store_true", help="weigh all words alike")
    group.add_argument("--idf-documents", metavar="LANGUAGE=FILE", help="a document a line", **named)
    group.add_argument("--max-words", type=int, metavar="N", help="default: 300,000")
    group.add_argument("--save-mapping", metavar="PATH", help="from the first language to the second, as .npz")
    group.add_argument("--grid", action="store_true", help="every mapping and combination: the paper's Tables 2 to 4")
    flags.add_model_flags(parser)


def run(arguments: argparse.Namespace) -> None:

    table = reading.read_sentence_pairs(arguments)
    table = table.only(arguments.pairs) if arguments.pairs else table
    options = flags.given(arguments, StsOptions.defaults())
    if arguments.vectors:
        _run_word_vectors(arguments, table, options)
        return
    for flag in (
        "dictionary",
        "mapping",
        "combination",
        "no_idf",
        "idf_documents",
        "max_words",
        "save_mapping",
        "grid",
    ):
        if getattr(arguments, flag):
            raise InputError(f"--{flag.replace('_', '-')} is for word vectors, so it needs --vectors.")
    result = cross_lingual_sts(**table.inputs(), **options)
    _print(arguments, table, result, sts_tables(table.name, result), {})


def _run_word_vectors(arguments: argparse.Namespace, table: Any, options: dict[str, Any]) -> None:
    from simdiv.jobs.sts_grid import sts_grid, within_languages
    from simdiv.measures.sts.vectors.scorer import WordVectorScorer

    if "scorer" in options:
        raise InputError("Give --scorer or --vectors, not both.")
    if arguments.save_mapping and not arguments.save_mapping.endswith(".npz"):
        raise InputError(f"--save-mapping would overwrite {arguments.save_mapping}; the name must end in .npz.")
    files = _by_name(arguments.idf_documents).items()
    documents = {
        code: list(filter(None, lines_of(read_text(path, arguments.encoding or "utf-8")))) for code, path in files
    }
    idf = False if arguments.no_idf else documents or True
    dictionaries = _by_name(arguments.dictionary)
    settings = flags.given(arguments, ("mapping", "combination", "max_words", "encoding"))
    scorer = WordVectorScorer(vectors=_by_name(arguments.vectors), dictionaries=dictionaries, idf=idf, **settings)
    covered = within_languages(table, scorer.languages)
    if len(covered.gold) < len(table.gold):
        warn(f"Only the pairs among {', '.join(scorer.languages or ())} are scored: the others have no vectors.")
    result = cross_lingual_sts(**covered.inputs(), scorer=scorer, **options)
    if arguments.save_mapping:
        scorer.save_mapping(arguments.save_mapping)
    grid = sts_grid(covered, scorer, idf, confidence=arguments.confidence) if arguments.grid else {}
    variants = [scorer.variant(mapping=name) for name in grid if name != "none"] or [scorer]
    quality = {}
    for variant, pair in ((variant, pair) for variant in variants for pair in dictionaries):
        try:
            quality[f"{variant.mapping.partition(',')[0].upper()} {pair}"] = variant.mapping_quality(pair)
        except InputError as error:
            warn(f"Word translation is left out for {pair}: {error}")
    tables = sts_tables(table.name, result) + (grid_tables(grid, quality) if grid else quality_tables(quality))
    _print(arguments, table, result, tables, {"mapping_quality": quality} | ({"grid": grid} if grid else {}))


def _print(
    arguments: argparse.Namespace, pairs: PairTable, result: Any, tables: list[Any], extras: dict[str, Any]
) -> None:
    if arguments.json:
        print_json({"": result | extras | {"signature": result.signature, "reading": pairs.reading}})
        return
    print_reading(pairs.reading)
    for table in tables:
        print_table(table)
    print(result.signature)


def _by_name(entries: list[str] | None) -> dict[str, str]:
    """From `de=path`, or from a path such as `wiki.de.vec` or `de-en.txt` that shows its languages."""
    from simdiv.measures.sts.vectors.languages import language_of_file

    named = {}
    for entry in entries or ():
        name, _, path = entry.partition("=") if "=" in entry else (language_of_file(entry), "", entry)
        if not name:
            raise InputError(f"Say which language {entry} is for: de={entry}, or de-en={entry} for a dictionary.")
        named[name.lower()] = path
    return named
