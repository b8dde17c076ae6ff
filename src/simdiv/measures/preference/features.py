"""The features of each caption in a batch. Fitting and scoring both call `assess`."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from simdiv.core.arrays import Floats, segment_means
from simdiv.core.ranks import split_among_ranks
from simdiv.encoders.sentences import SentenceEncoder, sentence_encoder
from simdiv.measures.batches import Scoring
from simdiv.measures.preference.matching import Match
from simdiv.measures.preference.reasons import content_faults
from simdiv.measures.preference.usage import Usage
from simdiv.measures.preference.wording import Wording
from simdiv.measures.references import References
from simdiv.text.fluency.rules import fluency_errors

PARAPHRASE_MODEL = "sentence-transformers/paraphrase-MiniLM-L6-v2"  # also for words and clauses
TOPIC_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_BLOCK = 1024  # captions
# What people's captions may have at no cost.
_USUAL_CONTENT = 6  # distinct content words, or as many as the fullest reference has
_USUAL_UNSUPPORTED = 2  # informative words
_USUAL_STRETCH = 3  # words
_USUAL_ECHO = 0.5  # cosine
_USUAL_SURPRISAL = 2.0, 2.1  # nats a word
_MOST_ODD = 1.5  # nats above the usual
# Worth a mention.
_CLEARLY_ODD, _CLEARLY_LONG = 0.7, math.log(1.5)


class Features(NamedTuple):
    """docs/preference.md defines each."""

    meaning: float
    topic: float
    coverage: float
    detail: float
    specificity: float
    invented_events: float
    invented_words: float
    excess: float
    filler: float
    denial: float
    repetition: float
    fluency_error: float
    unfinished: float
    odd_order: float
    stock_order: float
    bare_words: float


class Assessment(NamedTuple):
    features: Features
    reasons: list[str]


def assess(batch: Scoring, usage: Usage) -> list[Assessment | None]:
    """None for a caption without words, or one that the models cannot read."""
    encoder, topic_encoder = encoders(batch.context.device, batch.context.precision)
    meaning, topic = _mean_cosines(batch, encoder), _mean_cosines(batch, topic_encoder)

    def assess_part(part: slice) -> Any:
        places = np.arange(len(batch.texts))[part]
        found = np.full(len(places), None)
        live = meaning[places].nonzero()[0]
        for at, match in zip(live, _matches(batch, places[live].tolist(), encoder, usage), strict=True):
            found[at] = _assessment(match, meaning[places[at]], topic[places[at]], usage)
        return found

    return list(split_among_ranks(len(batch.texts), assess_part))


def encoders(device: Any, precision: str) -> tuple[SentenceEncoder, SentenceEncoder]:
    return sentence_encoder(PARAPHRASE_MODEL, device, precision), sentence_encoder(TOPIC_MODEL, device, precision)


def _mean_cosines(batch: Scoring, encoder: SentenceEncoder) -> Floats:
    cosines = encoder.cosines(*batch.live_texts(), batch.context.store, left_is_passing=True)
    return segment_means(batch.with_zeros(cosines), batch.pair_offsets)


def _wordings(references: References) -> list[Wording]:
    return list(map(Wording, references.captions.texts))


def _matches(batch: Scoring, places: list[int], encoder: SentenceEncoder, usage: Usage) -> Iterator[Match]:
    wordings, offsets = batch.references.once(_wordings), batch.pair_offsets
    for block in (places[start : start + _BLOCK] for start in range(0, len(places), _BLOCK)):
        captions = [Wording(batch.texts[place]) for place in block]
        references = [[wordings[each] for each in batch.right[offsets[place] : offsets[place + 1]]] for place in block]
        lasting = dict.fromkeys(text for each in chain(*references) for text in (*each.lemmas, *each.clauses))
        lasting |= dict.fromkeys(lemma for each in captions for lemma in each.lemmas)
        passing = [clause for each in captions for clause in each.clauses if clause not in lasting]
        texts = [*lasting, *passing]
        encoded = encoder.encode(texts, batch.context.store, frozenset(passing))
        vectors = {text: each.vectors for text, each in zip(texts, encoded, strict=True)}
        yield from map(partial(Match, vectors=vectors, usage=usage), captions, references)


def _assessment(match: Match, meaning: float, topic: float, usage: Usage) -> Assessment:
    caption, support = match.caption, match.word_support
    errors, surprisal = fluency_errors(caption.text), usage.surprisal(caption.class_trigrams)
    room = max(_USUAL_CONTENT, *(len(reference.lemmas) for reference in match.references))
    features = Features(
        meaning=meaning,
        topic=topic,
        coverage=match.coverage,
        detail=math.log1p(min(support.sum(), room)),
        specificity=usage.rarity(caption.lemmas) @ support / (support.sum() + 0.25),  # one faint match earns little
        invented_events=math.log1p((1 - match.clause_support).sum()),
        invented_words=_log_above(float(match.informativeness @ (1 - support)), _USUAL_UNSUPPORTED),
        excess=_log_above(len(caption.lemmas), room),
        filler=_log_above(match.empty_stretch[0], _USUAL_STRETCH),
        denial=match.denial[0],
        repetition=max(match.echo[0] - _USUAL_ECHO, 0),
        fluency_error=bool(errors),
        unfinished="unfinished sentence" in errors,
        odd_order=min(max(surprisal - _USUAL_SURPRISAL[1], 0), _MOST_ODD),
        stock_order=max(_USUAL_SURPRISAL[0] - surprisal, 0),
        bare_words=all(word.content for word in caption.words),
    )
    return Assessment(features, [*content_faults(match), *_form_faults(features, errors)])


def _log_above(amount: float, usual: float) -> float:
    return math.log(max(amount / usual, 1))


def _form_faults(features: Features, errors: tuple[str, ...]) -> Iterator[str]:
    yield from (f"Fluency: {error}." for error in errors)
    if features.excess > _CLEARLY_LONG:
        yield "It says much more than any reference."
    if features.bare_words:
        yield "It is bare words, not a sentence."
    elif features.odd_order > _CLEARLY_ODD:
        yield "Its words are in an unusual order."
