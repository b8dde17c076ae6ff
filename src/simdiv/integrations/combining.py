"""Makes `evaluate.combine` safe for simdiv's modules. A combination without one runs evaluate's own code alone.

evaluate's version passes a module only the inputs that it demands, which drops `ids`. And it serves one module after
another, so a failure in the second leaves the first with a batch too many, or without its batches.
"""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any

from evaluate import CombinedEvaluations


def mend_combine(ours: type[Any]) -> None:
    def wrap(name: str, mended: Callable[..., Any]) -> None:
        original = getattr(CombinedEvaluations, name)

        @wraps(original)
        def method(combined: Any, *first: Any, **named: Any) -> Any:
            if not (modules := [module for module in combined.evaluation_modules if isinstance(module, ours)]):
                return original(combined, *first, **named)
            names = ("prediction", "reference") if name == "add" else ("predictions", "references")
            return mended(original, combined, modules, dict(zip(names, first, strict=False)) | named)

        setattr(CombinedEvaluations, name, method)

    for name, mended in (("add", _add_to_all), ("add_batch", _add_to_all), ("compute", _compute_all)):
        wrap(name, mended)


def _add_to_all(original: Any, combined: Any, modules: list[Any], inputs: dict[str, Any]) -> None:
    others = copy.copy(combined)
    others.evaluation_modules = [module for module in combined.evaluation_modules if module not in modules]
    single, strict = original.__name__ == "add", not others.evaluation_modules
    batches = [module.checked(inputs, single=single, strict=strict) for module in modules]
    original(others, **inputs)
    for module, rows in zip(modules, batches, strict=True):
        module.pending.add(rows)


def _compute_all(original: Any, combined: Any, modules: list[Any], arguments: dict[str, Any]) -> Any:
    work = [module.pending.peek(module.inputs_among(arguments)) for module in modules]
    try:
        return original(combined, **arguments)
    except BaseException:
        for module, own in zip(modules, work, strict=True):
            module.pending.set_aside(own)
        raise
