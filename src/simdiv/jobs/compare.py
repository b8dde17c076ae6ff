"""Several systems against the same references, with paired tests."""

from collections.abc import Mapping
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.inputs import as_tuples
from simdiv.scoring.caption_similarity import FAMILY, measure_scores
from simdiv.stats.bootstrap import paired_p_value, resample
from simdiv.stats.measurement import Result


def compare_systems(systems: Mapping[str, Any], references: Any, **options: Any) -> dict[str, Result]:
    """Each system's `caption_similarity` result, with 95% intervals unless `confidence` says otherwise.

    All but the first also get `<key>_p`: the paired bootstrap's two-sided p-value against the first.
    """
    settings = FAMILY.options.of({"confidence": 0.95} | options)
    if references is None or not len(references) or not systems:
        raise InputError("A comparison needs at least one system, and references.")
    results, first = {}, None
    for name, predictions in systems.items():
        rows = FAMILY.rows({"predictions": predictions, "references": references})
        measurement = measure_scores(rows["predictions"], as_tuples(rows["references"]), settings)
        results[name] = result = measurement.result(settings)
        if len(systems) > 1:
            samples = resample(list(measurement.statistics.values()), settings.resamples, settings.seed)
            drawn = dict(zip(measurement.statistics, samples, strict=True))
            if first:
                result |= {
                    f"{key}_p": paired_p_value(result[key] - first[0][key], drawn[key] - first[1][key]) for key in drawn
                }
            first = first or (result, drawn)
    return results
