"""Where the `metrics/` and `datasets_scripts/` folders are, in a wheel or in a checkout; and the cache."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent.parent

METRICS = _ROOT / "metrics"
DATASETS_SCRIPTS = _ROOT / "datasets_scripts"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SIMDIV_CACHE") or user_cache_path("simdiv"))
