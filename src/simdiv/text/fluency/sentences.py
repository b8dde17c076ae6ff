"""A caption as sentences, clauses and words."""

import re
from functools import lru_cache
from itertools import chain, groupby

from simdiv.text.fluency import lexicon
from simdiv.text.fluency.lexicon import Word, look_up
from simdiv.text.words import words

_PAUSE = re.compile(r"[,;:.!?]")
# A single letter before a full stop is an initial, or part of "a.m.".
_SENTENCE_END = re.compile(r"""(?<!\b[A-Za-z])[.!?;]["'”’)]?\s+""")


class Sentence:
    """Any pause is a comma. A clause is a stretch between connectives."""

    def __init__(self, text: str) -> None:
        self.words = list(chain.from_iterable(map(_chunk_words, text.split())))
        while self.words and self.words[-1].text == ",":
            self.words.pop()
        self.texts = [word.text for word in self.words]
        self.repeats_on_purpose = not lexicon.ONCE_MORE.isdisjoint(self.texts)
        self.clauses: list[list[Word]] = []
        self.comes_later: list[bool] = []  # for each clause: is it joined by a word like "then"?
        later = False
        for joins, part in groupby(self.words, key=lambda word: word.text in lexicon.CONNECTIVES):
            if joins:
                later = any(word.text in lexicon.IN_SEQUENCE for word in part)
            else:
                self.clauses.append(list(part))
                self.comes_later.append(later)


def sentences_of(caption: str) -> list[Sentence]:
    return [sentence for sentence in map(Sentence, _SENTENCE_END.split(caption)) if sentence.words]


@lru_cache(maxsize=1 << 16)
def _chunk_words(chunk: str) -> tuple[Word, ...]:
    first, *others = map(words, _PAUSE.split(chunk))
    return tuple(map(look_up, chain(first, *([",", *piece] for piece in others))))
