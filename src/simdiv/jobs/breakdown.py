"""Results for each value of a column, such as each scene or each annotator."""

from typing import Any

import numpy as np

from simdiv.core.arrays import Flags, Floats, Ints, number_distinct, ratio, run_starts, segment_means
from simdiv.core.errors import InputError
from simdiv.measures.diversity.formulas import local_ttr
from simdiv.stats.statistic import Statistic
from simdiv.text.clips import Clips

MAX_GROUPS = 100_000


def breakdown(
    captions: Clips, values: list[str], per_caption: dict[str, Floats], closeness: dict[str, Floats]
) -> list[dict[str, Any]]:
    """Where whole clips make up the groups, a group's figures are those of an audit of it alone.

    Where a group has only some of a clip's captions, as an annotator does, agreement is with the clip's others.
    """
    names, group = number_distinct(values)
    if len(names) > MAX_GROUPS:
        raise InputError(f"The column has {len(names):,} different values; a break-down takes {MAX_GROUPS:,}.")
    clip, words = captions.clip_of_caption, captions.words
    group_of_token = group[words.caption_of_token].astype(np.int64)
    types = _count_distinct(group_of_token, words.ids, len(names))
    columns: dict[str, Any] = {
        "clips": _count_distinct(group.astype(np.int64), clip, len(names)),
        "captions": np.bincount(group),
        "vocab_size": types,
        "ttr": ratio(types, np.bincount(group_of_token, minlength=len(names))),
    }
    firsts: Flags = run_starts(clip)
    whole_clips = captions.grouped and bool((group == group[firsts][clip]).all())
    if whole_clips:
        columns["local_ttr"] = _means(local_ttr(words, captions.clip_offsets), group[firsts], len(names))
    for key, scores in (per_caption | closeness).items():
        if whole_clips and key in closeness:
            columns[key] = _means(segment_means(scores, captions.clip_offsets), group[firsts], len(names))
        else:
            columns[key] = _means(scores, group, len(names))
    rows = zip(names, *(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(("value", *columns), row, strict=True)) for row in sorted(rows, key=lambda row: natural(row[0]))]


def _means(values: Floats, group: Ints, groups: int) -> Floats:
    return Statistic.mean(values).grouped(group, groups).per_item()


def _count_distinct(group: Ints, members: Ints, groups: int) -> Ints:
    base = int(members.max(initial=0)) + 1
    keys = np.sort(group * base + members)
    return np.bincount(keys[run_starts(keys)] // base, minlength=groups)


def natural(name: str) -> tuple[int, str]:
    """Annotator 2 comes before annotator 10."""
    return (len(name), name) if name.isdigit() else (1 << 30, name)
