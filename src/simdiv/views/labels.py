"""How result keys are named and formatted for people."""

from collections.abc import Mapping
from typing import Any

from simdiv.core.tables import estimate

# For each key, its name and its format.
KEYS = {
    "clips": ("Clips", ""),
    "captions": ("Captions", ""),
    "token_count": ("Words", ""),
    "vocab_size": ("Vocabulary", ""),
    "unique_sentences": ("Unique sentences", ""),
    "sentence_length": ("Sentence length", ".2f"),
    "ttr": ("TTR", ".2%"),
    "local_ttr": ("Local TTR", ".2%"),
    "ttr_at_size": ("TTR at equal size", ".2%"),
    "mattr": ("MATTR", ".3f"),
    "mtld": ("MTLD", ".1f"),
    "hdd": ("HD-D", ".3f"),
    **{f"distinct_{n}": (f"Distinct-{n}", ".3f") for n in range(1, 5)},
    "tag_bias": ("Tag bias", ".3f"),
    "tag_bias_chance": ("Tag bias by chance", ".3f"),
    "word_bias": ("Word bias", ".3f"),
    "word_bias_chance": ("Word bias by chance", ".3f"),
    "unmentioned_hints": ("Unmentioned hints", ".1%"),
    "unmentioned_tags": ("Unmentioned ticked tags", ".1%"),
    "coverage": ("Coverage", ".1%"),
    **{f"bleu_{n}": (f"BLEU-{n}", ".3f") for n in range(1, 5)},
    "rouge_l": ("ROUGE-L", ".3f"),
    "cider_d": ("CIDEr-D", ".3f"),
    "jaccard": ("Jaccard", ".3f"),
    "sbert": ("sBERT", ".3f"),
    "bertscore_precision": ("BERTScore precision", ".3f"),
    "bertscore_recall": ("BERTScore recall", ".3f"),
    "bertscore_f1": ("BERTScore F1", ".3f"),
    "fluency_errors": ("Fluency errors", ".1%"),
    "sbert_fluent": ("sBERT, fluent", ".3f"),
    "empty_predictions": ("Empty predictions", ""),
    "single_caption_clips": ("Clips with one caption", ""),
    "oov_rate": ("Words without a vector", ".1%"),
}


def label(key: str) -> str:
    return KEYS[key][0] if key in KEYS else key


def shown(result: Mapping[str, Any], key: str) -> str:
    return estimate(result, key, KEYS[key][1] if key in KEYS else ".3f")


def main_keys(result: Mapping[str, Any]) -> list[str]:
    """The keys that get a row of their own."""
    return [key for key in result if key != "details" and not key.endswith(("_std", "_low", "_high", "_p"))]


def legend(*results: Mapping[str, Any]) -> str:
    parts = ["(standard deviation)"] if any(key.endswith("_std") for result in results for key in result) else []
    if confidence := getattr(results[0], "confidence", None):
        parts.append(f"[{100 * confidence:g}% bootstrap interval]")
    return f"Value {' '.join(parts)}." if parts else ""
