"""The kinds of junk that a pattern finds. The patterns are model-written, and those with words are English."""

import re
from typing import NamedTuple


class Pattern(NamedTuple):
    """It is tried only on captions that have one of its `clues`, which are words, or an unusual character."""

    reason: str
    clues: str
    expression: re.Pattern[str]


def _pattern(reason: str, clues: str, *alternatives: str) -> Pattern:
    return Pattern(reason, clues, re.compile("|".join(alternatives), re.IGNORECASE))


UNUSUAL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f#&()*/:<>@\[\\\]`{|}\ufffdÃâ]")

_START = r"(?:^\W{0,9}|[.!?]\s{1,3})"
_THE_TASK = r"(?:captions?|descriptions?|sentences?|summary|version|rewrite)"
_MEDIA = r"(?:audio|image|video|file|recording|clip|description|caption)s?"
_TASK_VERBS = (
    r"(?:assist|help with|provide|generate|create|describe|caption|process|access|analy[sz]e|fulfill?|comply"
    rf"|answer|(?:listen to|hear|see|view|open|play) (?:\w+ ){{0,2}}{_MEDIA})"
)

PATTERNS = (
    _pattern(
        "refusal",
        "i i'm ai please provided given attached",
        rf"{_START}(?:I'm|I am) (?:\w+ )?sorry(?:,? (?:but|I)\b|\W*$)",
        rf"{_START}I apologi[sz]e\b",
        rf"{_START}(?:(?:sorry|unfortunately),? (?:but )?)?I(?: cannot| can't| can not| won't| couldn't| could not"
        rf"|(?:'m| am| was) (?:unable|not able) to) (?:\w+ly )?{_TASK_VERBS}\b",
        rf"{_START}(?:sorry|unfortunately),? (?:but )?I(?: cannot| can't|(?:'m| am) unable)\b",
        r"\bI (?:do not|don't) have (?:access|the ability|enough (?:information|context))\b",
        r"\b(?:as|I am|I'm) an? (?:text-based )?AI(?:,| (?:language )?model\b| assistant\b| I\b)",
        rf"{_START}(?:(?:could|can) you )?please (?:provide|upload|share|attach) (?:\w+ ){{0,3}}(?:{_MEDIA}|details)\b",
        rf"{_START}(?:there is )?no {_MEDIA} (?:\w+ ){{0,3}}(?:provided|given|attached)\b",
    ),
    _pattern(
        "chat preamble",
        "sure certainly course absolutely here here's hope know",
        r"^\W{0,9}(?:sure(?: thing)?|certainly|of course|absolutely) ?(?:[!,.:]|here\b)",
        rf"^\W{{0,9}}(?:(?:okay|ok)\W{{1,3}})?here(?:'s| is| are) (?:[\w-]+,? ){{0,4}}{_THE_TASK}\b",
        rf"^\W{{0,9}}(?:(?:\w+ ){{0,2}}{_THE_TASK}|output|answer|response|assistant)(?: \d+)?\*{{0,2}}:",
        r"\bI hope (?:this|that) helps\b|\blet me know if you\b",
    ),
    _pattern(
        "editing note",
        "todo fixme",
        r"[(\[] ?(?:remov(?:e|ed|ing)|delet(?:e|ed|ing)|replac(?:e|ed|ing)|chang(?:e|ed|ing)|add(?:ed|ing)?)"
        r" (?:\w+ ){0,2}[\"'“‘]",
        r"[(\[] ?(?:remove[d]?|deleted?|replace[d]?|rewrite|rewritten|rephrased?|reworded|edit(?:ed)?|revised"
        r"|corrected|shortened|insert|note(?=:| that| to)|sic|citation needed|word count|\d{1,3} words)\b",
        r"\b(?:todo|fixme)\b(?-i:(?<=TODO)|(?<=FIXME)|(?=:))",
        rf"{_START}note:",
    ),
    _pattern(
        "placeholder",
        "lorem",
        r"\blorem ipsum\b",
        r"\{\{? ?\w{0,30} ?\}",
        r"[\[<](?:your )?(?:caption|description|text|sound|audio|placeholder|blank|name)(?: \w+){0,2}[\]>]",
    ),
    _pattern(
        "markup or address",
        "www com",
        r"https?://|\bwww\.\w|\w@\w{1,60}\.\w|\w\.com\b",
        r"</?(?!unk>)[a-z]{1,12}\d?(?: [^<>]{0,200})?/?>|&(?:[a-z]{2,6}|#\d{2,5}|#x[\da-f]{2,4});",
        r"\*\*|```|^#{1,6} |\]\(|\\[nu]|[{}|]|['\"]\]|\[['\"]",
    ),
    _pattern("garbled characters", "", r"[\x00-\x08\x0e-\x1f\ufffd]|(?-i:Ã[\x80-\xbf]|â€)"),
)

# Whole captions, as their words. A form feed or "..." has none.
PLACEHOLDERS = frozenset(
    (
        *("n a", "na", "nan", "none", "null", "nil", "undefined", "unknown", "tbd", "tba", "todo", "test", "testing"),
        *(
            "caption",
            "description",
            "text",
            "placeholder",
            "untitled",
            "empty",
            "blank",
            "error",
            "failure",
            "x",
            "xxx",
        ),
        *("no caption", "no description", "no caption available", "no description available", "not available"),
        *("not applicable", "caption here", "caption goes here", "your caption here", "insert caption here"),
    )
)
