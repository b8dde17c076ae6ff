"""Several languages' spaces, and the mappings that join them, each fitted when it is first needed."""

import os
import re
from functools import cached_property
from pathlib import PurePath
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.signatures import fingerprint
from simdiv.measures.sts.vectors.dictionary import Translations, WordPairs, translations
from simdiv.measures.sts.vectors.mapping import Mapping
from simdiv.measures.sts.vectors.space import Space
from simdiv.measures.sts.vectors.transformations import TRANSFORMATIONS, Ranking

Direction = tuple[str, str]

_HELD_OUT_WORDS = 1000
_LANGUAGE_IN_NAME = re.compile(
    r"(?:wiki\.(?:multi\.)?|cc\.)?([a-z]{2}(?:-[a-z]{2})?)(?:\.300|\.align)?\.(?:vec|txt)(?:\.\w+)?"
)


class Languages:
    def __init__(
        self, spaces: dict[str, Space], dictionaries: dict[Direction, WordPairs], size: int, ranking: Ranking
    ) -> None:
        first, *others = spaces.values()
        for space in others:
            if space.vectors.shape[1] != first.vectors.shape[1]:
                raise InputError(
                    f"{space.name}, line 1: its vectors have {space.vectors.shape[1]} dimensions, "
                    f"but those of {first.name} have {first.vectors.shape[1]}."
                )
        if missing := {language for direction in dictionaries for language in direction} - set(spaces):
            raise InputError(f"There is a dictionary for {', '.join(sorted(missing))}, but there are no vectors.")
        self.spaces, self.dictionaries, self._size, self._ranking = spaces, dictionaries, size, ranking
        self._mappings: dict[tuple[str, Direction], Mapping] = {}

    def adopt(self, mapping: Mapping, direction: Direction) -> None:
        """Use a saved mapping, under the name of its `method`."""
        source, target = (self.spaces[language] for language in direction)
        if mapping.spaces != (source.fingerprint, target.fingerprint):
            raise InputError(f"The saved mapping was not fitted from {source.name} to {target.name}.")
        self._mappings[mapping.method, direction] = mapping

    def common_space(self, first: str, second: str) -> str:
        """The language to compare in: the one that a dictionary leads to, or else one that both are joined to."""
        given = set(self.dictionaries) or {direction for _, direction in self._mappings}
        if first == second or (first, second) in given:
            return second
        if (second, first) in given:
            return first
        for pivot in self.spaces:
            if all((language, pivot) in given or (pivot, language) in given for language in (first, second)):
                return pivot
        raise InputError(f"No dictionary joins {first} and {second}, directly or through a third language.")

    def mapping(self, method: str, direction: Direction) -> Mapping:
        if (method, direction) not in self._mappings:
            self._mappings[method, direction] = self._fit(method, direction, self.entries(direction)[: self._size])
        return self._mappings[method, direction]

    def describe(self, method: str) -> str | None:
        """What a mapping depends on, for signatures."""
        if method not in TRANSFORMATIONS or not self.dictionaries:
            return method if self._mappings else None
        return f"{self._ranking.describe(method)},words={self._size},dictionary={self._dictionaries_name}"

    @cached_property
    def _dictionaries_name(self) -> str:
        return fingerprint(sorted(self.dictionaries.items()))

    def quality(self, method: str, direction: Direction) -> dict[str, float]:
        """On the dictionary's next most frequent words. If it has too few, a second fit leaves out every tenth."""
        entries = self.entries(direction)
        held_out = entries[self._size : self._size + _HELD_OUT_WORDS]
        if len(held_out) >= min(_HELD_OUT_WORDS, self._size // 10 + 1):
            mapping = self.mapping(method, direction)
        elif len(entries) < 10 or method not in TRANSFORMATIONS:
            raise InputError("The dictionary has too few words to hold some out.")
        else:
            held_out = entries[9::10][:_HELD_OUT_WORDS]
            mapping = self._fit(method, direction, [entry for i, entry in enumerate(entries) if i % 10 != 9])
        return mapping.quality(held_out, *(self.spaces[language] for language in direction))

    def entries(self, direction: Direction) -> Translations:
        source, target = direction
        if direction in self.dictionaries:
            pairs = self.dictionaries[direction]
        elif (target, source) in self.dictionaries:
            pairs = [(word, translation) for translation, word in self.dictionaries[target, source]]
        else:
            raise InputError(f"There is no dictionary between {source} and {target}.")
        return translations(pairs, self.spaces[source], self.spaces[target])

    def _fit(self, method: str, direction: Direction, entries: Translations) -> Mapping:
        return Mapping.fit(method, entries, self.spaces[direction[0]], self.spaces[direction[1]], self._ranking)


def language_of_file(source: Any) -> str | None:
    """From a name such as `de.vec`, `wiki.de.vec` or `cc.de.300.vec.gz`; a pair, from `de-en.txt`."""
    name = PurePath(source).name.lower() if isinstance(source, str | os.PathLike) else ""
    match = _LANGUAGE_IN_NAME.fullmatch(name)
    return match[1] if match else None
