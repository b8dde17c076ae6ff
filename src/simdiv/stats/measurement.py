"""What a module measured, and the flat result that users get from it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simdiv import __version__
from simdiv.core.arrays import Ints
from simdiv.core.errors import undefined
from simdiv.core.options import Options
from simdiv.stats.bootstrap import interval, resample
from simdiv.stats.statistic import Statistic


class Result(dict[str, Any]):
    """A flat dict of numbers. Its `signature` names every setting that moves them."""

    signature: str = ""
    confidence: float | None = None  # of its intervals


@dataclass(eq=False)
class Measurement:
    """A module fills this in; `result` turns it into what the caller asked for."""

    module: str
    settings: dict[str, object]  # for the signature
    values: dict[str, float] = field(default_factory=dict)
    statistics: dict[str, Statistic] = field(default_factory=dict)  # behind those values that have a valid interval
    clips: dict[str, Ints] = field(default_factory=dict)  # each item's clip, for statistics whose items are captions
    evidence: Callable[[], dict[str, Any]] = dict  # details beyond the per-item values, made only on request

    def add(self, key: str, statistic: Statistic, *, spread: bool = False, clips: Ints | None = None) -> None:
        """Record a score, and with `spread` its `_std`. Give `clips` if its items are captions and not clips."""
        self.statistics[key] = statistic
        self.values[key] = statistic.total()
        if spread:
            self.values[f"{key}_std"] = statistic.spread()
        if clips is not None:
            self.clips[key] = clips

    def result(self, options: Options) -> Result:
        result = Result(self.values)
        result.confidence, settings = options.confidence, self.settings
        if options.confidence is not None:
            result.update(self._intervals(options.confidence, options))
            settings = {**settings, "ci": options.confidence, "resamples": options.resamples, "seed": options.seed}
        result.signature = signature(self.module, settings)
        if options.details:
            per_item = {key: statistic.per_item().tolist() for key, statistic in self.statistics.items()}
            result["details"] = {**per_item, **self.evidence(), "signature": result.signature}
        return result

    def by_clip(self) -> dict[str, Statistic]:
        """Every statistic with the clip as its item."""
        counts = [
            int(self.clips[key].max(initial=0)) + 1 if key in self.clips else statistic.terms.shape[1]
            for key, statistic in self.statistics.items()
        ]
        return {
            key: statistic.grouped(self.clips[key], max(counts)) if key in self.clips else statistic
            for key, statistic in self.statistics.items()
        }

    def _intervals(self, confidence: float, options: Options) -> dict[str, float]:
        statistics = self.by_clip()
        if not statistics:
            return {}
        all_samples = resample(list(statistics.values()), options.resamples, options.seed)
        bounds: dict[str, float] = {}
        lonely = []
        for (key, statistic), samples in zip(statistics.items(), all_samples, strict=True):
            clips_with_a_value = np.count_nonzero(~np.isnan(statistic.per_item()))
            if clips_with_a_value == 1:
                lonely.append(key)
            low, high = interval(samples, confidence) if clips_with_a_value > 1 else (np.nan, np.nan)
            bounds |= {f"{key}_low": low, f"{key}_high": high}
        if lonely:
            undefined(f"The interval of {', '.join(lonely)}", "it needs at least two clips.")
        return bounds


def signature(module: str, settings: Mapping[str, object]) -> str:
    parts = {**settings, "simdiv": __version__}
    return "|".join([module, *(f"{name}:{_spelt(value)}" for name, value in parts.items())])


def fingerprint(value: object) -> str:
    """A short stand-in, in a signature, for a setting too long to spell out."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]


def _spelt(value: object) -> object:
    return "no" if value is None or value is False else "yes" if value is True else value
