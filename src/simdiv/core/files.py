"""Reading text and writing files, with errors that name the file."""

import gzip
import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeAlias

from simdiv.core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 2 << 30
_PIECE = 1 << 20


def existing_file(path: FilePath, most_bytes: int | None = MAX_FILE_BYTES) -> Path:
    file = Path(path)
    if not file.is_file():
        raise InputError(f"{file} is a folder, but a file is expected." if file.is_dir() else f"No such file: {file}")
    if most_bytes is not None and file.stat().st_size > most_bytes:
        raise InputError(f"{file} is {file.stat().st_size / 2**20:,.0f} MB; the limit is {most_bytes >> 20:,} MB.")
    return file


def read_text(path: FilePath, encoding: str = "utf-8", most_bytes: int = MAX_FILE_BYTES) -> str:
    file = existing_file(path, most_bytes)
    data = _unpacked(file, most_bytes) if file.suffix.lower() == ".gz" else file.read_bytes()
    return decode(data, str(path), encoding)


def _unpacked(file: Path, most_bytes: int) -> bytes:
    pieces, size = [], 0
    try:
        with gzip.open(file) as packed:
            while piece := packed.read(_PIECE):
                if (size := size + len(piece)) > most_bytes:
                    raise InputError(f"{file} unpacks to more than the limit of {most_bytes >> 20:,} MB.")
                pieces.append(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file} is not a readable gzip file: {error}") from error
    return b"".join(pieces)


def decode(data: bytes, name: str, encoding: str = "utf-8") -> str:
    advice = "Save it as UTF-8, or name its encoding with the encoding option (--encoding), such as cp1252 or utf-16."
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text. {advice}") from error
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text (it has a NUL character). {advice}")
    return text


def lines_of(text: str) -> list[str]:
    """Split at line ends only: `str.splitlines` also splits at a form feed, which would shift later rows."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def lines_with_ends(text: str) -> Iterator[str]:
    """The same lines, with their ends, and without a copy of the whole text."""
    cuts = [0]
    while cuts[-1] < len(text):
        cuts.append(text.find("\n", cuts[-1] + _PIECE) + 1 or len(text))
    return chain.from_iterable(io.StringIO(text[start:end], newline="") for start, end in pairwise(cuts))


def numbered_lines(text: str, numbers: MutableSequence[int], *, keep_empty: bool = False) -> Iterator[str]:
    """Each line without its end. As it is given out, its number is added to `numbers`."""
    for number, line in enumerate(lines_with_ends(text), start=1):
        if keep_empty or not line.isspace():
            numbers.append(number)
            yield line.rstrip("\r\n")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A place to write a file. It takes the place of `path` at the end, so a failure leaves the old one whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


def checksum_of(path: Path, algorithm: str = "md5") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def require_ending(flag: str, path: FilePath, *endings: str) -> None:
    """An input file that follows a flag for output would otherwise be overwritten."""
    if Path(path).suffix.lower() not in endings:
        raise InputError(f"{flag} would overwrite {path}; the name must end in {' or '.join(endings)}.")
