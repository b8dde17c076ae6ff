"""Reads the sounds in a stretch of words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simdiv.measures.bias.vocabulary import Phrase, SoundClass, Vocabulary
from simdiv.measures.bias.wording import ARTICLES, Role, Word

MATCHING_VERSION = 2  # in signatures; raise it when a caption can get other sounds

_LONGEST_GAP = 5  # words skipped between two words of a phrase


class Sound(NamedTuple):
    """Words `start` to `end` of a stretch of text, and every class that they name, the most specific first."""

    start: int
    end: int
    classes: tuple[SoundClass, ...]


def sounds_in(words: Sequence[Word], vocabulary: Vocabulary) -> list[Sound]:
    """The longest phrase at each place, from the left. A source beside its own sound is one sound: "dog barks"."""
    sounds: list[Sound] = []
    start = 0
    while start < len(words):
        end, phrase = _longest_phrase(words, start, vocabulary)
        if phrase:
            sound = Sound(start, end, vocabulary.classes_named(phrase))
            if sounds and (merged := _as_one(sounds[-1], sound)) and _are_linked(words, sounds[-1].end - 1, start):
                sounds[-1] = merged
            else:
                sounds.append(sound)
        start = end
    return sounds


def _longest_phrase(words: Sequence[Word], start: int, vocabulary: Vocabulary) -> tuple[int, Phrase]:
    """Its end, and the phrase as the vocabulary has it: "the barking of a dog" gives "dog bark"."""
    first = words[start].lemma
    longest: tuple[int, Phrase] = start + 1, ()
    if first not in vocabulary.openers:
        return longest
    readings = _readings(words, start, vocabulary)
    for source in _sources_after(words, start):
        readings += [(end, (*part, first)) for end, part in _readings(words, source, vocabulary)]
    for end, phrase in readings:
        if phrase in vocabulary.by_phrase and (end > longest[0] or not longest[1]):
            longest = end, phrase
    return longest


def _readings(words: Sequence[Word], start: int, vocabulary: Vocabulary) -> list[tuple[int, Phrase]]:
    """Each beginning of a phrase that can be read from `start` on, after the place where it ends."""
    first = (words[start].lemma,)
    readings: list[tuple[int, Phrase]] = [(start + 1, first)] if first in vocabulary.phrase_starts else []
    for end, phrase in readings:  # it grows while it is read
        for place in _next_in_phrase(words, end - 1) if end < len(words) else ():
            longer = place + 1, (*phrase, words[place].lemma)
            if longer[1] in vocabulary.phrase_starts and longer not in readings:
                readings.append(longer)
    return readings


def _next_in_phrase(words: Sequence[Word], place: int) -> Iterator[int]:
    """The places at which a phrase can go on. Only a verb can come after an adverb or the like."""
    skipped: set[str] = set()
    for later, word in enumerate(words[place + 1 : place + 2 + _LONGEST_GAP], place + 1):
        if word.role is Role.GLUE:
            continue
        if not skipped or (word.verb and word.lemma not in skipped):
            yield later
        if word.role is not Role.BEFORE_VERB:
            return
        skipped.add(word.lemma)


def _sources_after(words: Sequence[Word], place: int) -> Iterator[int]:
    """The places at which a sound's source can follow it: "a barking dog", "the voices of young children"."""
    after_of = place + 1 < len(words) and words[place + 1].role is Role.OF
    if after_of or words[place].participle:
        first = place + 1 + after_of
        for later, word in enumerate(words[first : first + 1 + _LONGEST_GAP], first):
            yield later
            if not (word.role is Role.BEFORE_NOUN or (after_of and word.lemma in ARTICLES)):
                return


def _are_linked(words: Sequence[Word], left: int, right: int) -> bool:
    return right in _next_in_phrase(words, left) or right in _sources_after(words, left)


def _as_one(left: Sound, right: Sound) -> Sound | None:
    """Both as one sound, if one is a kind of the other. "man speaks, woman speaks" stays two."""
    for narrow, broad in ((right, left), (left, right)):
        for sound in narrow.classes:
            if any(sound.is_kind_of(other) for other in broad.classes if other not in narrow.classes):
                return Sound(left.start, right.end, tuple(dict.fromkeys((sound, *narrow.classes, *broad.classes))))
    return None
