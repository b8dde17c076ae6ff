"""The measures that come with simdiv, found in `similarity/`, and how options choose among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Self

from simdiv.core.errors import InputError, unknown
from simdiv.core.options import INTERNAL, LanguageOptions, ModelOptions
from simdiv.core.store import Store
from simdiv.measures import similarity
from simdiv.measures.measure import AgreementMeasure, Measure, Mode, Option
from simdiv.measures.pair_measure import PairMeasure
from simdiv.measures.pair_scorers import Context, is_pair_scorer


@cache
def catalogue() -> dict[str, type[Measure]]:
    files = [import_module(f"{similarity.__name__}.{file.name}") for file in iter_modules(similarity.__path__)]
    classes = (each for file in files for each in vars(file).values() if isinstance(each, type))
    own = (each for each in classes if issubclass(each, Measure) and each.__module__.startswith(similarity.__name__))
    return {measure.name: measure for measure in sorted(own, key=lambda measure: measure.position)}


def measures_for(mode: Mode) -> list[type[Measure]]:
    return [each for each in catalogue().values() if mode == "scoring" or issubclass(each, AgreementMeasure)]


def options_for(mode: Mode) -> dict[str, Option]:
    return {name: option for measure in measures_for(mode) for name, option in measure.options().items()}


def sets_for(mode: Mode) -> list[str]:
    return list(dict.fromkeys(name for measure in measures_for(mode) for name in measure.sets))


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions(LanguageOptions, ModelOptions):
    measures: Any = None
    settings: Mapping[str, Any] = field(default_factory=dict, metadata=INTERNAL)  # of the measures that go by name

    @classmethod
    @cache
    def defaults(cls) -> dict[str, Any]:
        return super().defaults() | {name: option.default for name, option in options_for("scoring").items()}

    @classmethod
    def _from(cls, values: dict[str, Any], asked: frozenset[str]) -> Self:
        settings = {name: values.pop(name) for name in list(values) if name not in cls.__dataclass_fields__}
        return cls(**values, settings=settings, asked=asked)

    @classmethod
    def check_defaults(cls, defaults: Mapping[str, Any]) -> None:
        options = cls.of(defaults) if "measures" in defaults else cls.of({}, defaults)
        for part in (part for measure in options.chosen("scoring") for part in measure.with_parts()):
            part.require()

    def context(self, store: Store) -> Context:
        return Context(self.language, self.device, self.precision, store)

    def chosen(self, mode: Mode) -> list[Measure]:
        """Each measure once, in the order of tables."""
        given = "default" if self.measures is None else self.measures
        entries = list(given) if isinstance(given, Iterable) and not _is_one(given) else [given]
        classes = dict.fromkeys(
            each for entry in entries if isinstance(entry, str) for each in self._named(entry, mode)
        )
        unused = self.asked.intersection(self.settings).difference(*(measure.options() for measure in classes))
        for name in unused:
            owner = next(measure.name for measure in catalogue().values() if name in measure.options())
            self.refuse([name], f"it is for {owner}, which is not among the measures that go by name in this call.")
        measures = [measure.of(self.settings) for measure in classes]
        measures += [_own_measure(entry) for entry in entries if not isinstance(entry, str)]
        if not measures:
            raise InputError(f"measures is empty. Choose from: {', '.join(catalogue())}.")
        for measure in measures:
            if obstacle := self._obstacle(measure, mode):
                raise InputError(f"The measure {measure.name} {obstacle}.")
        names = [key.name for measure in measures for key in measure.keys]
        if len(set(names)) < len(names):
            raise InputError(f"Two of the measures have the key {max(names, key=names.count)}.")
        return sorted(measures, key=lambda measure: measure.position)

    def _named(self, name: str, mode: Mode) -> list[type[Measure]]:
        """A set leaves out those of its measures that do not suit the mode or the language."""
        if name in catalogue():
            return [catalogue()[name]]
        if name not in sets_for("scoring"):
            raise unknown("measure", name, [*catalogue(), *sets_for("scoring")])
        return [each for each in measures_for(mode) if name in each.sets and not self._obstacle(each(), mode)]

    def _obstacle(self, measure: Measure, mode: Mode) -> str | None:
        for part in measure.with_parts():
            if mode == "agreement" and not isinstance(part, AgreementMeasure):
                return "needs references"
            if part.languages and self.language not in part.languages:
                suited = "English" if part.languages == ("en",) else ", ".join(part.languages)
                return f"is for {suited}, not {self.language!r}"
        return None


def _is_one(given: Any) -> bool:
    """Models can be iterated over too."""
    return isinstance(given, str) or is_pair_scorer(given)


def _own_measure(given: Any) -> Measure:
    if isinstance(given, type) and issubclass(given, Measure):
        return given()
    if isinstance(given, Measure):
        return given
    if is_pair_scorer(given):
        return PairMeasure(given)
    raise InputError(f"measures holds a {type(given).__name__}, but names, measures or scorers of pairs are expected.")
