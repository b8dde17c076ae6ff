"""What can be seen in a caption's own words, without a model or references."""

from functools import cached_property, lru_cache
from itertools import dropwhile

from simdiv.text.fluency import lexicon
from simdiv.text.fluency.lexicon import Word
from simdiv.text.fluency.sentences import sentences_of
from simdiv.text.lemmas import english_lemma, english_readings
from simdiv.text.stopwords import stopwords

START, END = "^", "$"
_MOST_CLAUSES = 200  # each is compared with every other
_NEGATIONS = lexicon.word_set("no not never without nobody nothing none neither nor cannot")
# A word belongs to the first class that lists it.
_CLOSED_CLASSES = {
    **{word: {word} for word in (",", "then", "followed", "by", "of", "to")},
    "a": {"a", "an"},
    "the": {"the", "some"} | lexicon.POSSESSIVES,
    "be": lexicon.BE,
    "and": {"and", "or", "but"},
    "while": {"as", "while", "whilst", "when"},
    "before": {"before", "after", "until"},
    "preposition": lexicon.PREPOSITIONS | {"in", "on"},
    "particle": lexicon.PARTICLES,
    "pronoun": lexicon.word_set("it they he she someone something somebody there them"),
}


class Wording:
    def __init__(self, text: str) -> None:
        self.text, self._sentences = text, sentences_of(text)
        self.words = [word for sentence in self._sentences for word in sentence.words if word.text != ","]
        self._clauses = [clause for sentence in self._sentences for clause in sentence.clauses][:_MOST_CLAUSES]
        self.clauses = [spelt(clause) for clause in self._clauses] or [text]
        self.lemmas = _lemmas(self.words)

    @cached_property
    def denied(self) -> list[str]:
        """The lemmas that follow a negation in their clause."""
        scopes = (dropwhile(lambda word: not _negates(word), clause) for clause in self._clauses)
        return _lemmas([word for scope in scopes for word in scope])

    @cached_property
    def class_trigrams(self) -> list[tuple[str, str, str]]:
        """Each word's class, and each sentence's end, with the two classes before it."""
        rows = [[START, START, *map(_word_class, sentence.texts), END] for sentence in self._sentences]
        return [trigram for row in rows for trigram in zip(row, row[1:], row[2:], strict=False)]


def is_content(word: Word) -> bool:
    return word.content and word.text not in stopwords("en") and not _negates(word)


def spelt(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


def _negates(word: Word) -> bool:
    return word.text in _NEGATIONS or word.text.endswith("n't")


def _lemmas(words: list[Word]) -> list[str]:
    """Of the content words, each once."""
    return list(dict.fromkeys(word.lemma for word in words if is_content(word)))


@lru_cache(maxsize=1 << 16)
def _word_class(word: str) -> str:
    """Without context: an open word is known by its ending, and by whether it can be a noun, a verb or both."""
    if closed := next((name for name, members in _CLOSED_CLASSES.items() if word in members), None):
        return closed
    if word in stopwords("en"):
        return "function"
    readings, inflected = english_readings(word), english_lemma(word) != word
    roles = "".join(part[0] for part in ("NOUN", "VERB") if part in readings)
    if inflected and word.endswith(("ing", "s")):
        return "-ing" if word.endswith("ing") else f"{roles}-s"
    if inflected and "VERB" in readings:
        return "-ed"
    if "ADV" in readings and word.endswith("ly"):
        return "-ly"
    return "adjective" if "ADJ" in readings else f"{roles}-"
