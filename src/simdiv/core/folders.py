"""Where the `metrics/` and `datasets_scripts/` folders are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent.parent

METRICS = _ROOT / "metrics"
DATASETS_SCRIPTS = _ROOT / "datasets_scripts"
