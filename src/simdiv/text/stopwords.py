"""Function words: articles, pronouns, prepositions, conjunctions and auxiliaries. The lists are model-written.

General-purpose lists also drop words such as "someone", "open" and "small", which carry meaning in a caption.
"""

from functools import cache
from importlib.resources import files

from simdiv.core.errors import InputError

LANGUAGES = ("cs", "de", "en", "fr")


@cache
def stopwords(language: str) -> frozenset[str]:
    if language not in LANGUAGES:
        raise InputError(f"There are no stop words for the language {language!r}. We have: {', '.join(LANGUAGES)}.")
    return frozenset((files("simdiv.text") / "stopword_lists" / f"{language}.txt").read_text("utf-8").split())
