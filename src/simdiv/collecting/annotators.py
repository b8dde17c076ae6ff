"""Who annotates: names, login codes, and the draw of the control group."""

import secrets
from collections.abc import Sequence
from fractions import Fraction
from random import Random, SystemRandom
from typing import NamedTuple

from simdiv.collecting.store import Store
from simdiv.core.errors import InputError
from simdiv.text.words import folded

MAX_ANNOTATORS = 10_000
MAX_NAME_LENGTH = 100


class Annotator(NamedTuple):
    id: int
    name: str
    control: bool


def annotator_numbered(store: Store, number: int | None) -> Annotator | None:
    rows = store.rows("SELECT id, name, control FROM annotators WHERE id = ?", number)
    return Annotator(*rows[0]) if rows else None


def needs_login(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM logins LIMIT 1"))


def add_logins(store: Store, names: Sequence[str]) -> None:
    """A code for each name that has none. Codes are random, and too long to guess."""
    if len(names) > MAX_ANNOTATORS:
        raise InputError(f"There are {len(names):,} logins; the limit is {MAX_ANNOTATORS:,}.")
    with store.transaction():
        if names and not needs_login(store):
            store.end_sessions()  # those were opened with a name alone
        for name in names:
            code = "-".join(secrets.token_hex(2) for _ in range(4))
            store.rows("INSERT OR IGNORE INTO logins VALUES (?, ?, ?)", _key(name), _tidied(name), code)


def log_in(store: Store, name: str, code: str, block: Fraction) -> int:
    """The annotator's number."""
    with store.transaction():
        right = store.value("SELECT code FROM logins WHERE key = ?", _key(name))
        if right is None or not secrets.compare_digest(_digits(right), _digits(code)):
            raise InputError("That name and code do not match.")
        return _number(store, name) or _enrol(store, name, block)


def enter_by_name(store: Store, name: str, block: Fraction, *, is_new: bool) -> int:
    """People say whether they are new, so that neither a namesake nor a slip of the finger mixes them up."""
    with store.transaction():
        number = _number(store, name)
        if number and is_new:
            raise InputError("That name is taken. If it is yours, choose Continue; otherwise add a letter to it.")
        if not number and not is_new:
            raise InputError("Nobody has begun under that name. Check its spelling, or choose I am new.")
        return number or _enrol(store, name, block)


def draw_control(earlier: Sequence[bool], block: Fraction, random: Random) -> bool:
    """Permuted blocks: all orders of a block are equally likely, and each full block has exactly its share."""
    in_block = earlier[len(earlier) - len(earlier) % block.denominator :]
    return random.randrange(block.denominator - len(in_block)) < block.numerator - sum(in_block)


def _enrol(store: Store, name: str, block: Fraction) -> int:
    earlier = [row["control"] for row in store.rows("SELECT control FROM annotators ORDER BY id")]
    if len(earlier) >= MAX_ANNOTATORS:
        raise InputError(f"This collection has reached its limit of {MAX_ANNOTATORS:,} annotators.")
    control = draw_control(earlier, block, SystemRandom())
    store.rows("INSERT INTO annotators (key, name, control) VALUES (?, ?, ?)", _key(name), _tidied(name), control)
    return len(earlier) + 1


def _number(store: Store, name: str) -> int | None:
    return store.value("SELECT id FROM annotators WHERE key = ?", _key(name))


def _tidied(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.replace("\u200c", "").isprintable():  # Persian needs that one
        raise InputError(f"A name must have 1 to {MAX_NAME_LENGTH} printable characters, unlike {name[:40]!r}.")
    return name


def _key(name: str) -> str:
    return folded(_tidied(name))


def _digits(code: str) -> bytes:
    return "".join(filter(str.isalnum, code.lower())).encode()
