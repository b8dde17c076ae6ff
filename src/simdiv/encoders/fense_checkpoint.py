"""The file of FENSE's error detector: the published one, which is downloaded once, or the user's own."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from simdiv.core.downloads import DownloadError, download, mirrored
from simdiv.core.errors import InputError
from simdiv.core.files import FilePath, checksum_of, existing_file
from simdiv.core.folders import cache_folder

_NAME = "echecker_clotho_audiocaps_base.ckpt"
_URL = f"https://github.com/blmoistawinde/fense/releases/download/V0.1/{_NAME}"
_SHA256 = "1a719f090af70614bbdb9f9437530b7e133c48cfa4a58d964de0d47fc974a2fa"


class Checkpoint(NamedTuple):
    path: Path
    sha256: str

    @property
    def name(self) -> str:
        """The same for the same weights, wherever the file is."""
        return Path(_NAME).stem if self.sha256 == _SHA256 else f"sha256({self.sha256[:12]})"


def find_checkpoint(own: FilePath | None) -> Checkpoint:
    if own is None:
        return _published()
    try:
        path = existing_file(Path(own).expanduser(), most_bytes=None)
        return Checkpoint(path, _sha256(path))
    except (InputError, OSError) as error:
        raise InputError(f"fer_checkpoint cannot be read. {error}") from error


def _published() -> Checkpoint:
    path = cache_folder() / "downloads" / "fense" / _NAME
    try:
        if not _is_published(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):  # so that the ranks of a job download it once
                if not _is_published(path):
                    download(mirrored(_URL, "fense", _NAME), path, _SHA256, "sha256")
    except (DownloadError, OSError) as error:
        raise InputError(
            f"Cannot download FENSE's error detector ({error}). Get it from {_URL} and pass it as fer_checkpoint "
            f"(--fer-checkpoint), or put it in {path.parent}"
        ) from error
    return Checkpoint(path, _SHA256)


def _is_published(path: Path) -> bool:
    return path.is_file() and _sha256(path) == _SHA256


def _sha256(path: Path) -> str:
    """Every call asks for it, so the file is read again only when it has changed."""
    state = path.stat()
    return _sha256_in_state(path.resolve(), state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@lru_cache(maxsize=16)
def _sha256_in_state(path: Path, *state: int) -> str:
    return checksum_of(path, "sha256")
