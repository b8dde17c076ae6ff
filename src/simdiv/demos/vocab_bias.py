"""The demo of `vocab_bias`."""

from pathlib import Path
from typing import Any

import gradio as gr

from simdiv.core.errors import InputError
from simdiv.datasets.sources import sample_captions
from simdiv.demos import panel, visitors
from simdiv.readers.cells import names_in
from simdiv.scoring.vocab_bias import vocab_bias
from simdiv.views import charts, html
from simdiv.views.result_tables import result_table

TITLE = "Vocabulary bias"
_MOST_SHOWN = 40
_MOST_HINTS = 2000


def build(opened: Any) -> None:
    gr.Markdown("Do captions echo the hints that their writers were shown? The example is model-written.")
    sample = sample_captions()
    lines = [f"{text} | {'; '.join(tags)}" for text, tags in zip(sample.captions.texts, sample.tags or (), strict=True)]
    with gr.Row():
        with gr.Column(scale=2):
            info = "One a line, with its hints after a bar: caption | hint; hint"
            text = gr.Textbox("\n".join(lines[:19]), label="Captions", info=info, lines=12, max_lines=12)
            file = visitors.upload_box()
            shared = gr.Textbox(label="Hints for all captions", info="Names or AudioSet ids. They replace any others.")
            button = gr.Button("Measure", variant="primary")
        with gr.Column(scale=3):
            panel.results(answer, [text, file, shared], button.click, opened)


def answer(text: str, file: str | None, shared: str) -> panel.Answer:
    captions, hints, code = _read(text, file)
    if for_all := names_in(shared):
        hints, code = (
            [for_all] * len(captions),
            f"{code}\n{visitors.assignment('hints', [list(for_all)])} * len(predictions)",
        )
    if not any(hints):
        raise InputError("There are no hints. Put them after a bar, in a column named hints, or in the box for all.")
    visitors.require_at_most(list({hint for row in set(hints) for hint in row}), _MOST_HINTS, " as hints")
    if sum(map(len, hints)) > 100 * visitors.MAX_CAPTIONS:
        raise InputError("This demo takes about a hundred hints for each caption.")
    result = vocab_bias(captions, hints, details=True, confidence=0.95)
    details = result["details"]
    rest = f"The first {_MOST_SHOWN} of {len(captions):,}." if len(captions) > _MOST_SHOWN else ""
    parts = [html.figures(result.estimates, ("tag_bias", "tag_bias_chance", "word_bias", "coverage"))]
    if "tag_bias_chance" not in result:
        parts.append(html.paragraph("All captions have the same hints, so shuffling them gives no chance level."))
    parts += [
        html.highlighted(captions[:_MOST_SHOWN], details["matches"][:_MOST_SHOWN], rest),
        charts.hint_uptake(details["hints"]),
        html.table(result_table("All measures", {"Value": result})),
    ]
    rows = [
        {"caption": caption, "tag_bias": tag, "word_bias": word}
        for caption, tag, word in zip(captions, details["tag_bias"], details["word_bias"], strict=True)
    ]
    return panel.Answer(parts, result, rows, panel.call("vocab_bias", code, ["predictions", "hints"], confidence=0.95))


def _read(text: str, file: str | None) -> tuple[list[str], list[tuple[str, ...]], str]:
    if file:
        table = visitors.uploaded_captions(file)
        code = f"table = simdiv.read_captions({Path(file).name!r})\n"
        code += "predictions, hints = table.captions.texts, table.hints or table.tags"
        return table.captions.texts, table.hints or table.tags or [], code
    lines = [line.partition("|") for block in visitors.blocks(text) for line in block]
    captions, hints = [caption.strip() for caption, _, _ in lines], [names_in(names) for _, _, names in lines]
    return captions, hints, f"{visitors.assignment('predictions', captions)}\n{visitors.assignment('hints', hints)}"
