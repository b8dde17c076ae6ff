"""Puts vocabulary, mentions and formulas together."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from simdiv.core.arrays import number_distinct, sizes
from simdiv.core.errors import undefined
from simdiv.measures.bias import evidence
from simdiv.measures.bias.formulas import Echoes, GivenHints, relation, unmentioned_share
from simdiv.measures.bias.sounds import find_mentions
from simdiv.measures.bias.vocabulary import Hint, SoundClass, Vocabulary, make_vocabulary
from simdiv.stats.measurement import Measurement, fingerprint
from simdiv.stats.statistic import Statistic
from simdiv.text import stopwords
from simdiv.text.clips import Clips
from simdiv.text.tokens import Tokens


def measure_bias(
    captions: Clips, hint_lists: Sequence[tuple[str, ...]], classes: Any, language: str, *, spans: bool = True
) -> Measurement:
    """`hint_lists` has an entry for each caption. Without `spans` the evidence leaves out the matches."""
    base = make_vocabulary(classes, language)
    vocabulary, hints, given = _read_hints(base, hint_lists, captions)
    lemmas = captions.processed(language, lemmatize=True)
    mentions = find_mentions(lemmas, vocabulary)
    hints_of_kind = _hints_sharing(mentions.kinds, [hint.classes for hint in hints])
    sounds = Echoes(mentions.kind, lemmas.caption_of_token[mentions.first], hints_of_kind, given)
    words = _sound_words(lemmas, vocabulary, hints, given)
    covered = sounds.counts > 0

    name = "audioset" if isinstance(classes, str) else fingerprint(sorted(map(_spelling, base.classes)))
    measurement = Measurement("vocab_bias", {"vocabulary": name, "lemmas": language})
    clips = captions.clip_of_caption
    for key, echoes in (("tag_bias", sounds), ("word_bias", words)):
        measurement.add(key, Statistic.mean(np.where(covered, echoes.bias(), np.nan)), spread=True, clips=clips)
        if given.lists.shape[0] > 1:
            measurement.add(f"{key}_chance", Statistic.mean(np.where(covered, echoes.chance(), np.nan)), clips=clips)
    measurement.add(
        "unmentioned_hints", Statistic.mean(unmentioned_share(sounds.mentioned_hints(), given)), clips=clips
    )
    measurement.add("coverage", Statistic.mean(covered), clips=clips)
    if not covered.any():
        undefined("tag_bias, like word_bias,", "no caption mentions a class of the vocabulary or a hint.")
    elif np.isnan(measurement.values["word_bias"]):
        undefined("word_bias", "the classes that the captions mention are named by stop words alone.")
    if not hints:
        undefined("unmentioned_hints", "no caption has a hint.")
    measurement.evidence = lambda: {
        **({"matches": evidence.matches(captions, mentions, sounds)} if spans else {}),
        "hints": evidence.uptake(hints, given, sounds),
    }
    return measurement


def _read_hints(
    vocabulary: Vocabulary, hint_lists: Sequence[tuple[str, ...]], captions: Clips
) -> tuple[Vocabulary, list[Hint], GivenHints]:
    """Hints that differ only in spelling become one, and so do lists that differ only in order."""
    written_lists, written_list_of_caption = number_distinct(hint_lists)
    written = sorted(set(chain.from_iterable(written_lists)))
    vocabulary, resolved = vocabulary.with_hints(written)
    hints, numbers = number_distinct(resolved)
    number_of = dict(zip(written, numbers.tolist(), strict=True))
    lists, list_numbers = number_distinct(frozenset(map(number_of.__getitem__, row)) for row in written_lists)
    list_of_caption = list_numbers[written_list_of_caption]
    clips_with_list = np.bincount(list_of_caption, 1 / sizes(captions.clip_offsets)[captions.clip_of_caption])
    given = GivenHints(relation(lists, len(hints)), list_of_caption, clips_with_list / clips_with_list.sum())
    return vocabulary, hints, given


def _sound_words(lemmas: Tokens, vocabulary: Vocabulary, hints: Sequence[Hint], given: GivenHints) -> Echoes:
    """A sound word is any word of a class's name, a synonym or a hint that is not a stop word."""
    stop = stopwords.stopwords(vocabulary.language) if vocabulary.language in stopwords.LANGUAGES else frozenset()
    wanted = vocabulary.words - stop
    corpus = lemmas.keeping(np.array([word in wanted for word in lemmas.vocabulary], bool))
    hints_of_word = _hints_sharing(zip(corpus.vocabulary), [hint.words for hint in hints])
    return Echoes(corpus.ids, corpus.caption_of_token, hints_of_word, given)


def _hints_sharing(kinds: Iterable[Iterable[Hashable]], hints: Sequence[Iterable[Hashable]]) -> list[set[int]]:
    """For each kind, the hints with which it has a member (a class, or a word) in common."""
    holders = defaultdict(list)
    for number, members in enumerate(hints):
        for member in members:
            holders[member].append(number)
    return [{hint for member in members for hint in holders.get(member, ())} for members in kinds]


def _spelling(sound: SoundClass) -> list[tuple[str, ...]]:
    return sorted(sound.phrases + sound.synonyms)
