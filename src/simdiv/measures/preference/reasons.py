"""Why a caption lost points, in words. Faults too slight to matter are not named."""

from collections.abc import Iterator

from simdiv.measures.preference.matching import Match
from simdiv.measures.preference.wording import is_content, spelt
from simdiv.text.fluency.lexicon import FUNCTION_WORDS

_MOST_OF_A_KIND = 3
_SUPPORTED = 0.5  # of a word or a clause
_TELLING = 0.7  # informativeness
_LONG_STRETCH = 6  # words
_ECHO = 0.75  # cosine


def content_faults(match: Match) -> Iterator[str]:
    caption = match.caption
    clauses = [text for text, own in zip(caption.clauses, match.clause_support, strict=True) if own < _SUPPORTED]
    unsupported = (match.word_support < _SUPPORTED / 2) & (match.informativeness > _TELLING)
    lemmas = {lemma for lemma, lacks in zip(caption.lemmas, unsupported, strict=True) if lacks}
    named = set(" ".join(clauses).split())
    words = [
        word.text for word in caption.words if is_content(word) and word.lemma in lemmas and word.text not in named
    ]
    if invented := _quoted(clauses + words):
        yield f"No reference says {invented}."
    if left_out := _quoted(match.left_out()):
        yield f"It leaves out {left_out}."
    if match.denial[0] > _SUPPORTED:
        yield f'It denies "{match.denial[1]}", which a reference affirms.'
    if match.empty_stretch[0] > _LONG_STRETCH:
        yield f'"{spelt(match.empty_stretch[1])}" says little about the sound.'
    if match.echo[0] > _ECHO:
        yield f'"{match.echo[1]}" repeats an earlier part.'


def _quoted(texts: list[str]) -> str:
    worth_it = [text for text in dict.fromkeys(texts) if not FUNCTION_WORDS.issuperset(text.split())]
    return ", ".join(f'"{text}"' for text in worth_it[:_MOST_OF_A_KIND])
