"""Everything but the text that decides an encoder's vectors, for the cache on disk."""

import hashlib
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import torch

from simdiv.encoders.model_files import FileState, model_state

_LIBRARIES = ("tokenizers", "transformers", "sentence-transformers")


def identity(name: str, before: frozenset[FileState], settings: tuple[object, ...], precision: str) -> str | None:
    """None if the files do not tell which weights were read. `before` is their state before the model loaded."""
    files = model_state(name)
    unchanged = before == files if Path(name).is_dir() else before <= files  # loading downloads what is missing
    # An adapter's base model lies elsewhere.
    if not files or not unchanged or any(Path(path).name == "adapter_config.json" for path, *_ in files):
        return None
    rounding = None if precision == "exact" else torch.backends.cpu.get_cpu_capability()
    # A GPU's number does not move its vectors, and ranks should share them.
    alike = [part.type if isinstance(part, torch.device) else part for part in settings]
    return repr((sorted(files), alike, precision, rounding, _code()))


@cache
def _code() -> tuple[str, ...]:
    here = Path(__file__).parent
    sources = [*sorted(here.glob("*.py")), here.parent / "core" / "torch_private.py"]
    versions = [found.version for library in _LIBRARIES for found in distributions(name=library)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest(), torch.__version__, *versions
