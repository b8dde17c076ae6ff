"""Names such as `cs-en`: the language of the first sentence, then that of the second."""

import re

from simdiv.core.errors import InputError

_PAIR = re.compile(r"(\w+)-(\w+)|([a-z]+)_([a-z]+)")


def split_pair(name: str) -> tuple[str, str]:
    match = _PAIR.fullmatch(name.strip().lower())
    if not match:
        raise InputError(f"{name!r} is no language pair. Write two codes with a hyphen: 'cs-en', or 'pt_br-en'.")
    first, second = filter(None, match.groups())
    return first, second
