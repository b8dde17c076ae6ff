"""The demo of `cross_lingual_sts`."""

from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from simdiv.core.errors import InputError, unknown
from simdiv.core.tables import number
from simdiv.datasets.sources import sample_pairs
from simdiv.demos import panel, visitors
from simdiv.measures.pair_scorers import MULTILINGUAL_MODEL, Pairs, pair_scorer
from simdiv.readers.sentence_pairs import read_pairs
from simdiv.scoring.cross_lingual_sts import cross_lingual_sts
from simdiv.views import charts, html
from simdiv.views.result_tables import shown
from simdiv.views.sts_tables import correlations, languages_of, sts_tables

TITLE = "Cross-lingual STS"
SCORERS = (
    MULTILINGUAL_MODEL,
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "sentence-transformers/LaBSE",
    "bow",
)
_MOST_SENTENCES, _MOST_LANGUAGE_PAIRS = 8000, 64


def build(opened: Any) -> None:
    gr.Markdown("How well does an encoder's similarity agree with people's, within and across languages?")
    with gr.Tab("A set of pairs"), gr.Row():
        with gr.Column(scale=2):
            gr.Markdown(
                "Upload a table with the columns `sentence1`, `sentence2`, `score` and, for the matrix, "
                "`language_pair`. Until then, this shows a model-written, model-labelled sample."
            )
            inputs = [visitors.upload_box("Pairs with gold scores"), _scorer_box()]
            button = gr.Button("Evaluate", variant="primary")
        with gr.Column(scale=3):
            panel.results(whole_set, inputs, button.click, opened)
    with gr.Tab("One pair") as tab, gr.Row():
        with gr.Column(scale=2):
            first = gr.Textbox("A man is playing the guitar.", label="First sentence")
            inputs = [first, gr.Textbox("Muž hraje na kytaru.", label="Second sentence"), _scorer_box()]
            button = gr.Button("Compare", variant="primary")
        with gr.Column(scale=3):
            panel.results(one_pair, inputs, button.click, tab.select)


def whole_set(file: str | None, scorer: str) -> panel.Answer:
    table = read_pairs(visitors.uploaded(file), most_bytes=visitors.MAX_UNPACKED_BYTES) if file else sample_pairs()
    visitors.require_at_most([sentence for pair in table.pairs for sentence in pair], _MOST_SENTENCES)
    visitors.require_at_most(list(set(table.language_pairs or ())), _MOST_LANGUAGE_PAIRS, " as language pairs")
    result = cross_lingual_sts(**table.inputs(), scorer=_allowed(scorer), confidence=0.95, details=True)
    scores = result["details"]["scores"]
    parts = [html.table(sts_tables(table.name, result)[0])]
    if len(languages := languages_of(pearson := correlations(result))) > 1:
        cells = [[pearson.get((one, other)) for other in languages] for one in languages]
        values = [[cell.value if cell else np.nan for cell in row] for row in cells]
        texts = [[shown(cell, ".2f") for cell in row] for row in cells]
        note = "Rows: the first sentence's language. Columns: the second's. With 95% intervals."
        parts.append(charts.heat_map("Pearson by language", languages, languages, values, note, texts))
    parts.append(charts.scatter("Each pair", table.gold, scores, ("gold score", "the scorer's similarity")))
    rows = [
        {"sentence1": first, "sentence2": second, "gold": gold, "score": score}
        for (first, second), gold, score in zip(table.pairs, table.gold, scores, strict=True)
    ]
    source = f"simdiv.read_pairs({Path(file).name!r})" if file else "simdiv.sample_pairs()"
    code = f"import simdiv\n\nprint(simdiv.cross_lingual_sts(**{source}.inputs(), scorer={scorer!r}, confidence=0.95))"
    return panel.Answer(parts, result, rows, code)


def one_pair(first: str, second: str, scorer: str) -> panel.Answer:
    if not (first or "").strip() or not (second or "").strip():
        raise InputError("Type both sentences.")
    visitors.require_at_most([first, second])
    score = float(pair_scorer(_allowed(scorer)).score_pairs(Pairs([first], [second])).scores[0])
    note = html.paragraph("A cosine: 1 is the same meaning, and near 0 is unrelated.")
    row = {"sentence1": first, "sentence2": second, "score": score}
    code = (
        f"import simdiv\n\n# One pair has a score, but no correlation.\n"
        f"result = simdiv.cross_lingual_sts({[[first, second]]!r}, [0], scorer={scorer!r}, details=True)\n"
        'print(result["details"]["scores"][0])'
    )
    return panel.Answer([html.part("figures", {"Similarity": number(score)}), note], row, [row], code)


def _scorer_box() -> gr.Dropdown:
    names = [
        ("bag of words" if name == "bow" else name.rpartition("/")[2].removeprefix("paraphrase-"), name)
        for name in SCORERS
    ]
    return gr.Dropdown(names, value=MULTILINGUAL_MODEL, label="Scorer")


def _allowed(scorer: str) -> str:
    if scorer not in SCORERS:
        raise unknown("scorer", scorer, SCORERS)
    return scorer
