"""The demos of the four datasets: browse, filter and search."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import gradio as gr
from markupsafe import Markup

from simdiv.core.errors import InputError, collected_warnings, warn
from simdiv.core.tables import Table, number
from simdiv.datasets import sources
from simdiv.demos import panel
from simdiv.jobs.audit import SIZE_KEYS
from simdiv.measures.sts.language_pairs import split_pair
from simdiv.readers.roles import ReadOptions
from simdiv.readers.sentence_pairs import PairOptions
from simdiv.scoring.lexical_diversity import lexical_diversity
from simdiv.scoring.result import Result
from simdiv.stats.estimate import Estimate
from simdiv.text.words import folded
from simdiv.views import html

TITLES = {"macs": "MACS", "translated_sts": "Translated STS", "clotho": "Clotho", "audiocaps": "AudioCaps"}
_INTRODUCTIONS = {
    "macs": "Urban soundscapes, captioned after ticking tags (Martín-Morató and Mesaros 2021).",
    "translated_sts": "SemEval-2017's English pairs in Czech, German and French (Hercig and Král 2021).",
    "clotho": "Freesound clips with five captions each (Drossos, Lipping and Virtanen 2020).",
    "audiocaps": "AudioSet clips, captioned with their labels as hints (Kim et al. 2019).",
}
_SPLITS = ("split", ["all", "train", "validation", "test"])
_FILTERS = {"macs": ("scene", ["all", "airport", "park", "public_square"]), "clotho": _SPLITS, "audiocaps": _SPLITS}
_PAGE = 20

Row = dict[str, Any]


def build(name: str, opened: Any) -> None:
    gr.Markdown(_INTRODUCTIONS[name])
    with gr.Row():
        query = gr.Textbox(label="Search", placeholder="Words, then Enter", scale=3, min_width=260)
        if name in _FILTERS:
            choice = gr.Dropdown(_FILTERS[name][1], value="all", label=_FILTERS[name][0].title())
        else:
            choice = gr.Dropdown(list(range(6)), value=0, label="Lowest score")
        page = gr.Number(1, label="Page", precision=0)
    answer = partial(browse_captions, name) if name in _FILTERS else browse_pairs
    panel.results(answer, [query, choice, page], opened, query.submit, choice.change, page.change)


def browse_captions(name: str, query: str, choice: str, page: int | None) -> panel.Answer:
    column = _FILTERS[name][0]
    rows = _matching(_or_sample(name, _clips), query)
    rows = [row for row in rows if choice == "all" or row.get(column, choice).replace(" ", "_") == choice]
    shown, note = _page(rows, page, "clips")
    result = lexical_diversity([row["captions"] for row in rows]) if rows else Result()
    counts = {"clips": len(rows), "captions": sum(len(row["captions"]) for row in rows)}
    size = {key.name: Estimate(key, counts[key.name]) for key in SIZE_KEYS}
    cells = [{key: "\n".join(value) if key == "captions" else value for key, value in row.items()} for row in shown]
    parts = [
        html.figures({**size, **result.estimates}, (*counts, "vocab_size", "sentence_length", "ttr")),
        _table("Clips", cells, note),
    ]
    code = (
        f"import simdiv\n\ndataset = simdiv.load_dataset({name!r}, 'clips')\n"
        "clips = [row['captions'] for split in dataset.values() for row in split]  # before any search or filter\n"
        "print(simdiv.lexical_diversity(clips))"
    )
    return panel.Answer(parts, counts | result, cells, code)


def browse_pairs(query: str, lowest: int, page: int | None) -> panel.Answer:
    rows = [
        row for row in _matching(_or_sample("translated_sts", _translations), query) if row["score"] >= (lowest or 0)
    ]
    shown, note = _page(rows, page, "pairs")
    result = {"Pairs": len(rows), "Mean score": sum(row["score"] for row in rows) / len(rows) if rows else None}
    figures = html.part("figures", {name: number(value, ".2f") for name, value in result.items()})
    code = "import simdiv\n\nprint(simdiv.load_dataset('translated_sts', 'en-cs')['test'][:5])"
    return panel.Answer([figures, _table("The four languages side by side", shown, note)], result, shown, code)


def _or_sample(name: str, load: Callable[[str | None], list[Row]]) -> list[Row]:
    rows, notices = _loaded(name, load)
    for notice in notices:
        warn(notice)
    return rows


@cache
def _loaded(name: str, load: Callable[[str | None], list[Row]]) -> tuple[list[Row], list[str]]:
    try:
        with collected_warnings() as notices:
            return load(name), notices
    except InputError as error:
        print(f"{name}: {error}")  # for whoever runs the server: it names the server's folders
        notice = f"{TITLES[name]} could not be fetched. This is a small model-written sample, and not that dataset."
        return load(None), [notice]


def _clips(name: str | None) -> list[Row]:
    table = sources.open_captions(name, ReadOptions(), _data_dir()) if name else sources.sample_captions()
    facts: dict[str, list[str]] = {
        column: table.column(column) for column in ("split", "scene", "city") if column in table.columns
    }
    facts |= {"hints": table.column("hints")} if name == "audiocaps" and table.hints else {}
    if name == "macs":
        del facts["split"]  # it has only one
    return [
        {"clip": table.clip_name(clip), "captions": table.captions.clip(clip)}
        | {column: values[first] for column, values in facts.items()}
        for clip, first in enumerate(table.captions.clip_offsets[:-1].tolist())
    ]


def _translations(name: str | None) -> list[Row]:
    table = sources.open_pairs(name, PairOptions(), _data_dir()) if name else sources.sample_pairs()
    own = [pair for pair in dict.fromkeys(table.language_pairs or ()) if len(set(split_pair(pair))) == 1]
    columns: dict[str, Any] = {split_pair(pair)[0]: map("\n".join, table.only([pair]).pairs) for pair in own}
    columns["score"] = table.only(own[:1]).gold
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _data_dir() -> str | None:
    return os.environ.get("SIMDIV_DATA_DIR")


def _matching(rows: list[Row], query: str | None) -> list[Row]:
    words = set(folded(query or "").split()[:20])
    texts = (folded(str(list(row.values()))) if words else "" for row in rows)
    return [row for row, text in zip(rows, texts, strict=True) if all(word in text for word in words)]


def _page(rows: list[Row], page: int | None, unit: str) -> tuple[list[Row], str]:
    pages = max(1, -(-len(rows) // _PAGE))
    page = min(max(page or 1, 1), pages)
    return rows[(page - 1) * _PAGE : page * _PAGE], f"Page {page:,} of {pages:,}; {len(rows):,} {unit} match."


def _table(title: str, rows: list[Row], note: str) -> Markup:
    if not rows:
        return html.paragraph("Nothing matches. Try fewer words, or another filter.", "notice")
    header = [name.upper() if len(name) == 2 else name.title() for name in rows[0]]
    cells = [list(map(str, row.values())) for row in rows]
    return html.table(Table(title, header, cells, note, len(header) - ("score" in rows[0])))
