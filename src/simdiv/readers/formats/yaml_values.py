"""YAML by PyYAML's own composer and constructor. Scalars stay text, as typed."""

import re
from typing import Any

import yaml

from simdiv.core.errors import InputError

_ALIAS_GROWTH = 10  # aliases may make a file this many times its size
_NULL = "tag:yaml.org,2002:null"


# The composer in Python comes first: the one in C overflows the stack on deep nesting, where this one raises.
class _Loader(yaml.composer.Composer, getattr(yaml, "CBaseLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers = {start: [(_NULL, re.compile("~?$"))] for start in ("~", "")}  # noqa: RUF012
    yaml_constructors = {_NULL: lambda *_: None}  # noqa: RUF012

    def __init__(self, text: str) -> None:
        super(yaml.composer.Composer, self).__init__(text)
        super().__init__()

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is repeated", problem_mark=node.start_mark)
        return mapping


def yaml_value(text: str, source: str) -> Any:
    try:
        value = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split()).replace("unconstructable recursive node", "no finished anchor")
        raise InputError(f"{source} is not valid YAML: {cause}") from error
    # An alias is its anchor's own object, so only walking the value shows what it stands for.
    room, waiting = _ALIAS_GROWTH * len(text) + 100_000, [value] * ("*" in text)
    while waiting:
        part = waiting.pop() or ""
        if (room := room - len(part)) < 0:
            raise InputError(f"{source}: its aliases expand to more than {_ALIAS_GROWTH} times its size.")
        waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return value
