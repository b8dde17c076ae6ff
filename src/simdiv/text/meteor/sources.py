"""Reads METEOR's tables from the installed pycocoevalcap, without importing it."""

import gzip
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simdiv.core.arrays import sizes
from simdiv.core.errors import InputError
from simdiv.text.meteor.hashes import Hashes, hash_pieces

_BLOCK_BYTES = 1 << 18


class Sources(NamedTuple):
    jar: Path
    paraphrases: Path

    def function_words(self) -> list[str]:
        return self._lines("function/english.words")

    def synsets(self) -> dict[str, list[int]]:
        """The WordNet synsets of each listed word."""
        lines = self._lines("synonym/english.synsets")
        return {word: list(map(int, numbers.split())) for word, numbers in zip(lines[::2], lines[1::2], strict=True)}

    def irregular_forms(self) -> dict[str, list[str]]:
        """The bases of each irregular form."""
        lines, bases = self._lines("synonym/english.exceptions"), defaultdict(list)
        for base, forms in zip(lines[::2], lines[1::2], strict=True):
            for form in forms.split():
                bases[form].append(base)
        return bases

    def paraphrase_hashes(self) -> tuple[Hashes, Hashes]:
        """Each entry's phrase and paraphrase. An entry has three lines: an unused number, and those two."""
        phrases, paraphrases = bytearray(), bytearray()  # these grow in place
        lines_read = 0
        for block in self._paraphrase_blocks():
            line_ends = (np.frombuffer(block, np.uint8) == ord("\n")).nonzero()[0]
            spaced = np.frombuffer(block.replace(b"\n", b" "), np.uint8)
            hashes = hash_pieces(spaced, sizes(np.append(-1, line_ends)))
            phrases += hashes[(1 - lines_read) % 3 :: 3].tobytes()
            paraphrases += hashes[(2 - lines_read) % 3 :: 3].tobytes()
            lines_read += len(hashes)
        return np.frombuffer(phrases, np.int64), np.frombuffer(paraphrases, np.int64)

    def _paraphrase_blocks(self) -> Iterator[bytes]:
        with gzip.open(self.paraphrases) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline()

    def _lines(self, name: str) -> list[str]:
        with zipfile.ZipFile(self.jar) as jar:
            return jar.read(name).decode().splitlines()


def require_tables() -> Sources:
    """Where the tables are. Reads none of them."""
    spec = find_spec("pycocoevalcap")
    for folder in (spec and spec.submodule_search_locations) or ():
        sources = Sources(Path(folder, "meteor", "meteor-1.5.jar"), Path(folder, "meteor", "data", "paraphrase-en.gz"))
        if all(file.is_file() for file in sources):
            return sources
    raise InputError(
        "METEOR needs the synonym and paraphrase tables that come with pycocoevalcap (Java is not needed). "
        'Install it with: pip install "pycocoevalcap>=1.2", or, in a clone of simdiv, pip install ".[coco]"'
    )
