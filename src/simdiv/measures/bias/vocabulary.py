"""The classes that captions can mention, and the phrases that name them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any, Self

from simdiv.core.errors import InputError
from simdiv.core.inputs import as_text_rows, as_texts, as_tuples
from simdiv.measures.bias.wording import PAUSE, Role, Word, look_up, words_and_pauses
from simdiv.text.audioset import ontology, packaged_table

Phrase = tuple[str, ...]

_LONGEST_PHRASE = 50
_AUDIOSET_ID = re.compile(r"/[a-z]/\w+")


@dataclass(frozen=True, eq=False)
class SoundClass:
    name: str
    phrases: tuple[Phrase, ...]  # from its name
    synonyms: tuple[Phrase, ...] = ()
    lineage: frozenset[str] = frozenset()  # the AudioSet ids of the class and its ancestors
    id: str = ""

    def is_kind_of(self, other: "SoundClass") -> bool:
        return self is other or other.id in self.lineage


@dataclass(frozen=True)
class Hint:
    name: str = field(compare=False)
    classes: tuple[SoundClass, ...]
    words: frozenset[str]  # those that echo it: its own, and its classes' one-word names and synonyms


class Vocabulary:
    def __init__(self, classes: Iterable[SoundClass], language: str) -> None:
        self.classes = list(classes)
        self.language = language
        self.by_name = {_plain(sound.name): sound for sound in self.classes}
        self.by_phrase: dict[Phrase, tuple[SoundClass, ...]] = {}
        for sound in self.classes:
            for phrase in dict.fromkeys(sound.phrases + sound.synonyms):
                self.by_phrase[phrase] = (*self.by_phrase.get(phrase, ()), sound)
        self.words = frozenset(word for phrase in self.by_phrase for word in phrase)
        # The words that can begin a mention: first in a phrase, or last in one that is turned round.
        self.openers = frozenset(phrase[end] for phrase in self.by_phrase for end in (0, -1))
        self.word_pairs = frozenset(pair for phrase in self.by_phrase for pair in pairwise(phrase))
        self.phrase_starts = frozenset(phrase[: end + 1] for phrase in self.by_phrase for end in range(len(phrase)))
        self.classes_named = cache(self._classes_named)

    def with_hints(self, hints: Sequence[str]) -> tuple[Self, list[Hint]]:
        """The vocabulary after the hints have joined it, and what each hint stands for."""
        names = [_name_of(hint) for hint in hints]
        spellings = [_spellings("The hint", name, self.language) for name in names]
        phrases = [next((phrase for phrase in row if phrase in self.by_phrase), row[0]) for row in spellings]
        new = {
            phrase: _users_class(name, (), self.language)
            for name, phrase in zip(names, phrases, strict=True)
            if _plain(name) not in self.by_name and phrase not in self.by_phrase
        }
        joined = type(self)([*self.classes, *new.values()], self.language) if new else self
        return joined, [joined._hint(name, phrase) for name, phrase in zip(names, phrases, strict=True)]

    def _classes_named(self, phrase: Phrase) -> tuple[SoundClass, ...]:
        """The phrase's own classes, and broader ones named inside it: "man speaking" names Speech too."""
        own = self.by_phrase[phrase]
        parts = (phrase[start:end] for end in range(1, len(phrase) + 1) for start in range(end))
        inner = (sound for part in parts for sound in self.by_phrase.get(part, ()))
        return tuple(dict.fromkeys((*own, *(other for other in inner if any(s.is_kind_of(other) for s in own)))))

    def _hint(self, name: str, phrase: Phrase) -> Hint:
        named = self.by_name.get(_plain(name))
        classes = (named,) if named else self.by_phrase[phrase]
        shown = named.phrases if named else (phrase,)
        single = [other for sound in classes for other in sound.phrases + sound.synonyms if len(other) == 1]
        return Hint(named.name if named else name, classes, frozenset().union(*shown, *single))


def make_vocabulary(given: Any, language: str) -> Vocabulary:
    """From "audioset", a list of class names, or a mapping from names to their synonyms."""
    if isinstance(given, str):
        if given.lower() != "audioset":
            raise InputError(f'vocabulary must be "audioset", a list of names or a dict of synonyms, not {given!r}.')
        if language != "en":
            raise InputError(f"AudioSet's names are English. For the language {language!r}, pass your own vocabulary.")
        return _audioset()
    names = as_texts("vocabulary", sorted(given) if isinstance(given, Mapping | set | frozenset) else given)
    rows = as_text_rows("vocabulary", [given[name] if isinstance(given, Mapping) else () for name in names])
    return Vocabulary(map(_users_class, names, as_tuples(rows), [language] * len(names)), language)


def _users_class(name: str, synonyms: Sequence[str], language: str) -> SoundClass:
    """A class with an AudioSet name keeps that class's phrases and its place in the hierarchy."""
    name = _name_of(name)
    others = tuple(phrase for synonym in synonyms for phrase in _spellings("The synonym", synonym, language))
    if language == "en" and (known := _audioset().by_name.get(_plain(name))):
        return SoundClass(name, known.phrases, others, known.lineage, known.id)
    return SoundClass(name, _spellings("The class", name, language), others)


def _name_of(name_or_id: str) -> str:
    name = name_or_id.strip()
    if not _AUDIOSET_ID.fullmatch(name):
        return name
    if name not in ontology():
        raise InputError(f"{name!r} looks like an AudioSet id, but no AudioSet class has it.")
    return ontology()[name].name


def _spellings(kind: str, name: str, language: str) -> tuple[Phrase, ...]:
    """The name's phrase; then with its pauses ("St. Bernard"); then with its source first ("singing birds")."""
    phrase, written = _phrase(kind, name, language), _words_of(name, language)
    paused = tuple(word.lemma for word in written)
    while paused[-1] == PAUSE:
        paused = paused[:-1]
    if len(phrase) > 2 and phrase[1] == "of" and language == "en":
        turned = (*phrase[2:], phrase[0])
    else:
        turned = (*phrase[1:], phrase[0]) if written[0].participle and len(phrase) == 2 else phrase
    return tuple(dict.fromkeys((phrase, paused[paused.index(phrase[0]) :], turned)))


def _words_of(name: str, language: str) -> list[Word]:
    forms = [form for chunk in name.replace("_", " ").split() for form in words_and_pauses(chunk)]
    return [word for word in look_up(forms, language) if word.role is not Role.GLUE]


def _phrase(kind: str, name: str, language: str) -> Phrase:
    phrase = tuple(word.lemma for word in _words_of(name, language) if word.lemma != PAUSE)
    if not phrase:
        raise InputError(f"{kind} {name!r} has no word to look for.")
    if len(phrase) > _LONGEST_PHRASE:
        raise InputError(f"{kind} {name[:80]!r} has {len(phrase):,} words; the limit is {_LONGEST_PHRASE}.")
    return phrase


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())


@cache
def _audioset() -> Vocabulary:
    synonyms = {name: others.split(", ") for name, others in packaged_table("simdiv.measures.bias", "synonyms.tsv")}

    def lineage(id_: str) -> frozenset[str]:
        return frozenset({id_}).union(*map(lineage, ontology()[id_].parents))

    def phrases(names: Iterable[str]) -> tuple[Phrase, ...]:
        return tuple(_phrase("The class", name, "en") for name in names)

    classes = (
        SoundClass(name, phrases(_alternatives(name)), phrases(synonyms.get(name, ())), lineage(id_), id_)
        for id_, (name, _) in ontology().items()
    )
    return Vocabulary(classes, "en")


def _alternatives(name: str) -> list[str]:
    """AudioSet lists a class's names with commas, and explains them in brackets: "Dishes, pots, and pans"."""
    if name.startswith(("Inside,", "Outside,", "Channel,")):
        return [name]
    return [part.removeprefix("and ") for part in re.sub(r" \(.*?\)", "", name).split(", ") if part != "etc."]
