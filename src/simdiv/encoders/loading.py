"""Models load once per process, quietly, and without drawing on the caller's random numbers."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch

from simdiv.core.cache import BoundedCache
from simdiv.core.errors import InputError

Model = TypeVar("Model")

_MODELS: BoundedCache[Any] = BoundedCache(4)


def load_once(name: str, settings: Hashable, load: Callable[[], Model]) -> Model:
    def guarded() -> Model:
        try:
            with _quiet(), torch.random.fork_rng(devices=[]), torch.inference_mode(False):
                return load()
        except InputError:
            raise
        except Exception as error:  # the Hub client, safetensors and transformers each have their own errors
            cause = " ".join(str(error).split())[:300]
            raise InputError(
                f"Cannot load the model {name!r}. Give a folder, or a Hub name while online. The cause: {cause}"
            ) from error

    return _MODELS.get_or_make((name, settings, _folder_state(name)), guarded)


def _folder_state(name: str) -> Hashable:
    """A checkpoint that is saved again in the same folder is another model."""
    if not (Path(name) / "config.json").is_file() and not (Path(name) / "modules.json").is_file():
        return None
    folder = Path(name).resolve()
    return tuple((path, path.stat().st_mtime_ns) for path in (*folder.glob("*"), *folder.glob("[0-9]_*/*")))


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would report every layer that we leave out on purpose."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    previous_hook = logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(previous_hook)
