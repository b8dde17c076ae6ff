"""Zip archives, opened only if they are safe to read whole."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from simdiv.core.errors import InputError


@contextmanager
def checked_zip(path: Path, most_bytes: int) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise InputError(f"{path} unpacks to more than the limit of {most_bytes >> 20:,} MB.")
            for name in archive.namelist():
                if ".." in PureWindowsPath(name).parts or PureWindowsPath(name).anchor:
                    raise InputError(f"{path} holds the name {name!r}, which points outside the archive.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError) as error:
        raise InputError(f"{path} is not a readable zip archive: {error}") from error
