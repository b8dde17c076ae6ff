"""The tokens that pycocoevalcap gets from Stanford's PTB tokeniser: lower case, clitics split, punctuation dropped.

The rules come from comparing outputs. They differ on purpose in two ways: text is normalised to NFC, and scripts
written without spaces are split into characters.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from simdiv.text.words import UNSPACED_CHARACTER

_ALNUM = r"[\p{L}\p{M}\p{Nd}]"
_WORD = rf"\p{{L}}{_ALNUM}*+"
_PART = rf"(?:[dlo]'(?={_ALNUM}{{2}}))?{_ALNUM}++"
_CLITIC = r"'(?:[msd]|re|ve|ll)(?!\p{L})"
_ABBREVIATION = regex.compile(
    "(?i)(?:mr|mrs|ms|dr|prof|st|mt|ft|jr|sr|vs|etc|inc|co|corp|ltd|bros|dept|ave|blvd|rd|sq|capt|col|gen|gov|lt|rev"
    "|sgt|est|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|al|cf|tel|ext|univ"
    r"|ph\.d|[a-z](?:\.[a-z]){0,20})\."
)
# At each place the longest match wins, and the first among equals. Where a rule has a group, that is the token, and
# the rest is only looked at. Repeats that could be scanned again from every place are capped.
_RULES = [
    regex.compile(rule, regex.IGNORECASE)
    for rule in (
        r"(can)not|(gon|wan)na|(got)ta|(lem|gim)me|('t)(?:is|was)",
        r"([a-z]*[a-mo-z])n't(?!\p{L})",
        rf"n't(?!\p{{L}})|{_CLITIC}",
        rf"({_WORD}){_CLITIC}",
        _ABBREVIATION.pattern,
        rf"{_WORD}(?:[.!?]{_WORD})*",
        rf"{_PART}(?:[-_‐‑]{_PART})*",
        r"[a-z0-9][a-z0-9.,]{0,40}(?:-[a-z0-9]+)+",
        r"[a-z0-9]++(?:-[a-z]+){0,2}(?:/[a-z0-9]+(?:-[a-z]+){0,2}){1,2}",
        r"[-+]?(?:\d*+(?:[.:,]\d+)+|\d+)",
        r"\p{L}{1,40}[aeiouy]'(?-i:[aeiouA-Z])\p{L}*|(?-i:[A-HJ-XZn])'\p{L}{2,}|(y')\p{L}|[ldj]'",
        r"'n'|'n$|'em|'till?|'cause|'[2-9]0s|'\d\d$|c'est|c'mon|li'l|ol'|somethin'",
        r"(?-i:[A-Z]++(?:[+&][A-Z]+)+)|c\+\+|[cf]#",
        r"</?[a-z][\w:.-]{0,80}/?>|[@#][a-z_]\w*|&amp;",
        r"""https?://[^"<>|()]{1,2000}[^"<>|.!?(){},-]|\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)*""",
        r"[:;=]-?(?-i:[()DPp])(?!\p{L})",
        r"[?!]+|\*+|_+|#+|@+|-+|\.{3,}|<<|>>",
        r"(?s).",
    )
]
_SPELLINGS = {
    "(": "-lrb-",
    ")": "-rrb-",
    "[": "-lsb-",
    "]": "-rsb-",
    "{": "-lcb-",
    "}": "-rcb-",
    "&amp;": "&",
    "€": "$",
    "£": "#",
    "¢": "cents",
    "½": "1/2",
    "¼": "1/4",
    "¾": "3/4",
}
_BRACKETS_IN_SMILEYS = str.maketrans({"(": "-lrb-", ")": "-rrb-"})
# pycocoevalcap's own list, and what Java cannot tokenise. Its brackets are in upper case, so they stay.
_DROPPED = regex.compile(r"""\.+|-{1,4}|[?!,:;'"`“”„«»‹›…–—―‐‑\p{C}\p{M}]|(?=\p{S})[\U00010000-\U0010ffff]""")
_PLAIN_FORMS = str.maketrans({"’": "'", "ʼ": "'", "‘": "`", "\u00ad": None})
_TWO_WORDS = frozenset({"cannot", "gonna", "wanna", "gotta", "lemme", "gimme"})


@lru_cache(maxsize=1 << 16)
def chunk_tokens(chunk: str) -> tuple[str, ...]:
    """The tokens of a stretch of text without white space."""
    word = chunk.lower().rstrip(",.")
    if (
        word.isascii()
        and word.isalpha()
        and word not in _TWO_WORDS
        and (len(word) > 5 or not _ABBREVIATION.match(chunk))
    ):
        return (word,)
    plain = unicodedata.normalize("NFC", chunk.translate(_PLAIN_FORMS))
    pieces = UNSPACED_CHARACTER.sub(r" \g<0> ", plain).split()
    tokens = (token.lower() for piece in pieces for token in _scan(piece) if not _DROPPED.fullmatch(token))
    return tuple(_SPELLINGS.get(token) or token.translate(_BRACKETS_IN_SMILEYS) for token in tokens)


def _scan(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        matches = (match for rule in _RULES if (match := rule.match(text, start)))
        longest = max(matches, key=lambda match: match.end())
        end = longest.end(longest.lastindex or 0)
        yield text[start:end]
        start = end
