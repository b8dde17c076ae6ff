"""A caption held against its references, word by word and clause by clause."""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain

import numpy as np

from simdiv.core.arrays import Floats, lengths_of, offsets_of, segment_means
from simdiv.measures.preference.usage import Usage
from simdiv.measures.preference.wording import Wording, is_content
from simdiv.text.fluency.lexicon import Word

# Cosines between which a match goes from none to full.
_WORD_MATCH = 0.35, 0.85
_CLAUSE_MATCH = 0.2, 0.5


class Match:
    """`vectors` has each lemma and clause of the caption and its references. Support runs from 0 to 1."""

    def __init__(
        self, caption: Wording, references: list[Wording], vectors: Mapping[str, Floats], usage: Usage
    ) -> None:
        self.caption, self.references, self._vectors = caption, references, vectors
        self.reference_clauses = list(chain.from_iterable(each.clauses for each in references))
        self._reference_offsets = offsets_of(lengths_of([each.clauses for each in references]))
        self._clause_cosines = self._cosines(caption.clauses, self.reference_clauses)
        self.clause_support = _ramp(self._clause_cosines.max(axis=1), _CLAUSE_MATCH)
        self.word_support = self._word_support(caption.lemmas, [each.lemmas for each in references])
        self.informativeness = usage.informativeness(self._stacked(caption.lemmas))

    @property
    def coverage(self) -> float:
        """The cosine of a reference's clause with the caption's nearest; the mean within, then over references."""
        return float(segment_means(self._clause_cosines.max(axis=0), self._reference_offsets).mean())

    @cached_property
    def denial(self) -> tuple[float, str]:
        """The denied word that the references affirm most, and how much."""
        if not (denied := self.caption.denied):
            return 0.0, ""
        affirmed = [[lemma for lemma in each.lemmas if lemma not in each.denied] for each in self.references]
        support = self._word_support(denied, affirmed)
        return float(support.max()), denied[support.argmax()]

    @cached_property
    def echo(self) -> tuple[float, str]:
        """The clause that is nearest to an earlier one, and their cosine."""
        clauses = self.caption.clauses
        nearest = np.triu(self._cosines(clauses, clauses), 1).max(axis=0)
        return float(nearest.max()), clauses[nearest.argmax()]

    @cached_property
    def empty_stretch(self) -> tuple[float, list[Word]]:
        """The longest run of words that tell nothing, and its length. A word cuts a run short as far as it tells."""
        telling = dict(zip(self.caption.lemmas, np.maximum(self.informativeness, self.word_support / 2), strict=True))
        run, longest, start, span = 0.0, 0.0, 0, slice(0)
        for place, word in enumerate(self.caption.words):
            told = telling[word.lemma] if is_content(word) else 0
            run, start = (run + 1) * (1 - told), place + 1 if told > 0.5 else start
            if run > longest:
                longest, span = run, slice(start, place + 1)
        return float(longest), self.caption.words[span]

    def left_out(self) -> list[str]:
        """What most references say and the caption does not, the most agreed on first."""
        alike = self._cosines(self.reference_clauses, self.reference_clauses) > _CLAUSE_MATCH[1]
        agreement = np.logical_or.reduceat(alike, self._reference_offsets[:-1]).mean(axis=0)
        missing = (agreement > 0.5) & (self._clause_cosines.max(axis=0) < _CLAUSE_MATCH[1])
        found = []
        for place in np.argsort(-agreement, kind="stable"):
            if missing[place]:
                found.append(self.reference_clauses[place])
                missing &= ~alike[place]
        return found

    def _word_support(self, lemmas: list[str], references: list[list[str]]) -> Floats:
        return _ramp(self._cosines(lemmas, list(chain(*references))).max(axis=1, initial=0), _WORD_MATCH)

    def _cosines(self, rows: list[str], columns: list[str]) -> Floats:
        return self._stacked(rows) @ self._stacked(columns).T

    def _stacked(self, texts: list[str]) -> Floats:
        width = len(self._vectors[self.caption.clauses[0]])
        return np.array([self._vectors[text] for text in texts]).reshape(-1, width)


def _ramp(cosines: Floats, ends: tuple[float, float]) -> Floats:
    return np.interp(cosines, ends, (0, 1))
