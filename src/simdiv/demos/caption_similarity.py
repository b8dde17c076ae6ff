"""The demo of `caption_similarity`, in both modes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from markupsafe import Markup

from simdiv.core.errors import InputError, unknown
from simdiv.core.tables import Table
from simdiv.datasets.sources import SAMPLES, sample_captions
from simdiv.demos import panel, visitors
from simdiv.measures.similarity.bertscore import DEFAULT_BERTSCORE, BertScore
from simdiv.measures.similarity.sbert import DEFAULT_SBERT
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.predictions import REFERENCE_NAMES, join_systems
from simdiv.readers.system_file import SystemOptions
from simdiv.scoring.caption_similarity import caption_similarity
from simdiv.views import charts, html
from simdiv.views.result_tables import result_table

TITLE = "Caption similarity"
OFF = "off"
SBERT_MODELS = (DEFAULT_SBERT, "sentence-transformers/all-MiniLM-L6-v2", OFF)
BERTSCORE_MODELS = (OFF, "distilbert-base-uncased", "roberta-base", DEFAULT_BERTSCORE)
_MOST_FOR_SBERT, _MOST_FOR_BERTSCORE, _MOST_IN_A_CLIP, _MOST_SHOWN = 7000, 300, 20, 20


def build(opened: Any) -> None:
    gr.Markdown("Do a clip's captions agree, and how close does a model come to them? The examples are model-written.")
    sample = sample_captions()
    clips = sample.captions.clips()
    predictions = _joined(SAMPLES / "predictions.csv", sample)[0]
    with gr.Tab("Agreement"), gr.Row():
        with gr.Column(scale=2):
            text = _text_box("Clips", "A caption a line; an empty line between clips.", clips)
            inputs = [text, visitors.upload_box(), *_settings()]
            button = gr.Button("Measure agreement", variant="primary")
        with gr.Column(scale=3):
            panel.results(agreement, inputs, button.click, opened)
    with gr.Tab("Scoring") as tab, gr.Row():
        with gr.Column(scale=2):
            items = [(prediction, *clip) for prediction, clip in zip(predictions, clips, strict=True)]
            text = _text_box("Items", "The prediction, then a reference a line; an empty line between items.", items)
            files = [visitors.upload_box(f"Or upload the {side}") for side in ("predictions", "references")]
            inputs = [text, *files, *_settings()]
            button = gr.Button("Score", variant="primary")
        with gr.Column(scale=3):
            panel.results(scoring, inputs, button.click, tab.select)


def agreement(text: str, file: str | None, sbert: str, bertscore: str, number: int) -> panel.Answer:
    given = visitors.given_captions(text, file)
    if file and isinstance(given.rows[0], str):
        raise InputError("Agreement needs clips with two or more captions, and this file has one for each.")
    if isinstance(given.rows[0], str):
        given = replace(given, rows=[given.rows], code=visitors.assignment("predictions", [given.rows]))
    options = _options(given.rows, ["jaccard", "bleu", "fluency"], sbert, bertscore)
    result = caption_similarity(given.rows, details=True, **options)
    details, clip = result["details"], _chosen(number, given.rows)
    keys = list(details["pairs"])
    captions, telling = given.rows[clip], result.estimates[keys[0]].key
    parts = [
        html.figures(result.estimates, [*keys, "fluency_errors"]),
        _pair_map(captions, details["pairs"][telling.name][clip], f"{telling.label} for each pair of clip {clip + 1}"),
        _token_map(captions, options),
        html.side_by_side(charts.histogram(result.estimates[key].key, details[key]) for key in keys),
        _fluency([caption for row in given.rows for caption in row], details["fluency"]),
        html.table(result_table("All measures", {"Value": result})),
    ]
    rows = [{"captions": " / ".join(row)} | {key: details[key][i] for key in keys} for i, row in enumerate(given.rows)]
    return panel.Answer(parts, result, rows, panel.call("caption_similarity", given.code, ["predictions"], **options))


def scoring(text: str, own: str | None, gold: str | None, sbert: str, bertscore: str, number: int) -> panel.Answer:
    predictions, references, code = _scoring_inputs(text, own, gold)
    items = [(prediction, *row) for prediction, row in zip(predictions, references, strict=True)]
    options = _options(items, ["bleu", "rouge_l", "cider_d", "jaccard", "fluency"], sbert, bertscore)
    options["measures"] += ["sbert_fluent"] * (sbert != OFF)
    result = caption_similarity(predictions, references, details=True, **options)
    details = result["details"]
    keys = [key for key in result if key in details]
    parts = [
        html.figures(result.estimates, ("bleu_4", "cider_d", "sbert_fluent", "fluency_errors")),
        _fluency(predictions, details["fluency"]),
        _token_map(items[_chosen(number, items)], options),
        html.table(result_table("All measures", {"Value": result})),
        html.side_by_side(
            charts.histogram(result.estimates[key].key, details[key]) for key in ("cider_d", "sbert") if key in details
        ),
    ]
    rows = [{"prediction": caption} | {key: details[key][i] for key in keys} for i, caption in enumerate(predictions)]
    return panel.Answer(
        parts, result, rows, panel.call("caption_similarity", code, ["predictions", "references"], **options)
    )


def _joined(predictions: Path, references: CaptionTable) -> tuple[list[str], list[Any]]:
    systems, table = join_systems([predictions], lambda: [references], visitors.READING, SystemOptions())
    return systems[0], table.captions.clips()


def _scoring_inputs(text: str, own: str | None, gold: str | None) -> tuple[list[str], list[Any], str]:
    if own and gold:
        table = visitors.uploaded_captions(gold, REFERENCE_NAMES)
        code = f"predictions, references = simdiv.read_system({Path(own).name!r}, {Path(gold).name!r})"
        return *_joined(visitors.uploaded(own), table), code
    if own or gold:
        raise InputError("Upload both the predictions and the references, or neither.")
    items = visitors.blocks(text)
    if lonely := [number for number, item in enumerate(items, start=1) if len(item) < 2]:
        raise InputError(f"Item {lonely[0]} has a prediction, but no reference on the lines below it.")
    predictions, references = [item[0] for item in items], [item[1:] for item in items]
    code = f"{visitors.assignment('predictions', predictions)}\n{visitors.assignment('references', references)}"
    return predictions, references, code


def _text_box(name: str, info: str, clips: Sequence[Sequence[str]]) -> gr.Textbox:
    return gr.Textbox("\n\n".join(map("\n".join, clips)), label=name, info=info, lines=12, max_lines=12)


def _settings() -> list[Any]:
    short = [(name.rpartition("/")[2], name) for name in SBERT_MODELS]
    return [
        gr.Dropdown(short, value=DEFAULT_SBERT, label="sBERT model"),
        gr.Dropdown(
            list(BERTSCORE_MODELS), value=OFF, label="BERTScore model", info="Choose one to see token matches."
        ),
        gr.Number(1, label="Clip to look at", precision=0),
    ]


def _options(clips: Sequence[Sequence[str]], measures: list[str], sbert: str, bertscore: str) -> dict[str, Any]:
    visitors.require_at_most(max(clips, key=len), _MOST_IN_A_CLIP, " for one clip")
    texts = [caption for clip in clips for caption in clip]
    visitors.require_at_most(texts)
    options: dict[str, Any] = {"measures": measures, "confidence": 0.95}
    for measure, model, known, most in (
        ("sbert", sbert, SBERT_MODELS, _MOST_FOR_SBERT),
        ("bertscore", bertscore, BERTSCORE_MODELS, _MOST_FOR_BERTSCORE),
    ):
        if model not in known:
            raise unknown("model", model, known)
        if model != OFF:
            visitors.require_at_most(texts, most, f" with {measure} on")
            options[f"{measure}_model"] = model
            measures.append(measure)
    return options


def _chosen(number: int | None, clips: Sequence[Any]) -> int:
    if not number or not 1 <= number <= len(clips):
        raise InputError(f"The clip to look at must be a number from 1 to {len(clips):,}.")
    return number - 1


def _pair_map(captions: Sequence[str], pairs: list[float], title: str) -> Markup:
    values = np.full((len(captions), len(captions)), np.nan)
    upper = np.triu_indices(len(captions), k=1)
    values[upper] = values.T[upper] = pairs
    numbers = [str(number) for number in range(1, len(captions) + 1)]
    return charts.heat_map(title, list(map("{}. {}".format, numbers, captions)), numbers, values, "")


def _token_map(captions: Sequence[str], options: dict[str, Any]) -> Markup:
    if "bertscore_model" not in options or len(captions) < 2:
        return Markup()
    found = BertScore(options["bertscore_model"]).token_matches(captions[0], captions[1])
    cosines = found["cosines"]
    best = cosines == cosines.max(axis=1, keepdims=True, initial=-1)
    note = "The clip's first two captions. A frame marks each row's best match."
    return charts.heat_map("BERTScore's token matches", found["rows"], found["columns"], cosines, note, best=best)


def _fluency(captions: Sequence[str], errors: Sequence[list[str]]) -> Markup:
    rows = [[caption, ", ".join(found)] for caption, found in zip(captions, errors, strict=True) if found]
    rest = f"The first {_MOST_SHOWN} of {len(rows):,}." if len(rows) > _MOST_SHOWN else ""
    return html.table(Table("Fluency errors", ["Caption", "Error"], rows[:_MOST_SHOWN], rest, 2)) if rows else Markup()
