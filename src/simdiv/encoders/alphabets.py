"""Which scripts a text is written in, and which of them a tokeniser's vocabulary was learnt from."""

import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import groupby
from typing import Any

import regex

LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PIECE = regex.compile(r"\s*(?:##)?([\p{L}\p{M}]+)\s*")
_UNSPACED = frozenset({"CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"})
_LETTERS_IN_UNSPACED_WORD = 3

# Of a foreign script, English vocabularies hold up to 64 pieces of several letters, and up to 244 single letters.
# Multilingual BERT has 202 such pieces of Thai, and 6,775 Chinese characters.
_ENOUGH_PIECES = 100
_ENOUGH_LETTERS = 1000
_BLOCK = 512


def words_by_script(text: str) -> dict[str, float]:
    """About how many words the text has in each script."""
    words: dict[str, float] = defaultdict(float)
    for run in LETTERS.findall(text):
        for script, letters in groupby(filter(None, map(_script_of, run))):
            words[script] += max(1, len(list(letters)) / _LETTERS_IN_UNSPACED_WORD) if script in _UNSPACED else 1
    return words


class Alphabets:
    """A vocabulary that was learnt from a script holds parts of its words, or thousands of its characters."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        size = len(tokenizer)
        self._unread = (range(start, min(start + _BLOCK, size)) for start in range(0, size, _BLOCK))
        self._seen: set[str] = set()
        self._pieces: Counter[str] = Counter()
        self._letters: Counter[str] = Counter()

    def has(self, script: str) -> bool:
        """Reads no more of the vocabulary than the answer takes."""
        while self._pieces[script] < _ENOUGH_PIECES and self._letters[script] < _ENOUGH_LETTERS:
            if (ids := next(self._unread, None)) is None:
                return False
            self._count(ids)
        return True

    def lacks(self, script: str) -> bool:
        """A vocabulary of bytes or characters spells out every script, so it shows no lack of any."""
        return not self.has(script) and max(self._pieces.values(), default=0) >= _ENOUGH_PIECES

    def _count(self, ids: range) -> None:
        for token in self._tokenizer.batch_decode([[number] for number in ids]):
            if (match := _PIECE.fullmatch(token)) and (piece := match[1]) not in self._seen:
                self._seen.add(piece)
                if script := next(filter(None, map(_script_of, piece)), None):
                    (self._pieces if len(piece) > 1 else self._letters)[script] += 1


@lru_cache(maxsize=1 << 15)
def _script_of(character: str) -> str:
    """A letter's name starts with its script's. Marks and modifiers have none: they go with the letters around."""
    letter = unicodedata.normalize("NFKC", character)[0]
    if unicodedata.category(letter) not in ("Lu", "Ll", "Lt", "Lo"):
        return ""
    return unicodedata.name(letter, "UNNAMED").partition(" ")[0]
