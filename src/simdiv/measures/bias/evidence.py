"""What stands behind the bias figures: the matched spans, and how often each hint was taken up."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from simdiv.core.arrays import Ints, sizes
from simdiv.measures.bias.formulas import Echoes, GivenHints
from simdiv.measures.bias.mentions import Mentions
from simdiv.measures.bias.vocabulary import Hint
from simdiv.text.words import word_spans


def matches(captions: Sequence[str], mentions: Mentions, sounds: Echoes) -> list[list[dict[str, Any]]]:
    """For each caption, its sounds with their places in the text."""
    columns = mentions.first, mentions.last, mentions.kind, sounds.hinted()
    rows, found = zip(*(column.tolist() for column in columns), strict=True), []
    for text, count in zip(captions, sizes(mentions.offsets).tolist(), strict=True):
        spans, own = word_spans(text) if count else [], []
        for first, last, kind, hinted in islice(rows, count):
            start, end, name = spans[first][0], spans[last][1], mentions.kinds[kind][0].name
            own.append({"text": text[start:end], "start": start, "end": end, "class": name, "hinted": hinted})
        found.append(own)
    return found


def uptake(hints: Sequence[Hint], given: GivenHints, mentioned: Ints) -> list[dict[str, Any]]:
    """For each hint, how many captions were given it and how many of those mention it; the most given first."""
    shown = given.lists.T @ np.bincount(given.list_of_caption, minlength=given.lists.shape[0])
    return [
        {"hint": hints[hint].name, "given": int(shown[hint]), "mentioned": int(mentioned[hint])}
        for hint in np.lexsort((-mentioned, -shown))
    ]
