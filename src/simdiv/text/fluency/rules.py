"""One rule for each kind of error. A rule stays silent on words that it does not know."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, groupby, pairwise

from simdiv.text.fluency import lexicon
from simdiv.text.fluency.lexicon import Word, look_up
from simdiv.text.words import words

RULES_VERSION = 1  # in signatures; raise it when a rule changes

_PAUSE = re.compile(r"[,;:.!?]")
_NEVER_LAST = lexicon.ARTICLES | lexicon.BE | lexicon.CONNECTIVES | {"its", "their"}
_MOST_CLAUSES = 50  # each is compared with all before it


class Sentence:
    """Any pause is a comma. A clause is a stretch between connectives."""

    def __init__(self, caption: str) -> None:
        self.words = list(chain.from_iterable(map(_chunk_words, caption.split())))
        while self.words and self.words[-1].text == ",":
            self.words.pop()
        self.texts = [word.text for word in self.words]
        self.clauses: list[list[Word]] = []
        self.comes_later: list[bool] = []  # for each clause: is it joined by a word like "then"?
        later = False
        for joins, part in groupby(self.words, key=lambda word: word.text in lexicon.CONNECTIVES):
            if joins:
                later = any(word.text in lexicon.IN_SEQUENCE for word in part)
            else:
                self.clauses.append(list(part))
                self.comes_later.append(later)


def fluency_errors(caption: str) -> tuple[str, ...]:
    """The names of the errors in a caption; none for a fluent one."""
    sentence = Sentence(caption)
    return tuple(name for name, rule in RULES.items() if rule(sentence)) if sentence.words else ()


def _unfinished(sentence: Sentence) -> bool:
    """It stops at a word that needs another: "a dog barks and a", "followed by", "rain falls on a loud"."""
    *_, third, before, last = "", "", *sentence.texts
    if (before, last) in (("a", "while"), ("now", "then")) or (third, before, last) == ("now", "and", "then"):
        return False
    if last in lexicon.PREPOSITIONS:
        return third != "to"  # "something to play with"
    if last in lexicon.IN_SEQUENCE:
        return before in ("and", "is", "are") or last == "followed"
    if last in _NEVER_LAST or (before, last) in (("followed", "by"), ("a", "series")):
        return True
    return before in ("a", "an") and sentence.words[-1].adjective and not sentence.words[-1].noun


def _repeated_event(sentence: Sentence) -> bool:
    """Words that say nothing new: "a dog barks and a dog is barking", "a door is closed and closed"."""
    return any(chain(_stutters(sentence.words), _echoing_clauses(sentence), _echoing_nouns(sentence), _loops(sentence)))


def _echoing_clauses(sentence: Sentence) -> Iterator[bool]:
    if not lexicon.ONCE_MORE.isdisjoint(sentence.texts):
        return
    seen: list[set[str]] = []
    for clause, later in zip(sentence.clauses[:_MOST_CLAUSES], sentence.comes_later, strict=False):
        event = {word.lemma for word in clause if word.content and not word.adverb} - lexicon.PLACES
        if event:
            # A sound may well come back after another: "a man speaks, a door slams, then a man speaks".
            for earlier in seen[-1:] if later else seen:
                yield event == earlier or (
                    event < earlier and (len(event) > 1 or (clause[0].text == "it" and not later))
                )
        seen.append(event)


def _echoing_nouns(sentence: Sentence) -> Iterator[bool]:
    """A thing brought in as new in the clause that has just named it: "taps a glass with a glass"."""
    for clause in sentence.clauses:
        if len(clause) > 3 and clause[-2].text in ("a", "an") and clause[-1].content:
            yield clause[-1] in clause[:-2]


def _stutters(tokens: list[Word]) -> Iterator[bool]:
    for first, second in pairwise(tokens):
        if first.text == second.text != ",":
            yield not _may_double(first)
    for first, joint, second, after in zip(tokens, tokens[1:], tokens[2:], [*tokens[3:], look_up(",")], strict=False):
        if joint.text == "and" and first.text == second.text and not after.content:
            yield not _may_double(first) and not first.adverb


def _may_double(word: Word) -> bool:
    return word.text in lexicon.DOUBLED_ON_PURPOSE or (word.adjective and word.text.endswith("er"))


def _loops(sentence: Sentence) -> Iterator[bool]:
    """The same phrase twice with nothing to say that time has passed, or three times in any case."""
    texts = sentence.texts
    if len(texts) - len(set(texts)) > 2 and lexicon.ONCE_MORE.isdisjoint(texts):
        triples = zip(texts, texts[1:], texts[2:], strict=False)
        phrases = Counter(phrase for phrase in triples if lexicon.FUNCTION_WORDS.isdisjoint(phrase[1:]))
        yield max(phrases.values(), default=0) > (2 if any(sentence.comes_later) else 1)


def _repeated_adverb(sentence: Sentence) -> bool:
    """The same manner or place twice: "fires rapidly and rapidly", "in the distance ... in the distance"."""
    adverbs = [
        word.text for word in sentence.words if word.adverb or word.text in lexicon.PLACES or word.text == "times"
    ]
    return len(set(adverbs)) < len(adverbs) and lexicon.ONCE_MORE.isdisjoint(sentence.texts)


def _missing_conjunction(sentence: Sentence) -> bool:
    """Two whole clauses run together: "a man speaks a dog is barking"."""
    for clause in sentence.clauses:
        for place in range(2, len(clause) - 2):
            if clause[place].text in ("a", "an") and _ends_a_clause(clause[:place]) and _is_clause(clause[place:]):
                return True
    return False


def _ends_a_clause(start: list[Word]) -> bool:
    last = start[-1]
    return last.inflected_verb and last.lemma in lexicon.INTRANSITIVE


def _is_clause(rest: list[Word]) -> bool:
    for word in rest[2:6]:
        if word.text in ("is", "are") or (word.inflected_verb and word.lemma in lexicon.INTRANSITIVE):
            return True
        if not word.content:
            break
    return False


def _missing_verb(sentence: Sentence) -> bool:
    """A source that does nothing: "wind blows as a man", "a door is followed by a woman speaking"."""
    texts = sentence.texts
    for thing, verb, after in zip(sentence.words, texts[1:], texts[2:], strict=False):
        if verb in ("is", "are") and after == "followed" and thing.lemma in lexicon.SILENT_THINGS:
            return True
    if len(sentence.clauses) < 2:
        return False
    *_, previous, last = sentence.clauses
    names_a_thing = last[-1].lemma in lexicon.SILENT_THINGS and all(word.content for word in last[1:])
    bare = len(last) == 2 and last[0].text in lexicon.ARTICLES and names_a_thing
    return bare and (previous[-1].inflected_verb or texts[-3] in ("as", "while"))


RULES: dict[str, Callable[[Sentence], bool]] = {
    "unfinished sentence": _unfinished,
    "repeated event": _repeated_event,
    "repeated adverb": _repeated_adverb,
    "missing conjunction": _missing_conjunction,
    "missing verb": _missing_verb,
}


@lru_cache(maxsize=1 << 16)
def _chunk_words(chunk: str) -> tuple[Word, ...]:
    first, *others = map(words, _PAUSE.split(chunk))
    return tuple(map(look_up, chain(first, *([",", *piece] for piece in others))))
