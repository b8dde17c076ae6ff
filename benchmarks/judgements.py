"""People's choices between two captions: AudioCaps-Eval (Zhou et al. 2022), and BRACE's AudioCaps files."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from benchmarks import data


class Caption(NamedTuple):
    text: str
    references: tuple[str, ...]


class Choice(NamedTuple):
    better: Caption
    worse: Caption
    kind: str
    clip: str  # for AudioCaps, the YouTube id, which is the same in every set
    margin: float = 1.0  # the share of the votes by which the better one won


def audiocaps_eval() -> list[Choice]:
    """A human caption is never its own reference. In HI and HM, the other caption does without it too."""
    choices = []
    for clip, name, pair in _pairs("audiocaps_eval.json", ("HC", "HI", "HM", "MM")):
        held_out = {"HC": pair[:2], "MM": (None, None)}.get(name[:2], (pair[0], pair[0]))
        captions = [Caption(text, _without(clip["references"], out)) for text, out in zip(pair, held_out, strict=False)]
        choices += _by_votes(captions, pair[-1], name[:2], clip["audio_id"])
    return choices


def brace() -> list[Choice]:
    choices = []
    for clip, name, pair in _pairs("brace_audiocaps_main.json", ("Human", "Machine")):
        captions = [Caption(text, _without(clip["references"], *pair[:2])) for text in pair[:2]]
        kind = "".join(side[0] for side in name.split("-"))
        choices += _by_votes(captions, pair[-1], kind, _video_of(clip["file_name"]))
    return choices


def hallucinations() -> list[Choice]:
    """A human caption, and the same with a noun that a language model swapped."""
    choices = []
    for clip, _, pair in _pairs("brace_audiocaps_hallucination.json", ("caption",)):
        captions = [Caption(text, tuple(pair[-1]["references"])) for text in pair[:2]]
        choices += _by_votes(captions, [1 if pair[2] == "human" else -1], "swap", _video_of(clip["file_name"]))
    return choices


def _pairs(file: str, prefixes: tuple[str, ...]) -> Iterator[tuple[dict[str, Any], str, list[Any]]]:
    for clip in json.loads(data.path("judgements", file).read_text("utf-8")):
        yield from ((clip, name, pair) for name, pair in clip.items() if name.startswith(prefixes) and pair)


def _without(references: list[str], *held_out: str | None) -> tuple[str, ...]:
    return tuple(reference for reference in references if reference not in held_out)


def _by_votes(captions: list[Caption], votes: list[int], kind: str, clip: str) -> list[Choice]:
    """No choice for a tie."""
    better, worse = captions if sum(votes) > 0 else captions[::-1]
    return [Choice(better, worse, kind, clip, abs(sum(votes)) / len(votes))] if sum(votes) else []


def _video_of(file_name: str) -> str:
    """BRACE names a clip after one of its captions."""
    return _videos()[file_name.removesuffix(".wav")]


@cache
def _videos() -> dict[str, str]:
    return {row[0]: row[1] for split in ("train", "val", "test") for row in data.rows("audiocaps", f"{split}.csv")}
