"""Keeps the compiled tables in the cache folder, as one uncompressed zip file of raw arrays."""

import zipfile
import zlib
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

import numpy as np

from simdiv.core.arrays import Ints
from simdiv.core.errors import InputError, warn
from simdiv.core.folders import cache_folder
from simdiv.text.meteor.sources import Sources, require_tables
from simdiv.text.meteor.tables import Table, Tables

_FORMAT = 1  # rises with any change to the arrays or their hashes
_TYPES = {"keys": "<i8", "offsets": "<i4", "values": "<i4"}


def load_tables() -> Tables:
    sources = require_tables()
    source_bytes = sum(file.stat().st_size for file in sources)
    return _load(sources, cache_folder() / "meteor" / f"tables-{_FORMAT}-{source_bytes}.zip")


@lru_cache(maxsize=1)
def _load(sources: Sources, path: Path) -> Tables:
    if tables := _read(path):
        return tables
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
            tables = _read(path)  # another process may have compiled them meanwhile
            if not tables:
                tables = _compile(sources)
                _write(tables, path)
        except OSError as error:
            warn(
                f"METEOR's tables cannot be kept in {path.parent} ({error.strerror}), so each run compiles them. "
                "Set SIMDIV_CACHE to a folder that can be written."
            )
    return tables or _compile(sources)


def _compile(sources: Sources) -> Tables:
    try:
        return Tables.compile(sources)
    except (OSError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"METEOR's tables in {sources.jar.parent} cannot be read ({error}). "
            'Restore them with: pip install --force-reinstall --no-deps "pycocoevalcap>=1.2"'
        ) from error


def _read(path: Path) -> Tables | None:
    """None if the file is missing or damaged: reading an array checks the archive's CRC of it."""

    def array(table: str, part: str) -> Ints:
        return np.frombuffer(archive.read(f"{table}.{part}"), _TYPES[part])

    try:
        with zipfile.ZipFile(path) as archive:
            return Tables(*(Table(*(array(table, part) for part in Table._fields)) for table in Tables._fields))
    except Exception:  # damage to a zip file's directory raises errors of many kinds
        return None


def _write(tables: Tables, path: Path) -> None:
    draft = path.with_suffix(".draft")  # under the lock one name will do, so killed runs cannot pile drafts up
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            for name, table in tables._asdict().items():
                for part, array in table._asdict().items():
                    archive.writestr(f"{name}.{part}", array.astype(_TYPES[part]).tobytes())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
