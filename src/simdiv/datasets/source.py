"""A dataset's original files: the user's own copies, or downloads."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simdiv.core.errors import InputError
from simdiv.core.files import FilePath
from simdiv.core.folders import cache_folder

# For each config and split, its rows: an Arrow table, or a reader of batches.
Tables = dict[str, dict[str, Any]]

_TIMEOUTS = (3, 30)  # seconds to connect, and between two pieces of a file
_RETRIES = 2


@dataclass(frozen=True)
class Original:
    name: str
    url: str
    md5: str | None = None


@dataclass(frozen=True)
class Recipe:
    """The files that a dataset is made from, and how. Their contents and `variant` identify the result."""

    files: list[Path]
    build: Callable[[], Tables]
    variant: str = ""


class Source:
    def __init__(self, dataset: str, data_dir: FilePath | None) -> None:
        if data_dir is not None and not Path(data_dir).expanduser().is_dir():
            raise InputError(f"data_dir must be a folder, and there is none at {data_dir}.")
        self.dataset = dataset
        self.data_dir = None if data_dir is None else Path(data_dir).expanduser()
        self._downloads = cache_folder() / "downloads" / dataset

    def own(self, name: str) -> Path | None:
        """The user's file, in `data_dir` or in its subfolder for this dataset. No checksum applies to it."""
        folders = (self.data_dir / self.dataset, self.data_dir) if self.data_dir else ()
        return next((folder / name for folder in folders if (folder / name).exists()), None)

    def at_hand(self, original: Original) -> bool:
        return bool(self.own(original.name)) or (self._downloads / original.name).is_file()

    def get(self, original: Original) -> Path:
        return self.own(original.name) or self._download(original)

    def _download(self, original: Original) -> Path:
        import pooch

        mirror = os.environ.get("SIMDIV_MIRROR", "").rstrip("/")
        url = f"{mirror}/{self.dataset}/{original.name}" if mirror else original.url
        self._downloads.mkdir(parents=True, exist_ok=True)
        registry = {original.name: original.md5 and f"md5:{original.md5}"}
        store = pooch.Pooch(self._downloads, "", registry, {original.name: url}, retry_if_failed=_RETRIES)
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUTS, chunk_size=1 << 16)
        try:
            return Path(store.fetch(original.name, downloader=downloader))
        except (OSError, ValueError) as error:  # the second is pooch's for a wrong checksum
            cause = type(error).__name__ if "Connect" in type(error).__name__ else str(error)[:200]
            place = self.data_dir or f"a folder that you pass as data_dir (--data-dir), or in {self._downloads}"
            raise InputError(
                f"Cannot download {original.name} ({cause}). Get it from {original.url} and put it in {place}"
            ) from error
