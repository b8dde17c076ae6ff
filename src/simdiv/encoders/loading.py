"""Models load once per process, quietly, and untouched by the caller's settings and random numbers."""

import gc
import sys
import textwrap
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from simdiv.core.cache import BoundedCache
from simdiv.core.disk_cache import DiskCache
from simdiv.core.errors import InputError
from simdiv.encoders.model_files import folder_state, model_state

if TYPE_CHECKING:
    from simdiv.encoders.base import Encoder

Model = TypeVar("Model")
Kept = TypeVar("Kept", bound="Encoder")

_MODELS: BoundedCache[Any] = BoundedCache(4)


def load_once(
    name: str, settings: Hashable, load: Callable[[bool], Model], load_quickly: Callable[[bool], Model] | None = None
) -> Model:
    """`load_quickly` does without transformers, and is tried first. Each is told whether it is offline."""
    import torch  # not at the top, so that `free_models` does not import it

    from simdiv.encoders.isolation import torch_defaults, whole_weights

    def either_way() -> Model:
        offline = not Path(name).is_dir() and not _hub_answers(name)
        if load_quickly:
            with suppress(Exception):  # whatever is unknown or wrong, the ordinary loader reads it or names the fault
                return load_quickly(offline)
        with _quiet(), whole_weights():
            return load(offline)

    def guarded() -> Model:
        try:
            with torch_defaults(), torch.random.fork_rng(devices=[]), torch.inference_mode(False):
                return either_way()
        except InputError:
            raise
        except Exception as error:  # the Hub client, safetensors and transformers each have their own errors
            cause = textwrap.shorten(str(error), 200)
            raise InputError(
                f"Cannot load the model {name!r}. Check its name or folder, and the network. The cause: {cause}"
            ) from error

    # A checkpoint that is saved again in the same folder is another model.
    return _MODELS.get_or_make((name, settings, folder_state(Path(name))), guarded)


def load_encoder(
    name: str, settings: tuple[Hashable, ...], load: Callable[[bool], Kept], load_quickly: Callable[[bool], Kept]
) -> Kept:
    """`load_once`, for an encoder whose vectors are kept on disk. `settings` must hold all that moves them."""
    from simdiv.encoders.identity import identity

    def with_disk(loader: Callable[[bool], Kept], offline: bool) -> Kept:
        before = model_state(name)
        encoder = loader(offline)
        if maker := identity(name, before, settings, encoder.precision):
            encoder.disk = DiskCache(maker)
        return encoder

    return load_once(name, settings, partial(with_disk, load), partial(with_disk, load_quickly))


def free_models() -> None:
    """Drop every model that simdiv has loaded, and hand back its GPU memory. The next call loads what it needs."""
    _MODELS.clear()
    if (torch := sys.modules.get("torch")) is None:
        return
    gc.collect()  # models hold cycles of references
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def _hub_answers(name: str) -> bool:
    """Asked once: without a network, transformers would retry for half a minute on each file, cached or not."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except Exception as error:  # the client's HTTP library differs between its versions
        return isinstance(error, HfHubHTTPError)
    return True


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would report every layer that we leave out on purpose."""
    from transformers.utils import logging

    with ExitStack() as restore:
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if hasattr(logging, "set_tqdm_hook"):  # the other way to hide its bar would also hide downloads'
            hook = logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
            restore.callback(logging.set_tqdm_hook, hook)
        yield
