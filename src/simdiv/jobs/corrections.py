"""Small corrections of English, by Harper: spelling, "a" or "an", and doubled words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from simdiv.core.extras import optional
from simdiv.text.lemmas import english_lemma, english_readings
from simdiv.text.tokens import Tokens

_RULES = {"SpellCheck": "spelling", "AnA": "a or an", "RepeatedWords": "doubled word"}
_SHORTEST_WORD = 4  # letters; a shorter one is a step away from too many others
_A_HABIT, _FAR_COMMONER = 3, 20  # a word that is used so often is meant, unless the correction is that much commoner
# Writers double these on purpose, and dictionaries lack some of them. The list is model-written.
_SOUNDS = frozenset(
    [
        "baa",
        "bang",
        "bark",
        "beep",
        "boing",
        "boom",
        "bye",
        "caw",
        "cheep",
        "chirp",
        "choo",
        "chug",
        "clack",
        "clang",
        "clank",
        "click",
        "clickety",
        "clink",
        "clip",
        "clop",
        "cluck",
        "coo",
        "ding",
        "dong",
        "drip",
        "gobble",
        "ha",
        "ho",
        "honk",
        "hoot",
        "knock",
        "meow",
        "moo",
        "oink",
        "pew",
        "ping",
        "pitter",
        "plop",
        "pop",
        "quack",
        "ribbit",
        "ring",
        "tap",
        "thud",
        "thump",
        "tick",
        "ting",
        "tock",
        "toot",
        "tweet",
        "vroom",
        "whoop",
        "woof",
        "yip",
    ]
)


class Change(NamedTuple):
    kind: str
    start: int
    old: str
    new: str


def grammar_library() -> Any:
    return optional("harper", "harper-py", "--fix")


class Corrector:
    """Harper would turn "whirring" into "whirling", so a second dictionary and the dataset's own words must agree."""

    def __init__(self, words: Tokens) -> None:
        harper = grammar_library()
        self._linter, self._plain = harper.Linter(), harper.Language.PLAINTEXT
        self._linter.set_lint_config({rule: rule in _RULES for rule in harper.get_default_lint_config()})
        self._counts = dict(zip(words.vocabulary, words.frequencies.tolist(), strict=True))

    def corrected(self, text: str) -> tuple[str, list[Change]]:
        """A second round sees what the first has made: "a aiplane" needs "an" once it is spelt right."""
        changes: list[Change] = []
        for _ in range(2):
            free_up_to, before = len(text), len(changes)
            for change in sorted(self._changes(text), key=lambda change: -change.start):
                if (end := change.start + len(change.old)) <= free_up_to:
                    text, free_up_to = text[: change.start] + change.new + text[end:], change.start
                    changes.append(change)
            if len(changes) == before:
                break
        return text, changes

    def _changes(self, text: str) -> Iterator[Change]:
        for rule, lints in self._linter.organized_lints(text, language=self._plain).items():
            for lint in lints:
                old, start = lint.problem_text, lint.span.start
                offers = [suggestion.replacement_text for suggestion in lint.suggestions]
                is_name = old[:1].isupper() and text[:start].strip()[-1:] not in ".!?"
                if rule == "SpellCheck":
                    new = None if is_name else self._spelling(old, offers)
                elif rule == "AnA":
                    new = (
                        None
                        if is_name and not text.isupper()
                        else offers[0]
                        if text.isupper()
                        else _cased(offers[0], old)
                    )
                else:
                    new = None if old.lower().split()[0] in _SOUNDS else old.split()[0]
                if new and new != old:
                    yield Change(_RULES[rule], start, old, new)

    def _spelling(self, old: str, offers: list[str]) -> str | None:
        from rapidfuzz.distance import OSA
        from simplemma import is_known

        word = old.lower()
        if len(word) < _SHORTEST_WORD or not word.isalpha() or not word.isascii() or not old[1:].islower():
            return None
        if english_readings(word) or is_known(word, "en") or english_lemma(word) in _SOUNDS:
            return None
        close = {
            offer: self._counts.get(offer, 0)
            for offer in map(str.lower, offers)
            if offer.isalpha() and offer[0] == word[0] and OSA.distance(word, offer) == 1
        }
        if not close:
            return None
        best, *others = sorted(close, key=close.__getitem__, reverse=True)
        is_clear = all(close[best] > 3 * close[other] for other in others)
        uses = self._counts.get(word, 0)
        return _cased(best, old) if is_clear and (uses < _A_HABIT or close[best] >= _FAR_COMMONER * uses) else None


def _cased(new: str, old: str) -> str:
    return new.capitalize() if old[0].isupper() else new.lower()
