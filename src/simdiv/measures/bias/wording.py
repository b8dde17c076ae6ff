"""What matching needs to know of a word beyond its lemma. Outside English, that is only where the pauses are."""

from enum import Enum, auto
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import regex

from simdiv.text.lemmas import english_readings, lemmas
from simdiv.text.stopwords import stopwords
from simdiv.text.words import words

PAUSE = ","
_PAUSES = regex.compile(r"[,;:.!?()\[\]|/…–—、。，；：！？]+|--+|^-$")


class Role(Enum):
    """What a word can do between two words of a phrase."""

    NONE = auto()
    GLUE = auto()  # left out of names too: "the birds are singing" holds "birds singing"
    BEFORE_VERB = auto()  # "birds loudly sing", "birds that can be heard singing"
    BEFORE_NOUN = auto()  # "singing little birds", "the voices of several children"
    OF = auto()


ARTICLES = frozenset({"a", "an", "the"})
_LEADING_TO_VERBS = (
    "that which who can could heard keep keeps kept start starts started begin begins began continue continues "
    "continued also still all both just now nearby very quite"
)
_DETERMINERS = "some several many multiple various numerous few two three four five other another its his her their"
_ROLES = {
    "of": Role.OF,
    **dict.fromkeys(_LEADING_TO_VERBS.split(), Role.BEFORE_VERB),
    **dict.fromkeys(_DETERMINERS.split(), Role.BEFORE_NOUN),
}


class Word(NamedTuple):
    lemma: str
    role: Role = Role.NONE
    verb: bool = False  # it can be one
    participle: bool = False


def words_and_pauses(text: str) -> list[str]:
    """`words(text)`, with a `PAUSE` for any punctuation that parts clauses or the items of a list."""
    if (bare := text.rstrip(".,")).isalnum():
        return words(bare) if bare == text else [*words(bare), PAUSE]
    first, *others = map(words, _PAUSES.split(text))
    return list(chain(first, *([PAUSE, *piece] for piece in others)))


def look_up(forms: list[str], language: str) -> list[Word]:
    found = lemmas(forms, language)
    return list(map(_english, forms, found) if language == "en" else map(Word, found))


def can_be_subject(form: str) -> bool:
    """Of a participle that follows it. Forms of "be" count, since they stand for the subject before them."""
    readings = english_readings(form)
    noun = "NOUN" in readings and "ADJ" not in readings and form not in stopwords("en")
    return noun or form in ("is", "are", "someone", "somebody")


@lru_cache(maxsize=1 << 15)
def _english(form: str, lemma: str) -> Word:
    readings = english_readings(form)
    if lemma in ARTICLES or lemma == "be":
        return Word(lemma, Role.GLUE)
    if form in _ROLES:
        role = _ROLES[form]
    elif form.endswith("ly") and ("ADV" in readings or not readings):
        role = Role.BEFORE_VERB
    else:
        role = Role.BEFORE_NOUN if "ADJ" in readings and form not in stopwords("en") else Role.NONE
    # The table lacks many words for sounds ("oinks"); their lemmas show that they inflect.
    verb = "VERB" in readings or (not readings and lemma != form)
    return Word(lemma, role, verb, participle=form.endswith("ing") and lemma != form)
