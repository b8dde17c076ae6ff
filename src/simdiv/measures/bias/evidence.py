"""What stands behind the bias figures: the matched spans, and how often each hint was taken up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simdiv.measures.bias.formulas import Echoes, GivenHints
from simdiv.measures.bias.sounds import Mentions
from simdiv.measures.bias.vocabulary import Hint
from simdiv.text.clips import Clips
from simdiv.text.words import word_spans


def matches(captions: Clips, mentions: Mentions, sounds: Echoes) -> list[list[dict[str, Any]]]:
    """For each caption, its sounds with their places in the text."""
    corpus = captions.words
    owner = corpus.caption_of_token[mentions.first]
    columns = owner, mentions.first - corpus.offsets[owner], mentions.last - corpus.offsets[owner], mentions.kind
    found: list[list[dict[str, Any]]] = [[] for _ in captions.texts]
    spans: list[tuple[int, int]] = []
    for caption, first, last, kind, hinted in zip(*(c.tolist() for c in (*columns, sounds.hinted())), strict=True):
        text = captions.texts[caption]
        if not found[caption]:
            spans = word_spans(text)
        start, end = spans[first][0], spans[last][1]
        name = mentions.kinds[kind][0].name
        found[caption].append({"text": text[start:end], "start": start, "end": end, "class": name, "hinted": hinted})
    return found


def uptake(hints: Sequence[Hint], given: GivenHints, sounds: Echoes) -> list[dict[str, Any]]:
    """For each hint, how many captions were given it and how many of those mention it; the most given first."""
    shown = given.lists.T @ np.bincount(given.list_of_caption, minlength=given.lists.shape[0])
    mentioned = sounds.mentioned_hints().sum(axis=0)
    return [
        {"hint": hints[hint].name, "given": int(shown[hint]), "mentioned": int(mentioned[hint])}
        for hint in np.lexsort((-mentioned, -shown))
    ]
