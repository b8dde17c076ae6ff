"""sBERT (Reimers and Gurevych 2019): the cosine of two sentence embeddings; the mean over references."""

from functools import partial

from simdiv.core.arrays import Floats, segment_means
from simdiv.core.store import SHARED
from simdiv.measures.batches import Agreement, Batch, Scoring
from simdiv.stats.statistic import Statistic


def agree(batch: Agreement) -> dict[str, Floats]:
    return {"sbert": _cosines(batch)}


def score(batch: Scoring) -> dict[str, Statistic]:
    return {"sbert": Statistic.mean(batch.once(per_prediction))}


def per_prediction(batch: Scoring) -> Floats:
    return segment_means(_cosines(batch), batch.pair_offsets)


def _cosines(batch: Batch) -> Floats:
    from simdiv.encoders.sentences import sentence_encoder

    options = batch.options
    encoder = sentence_encoder(options.sbert_model, options.device, options.precision)
    batch.settings |= {"sbert": encoder.name, "sbert_precision": encoder.precision}
    return batch.on_texts(partial(encoder.cosines, store=SHARED, left_is_passing=isinstance(batch, Scoring)))
