"""AudioSet's classes: their ids, names and parents."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    parents: list[str]


@cache
def ontology() -> dict[str, Entry]:
    rows = packaged_table("simdiv.text", "audioset.tsv")
    return {id_: Entry(name, parents.strip("-").split()) for id_, name, parents in rows}


def packaged_table(package: str, name: str) -> list[list[str]]:
    lines = (files(package) / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
