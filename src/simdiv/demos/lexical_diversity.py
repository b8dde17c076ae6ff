"""The demo of `lexical_diversity`."""

from typing import Any

import gradio as gr

from simdiv.datasets.sources import sample_captions
from simdiv.demos import panel, visitors
from simdiv.scoring.lexical_diversity import lexical_diversity
from simdiv.text.stopwords import LANGUAGES
from simdiv.views import charts, html
from simdiv.views.result_tables import result_table

TITLE = "Lexical diversity"
_PREPROCESSING: dict[str, dict[str, Any]] = {
    "As written": {},
    "Lemmas": {"lemmatize": True},
    "Lemmas, no stop words": {"lemmatize": True, "remove_stopwords": True},
}


def build(opened: Any) -> None:
    gr.Markdown("How varied are the words of your captions? The example is model-written.")
    example = "\n\n".join(map("\n".join, sample_captions().captions.clips()))
    with gr.Row():
        with gr.Column(scale=2):
            text = gr.Textbox(
                example, label="Captions", info="One a line; an empty line between clips.", lines=12, max_lines=12
            )
            file = visitors.upload_box()
            with gr.Row():
                language = gr.Dropdown(list(LANGUAGES), value="en", label="Language")
                window = gr.Number(100, label="MATTR window", precision=0)
            button = gr.Button("Measure", variant="primary")
        with gr.Column(scale=3):
            panel.results(answer, [text, file, language, window], button.click, opened)


def answer(text: str, file: str | None, language: str, window: int) -> panel.Answer:
    given = visitors.given_captions(text, file)
    options: dict[str, Any] = {"language": language, "window": window}
    results = {
        name: lexical_diversity(given.rows, details=True, **options, **steps) for name, steps in _PREPROCESSING.items()
    }
    raw, *_, content = results.values()
    table = result_table("With and without preprocessing", results)
    drawn = [*charts.diversity_curves(raw["details"]), charts.top_words(content["details"]["top_words"])]
    return panel.Answer(
        [
            html.figures(raw.estimates, ("vocab_size", "ttr", "local_ttr", "mattr")),
            html.side_by_side(drawn),
            html.table(table),
        ],
        raw,
        [
            {"preprocessing": name} | {k: v for k, v in result.items() if k != "details"}
            for name, result in results.items()
        ],
        panel.call("lexical_diversity", given.code, ["predictions"], **options),
    )
