"""Finds the sounds that captions mention."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from simdiv.core.arrays import (
    Flags,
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
from simdiv.measures.bias.vocabulary import Phrase, SoundClass, Vocabulary
from simdiv.measures.bias.wording import ARTICLES, PAUSE, Role, Word, can_be_subject, look_up, words_and_pauses
from simdiv.text.tokens import Tokens

MATCHING_VERSION = 2  # in signatures; raise it when a caption can get other sounds

_LONGEST_GAP = 5  # words skipped between two words of a phrase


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


def find_mentions(captions: Sequence[str], vocabulary: Vocabulary) -> Mentions:
    """Only a stretch of the vocabulary's words can hold a sound, and each distinct stretch is read once."""
    corpus = Tokens.of(captions, words_and_pauses)
    words, ids = _words_in_context(corpus, vocabulary)
    positions, offsets = _stretches(words, ids, corpus.caption_of_token, vocabulary)
    examples, which = number_segments(ids[positions], offsets)
    in_stretches, bounds = ids[positions].tolist(), offsets.tolist()
    stretches = ([words[id_] for id_ in in_stretches[bounds[i] : bounds[i + 1]]] for i in examples.tolist())
    found = [sounds_in(stretch, vocabulary) for stretch in stretches]
    sounds = list(chain.from_iterable(found))
    kinds, kind = number_distinct(sound.classes for sound in sounds)
    spans = np.array([(sound.start, sound.end - 1) for sound in sounds], np.int64).reshape(-1, 2)
    found_offsets = offsets_of(lengths_of(found))
    counts = sizes(found_offsets)[which]
    chosen, starts = ranges(found_offsets[which], counts), offsets[:-1].repeat(counts)
    pauses = np.array([form == PAUSE for form in corpus.vocabulary], bool)[corpus.ids]
    places = positions - pauses.cumsum(dtype=np.int32)[positions]  # among the words alone
    return Mentions(kinds, kind[chosen], places[starts + spans[chosen, 0]], places[starts + spans[chosen, 1]])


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


def _words_in_context(corpus: Tokens, vocabulary: Vocabulary) -> tuple[list[Word], Ints]:
    """The distinct words, and each token's number. Words outside the vocabulary are alike but for their role."""

    def reduced(word: Word) -> Word:
        if word.lemma in ARTICLES and word.role is Role.GLUE:
            return Word("a", Role.GLUE)
        return word if word.lemma in vocabulary.words else Word("", word.role)

    entries = look_up(corpus.vocabulary, vocabulary.language)
    plain = list(map(reduced, entries))
    words, numbers = number_distinct([*plain, *(word._replace(participle=False) for word in plain), Word("")])
    ids = numbers[corpus.ids]
    if vocabulary.language != "en":
        return words, ids

    def at(offset: int, flags: Sequence[bool]) -> Flags:
        """For each token, the flag of the one `offset` places on in its caption."""
        return np.roll(np.array(flags, bool)[corpus.ids], -offset) & (before >= -offset) & (after >= offset)

    before = ranges(np.zeros_like(corpus.lengths), corpus.lengths)
    after = corpus.lengths.repeat(corpus.lengths) - before - 1
    # In "a woman singing birds chirping" the participle has its own subject, and the birds their own verb.
    subjects, verbs = list(map(can_be_subject, corpus.vocabulary)), [word.verb for word in entries]
    taken = at(-1, subjects) & at(2, verbs)
    ids[taken] = numbers[len(plain) + corpus.ids[taken]]
    # In "near the fire a truck stops" the second article starts a clause.
    articles = [form in ARTICLES for form in corpus.vocabulary]
    ids[at(0, articles) & at(-2, articles) & at(-1, subjects)] = numbers[-1]
    return words, ids


def _stretches(words: list[Word], ids: Ints, caption: Ints, vocabulary: Vocabulary) -> tuple[Ints, Ints]:
    """The positions of runs of the vocabulary's words with what may stand between them, and the runs' offsets."""
    leads = {first for first, second in vocabulary.word_pairs if second not in vocabulary.openers}

    def flags(test: Callable[[Word], bool]) -> Flags:
        return np.array(list(map(test, words)), bool)[ids]

    # A word from inside a phrase, as "and" is from "drum and bass", counts only after one that can lead to it.
    led = np.roll(flags(lambda word: word.lemma in leads or word.role in (Role.GLUE, Role.BEFORE_VERB)), 1)
    known = flags(lambda word: word.lemma in vocabulary.openers) | (led & flags(lambda word: bool(word.lemma)))
    breaks = ~(known | flags(lambda word: word.role is not Role.NONE))
    anchors = known.nonzero()[0]
    runs = run_offsets(run_starts(breaks.cumsum(dtype=np.int32)[anchors], caption[anchors]))
    firsts = anchors[runs[:-1]]
    lengths = anchors[runs[1:] - 1] + 1 - firsts
    return ranges(firsts, lengths), offsets_of(lengths)
