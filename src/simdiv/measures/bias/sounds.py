"""Finds the sounds that captions mention."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from simdiv.core.arrays import (
    Ints,
    lengths_of,
    number_distinct,
    number_segments,
    offsets_of,
    ranges,
    run_offsets,
    run_starts,
    sizes,
)
from simdiv.measures.bias.vocabulary import GLUE, Phrase, SoundClass, Vocabulary
from simdiv.text.tokens import Tokens


class Sound(NamedTuple):
    """Words `start` to `end` of a stretch of text, and every class that they name, the most specific first."""

    start: int
    end: int
    classes: tuple[SoundClass, ...]


@dataclass(frozen=True, eq=False)
class Mentions:
    """Mention i names the classes `kinds[kind[i]]`, and runs from token `first[i]` to token `last[i]` of the corpus."""

    kinds: list[tuple[SoundClass, ...]]
    kind: Ints
    first: Ints
    last: Ints


def find_mentions(lemmas: Tokens, vocabulary: Vocabulary) -> Mentions:
    """Only a stretch of the vocabulary's words can hold a sound, and each distinct stretch is read once."""
    positions, offsets = _stretches(lemmas, vocabulary)
    ids, words = lemmas.ids[positions], np.array(lemmas.vocabulary, object)
    examples, which = number_segments(ids, offsets)
    found = [sounds_in(tuple(words[ids[offsets[i] : offsets[i + 1]]]), vocabulary) for i in examples]
    sounds = list(chain.from_iterable(found))
    kinds, kind = number_distinct(sound.classes for sound in sounds)
    spans = np.array([(sound.start, sound.end - 1) for sound in sounds], np.int64).reshape(-1, 2)
    found_offsets = offsets_of(lengths_of(found))
    counts = sizes(found_offsets)[which]
    chosen, starts = ranges(found_offsets[which], counts), offsets[:-1].repeat(counts)
    return Mentions(kinds, kind[chosen], positions[starts + spans[chosen, 0]], positions[starts + spans[chosen, 1]])


def sounds_in(words: Phrase, vocabulary: Vocabulary) -> list[Sound]:
    """The longest phrase at each place, from the left. A source beside its own sound is one sound: "dog barks"."""
    sounds: list[Sound] = []
    start = 0
    while start < len(words):
        end, reach = None, start + 1
        while reach <= len(words) and words[start:reach] in vocabulary.phrase_starts:
            end, reach = reach if words[start:reach] in vocabulary.by_phrase else end, reach + 1
        if end is None:
            start += 1
            continue
        sound = Sound(start, end, vocabulary.classes_named(words[start:end]))
        if sounds and sounds[-1].end == start and (merged := _as_one(sounds[-1], sound)):
            sounds[-1] = merged
        else:
            sounds.append(sound)
        start = end
    return sounds


def _as_one(left: Sound, right: Sound) -> Sound | None:
    """Both as one sound, if one is a kind of the other. "man speaks, woman speaks" stays two."""
    for narrow, broad in ((right, left), (left, right)):
        for sound in narrow.classes:
            if any(sound.is_kind_of(other) for other in broad.classes if other not in narrow.classes):
                return Sound(left.start, right.end, tuple(dict.fromkeys((sound, *narrow.classes, *broad.classes))))
    return None


def _stretches(lemmas: Tokens, vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    """The positions of the vocabulary's words, and the offsets of their unbroken runs among those."""
    glue = GLUE.get(vocabulary.language, ())
    known = np.array([word in vocabulary.words for word in lemmas.vocabulary], bool)[lemmas.ids]
    breaks = ~(known | np.array([word in glue for word in lemmas.vocabulary], bool)[lemmas.ids])
    positions = known.nonzero()[0]
    offsets = run_offsets(run_starts(breaks.cumsum(dtype=np.int32)[positions], lemmas.caption_of_token[positions]))
    return positions, offsets
