"""What the rules know of single words: closed classes listed here, and open ones from LemmInflect's table."""

from dataclasses import dataclass
from functools import lru_cache

from simdiv.text.lemmas import english_lemma, english_readings


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the")
BE = word_set("is are was were being be been")
CONNECTIVES = word_set(", and or but as while whilst when then before after until followed")
# Prepositions that need an object. Those that can end a sentence ("passes by", "turns on") are particles.
PREPOSITIONS = word_set("of with into onto from at to for during toward towards against upon alongside like")
PARTICLES = word_set(
    "by in on off up down over out around through past along across away back forth about near under behind"
)
IN_SEQUENCE = word_set("then followed before after")
POSSESSIVES = word_set("its their his her")
# They show that a writer means the repetition.
ONCE_MORE = word_set("again another other others more second third different too also back twice repeatedly final")
# "over and over" is one expression, as is any comparative: "louder and louder".
DOUBLED_ON_PURPOSE = PARTICLES | word_set("again more less round so very really time step")
PLACES = word_set("background distance foreground")
ADVERBS_WITHOUT_LY = word_set("nearby somewhat")
# Things that make sounds but are none, so that a caption must say what they do.
SILENT_THINGS = word_set(
    "man woman person child baby kid boy girl male female adult group someone somebody dog cat bird goat sheep "
    "horse pig duck frog insect animal door car vehicle truck train machine tool toilet clock gun engine motor"
)
# Verbs that seldom take an object, so that a noun after them starts a new clause.
INTRANSITIVE = word_set(
    "speak laugh cry bark chirp meow quack bleat oink croak buzz hum idle run vibrate snore occur rustle "
    "sizzle tick rumble roar fall gurgle whimper cough scream cheer hiss"
)
_SAME_EVENT = {"talk": "speak", "tweet": "chirp"}
FUNCTION_WORDS = ARTICLES | BE | CONNECTIVES | PREPOSITIONS | PARTICLES | POSSESSIVES | word_set("some it them that")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    lemma: str
    content: bool
    noun: bool
    inflected_verb: bool
    adjective: bool
    adverb: bool


@lru_cache(maxsize=1 << 16)
def look_up(text: str) -> Word:
    lemma, content = english_lemma(text), text not in FUNCTION_WORDS
    readings = english_readings(text) if content else {}
    # The table lacks many words for sounds ("oinks"); their lemmas show that they inflect.
    unlisted = content and not readings and lemma != text
    return Word(
        text,
        _SAME_EVENT.get(lemma, lemma),
        content,
        noun="NOUN" in readings or unlisted,
        inflected_verb=("VERB" in readings and lemma != text) or unlisted,
        adjective="ADJ" in readings,
        adverb=text in ADVERBS_WITHOUT_LY or ("ADV" in readings and text.endswith("ly")),
    )
