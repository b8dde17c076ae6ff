"""Systems' captions, joined to their references."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simdiv.core.errors import InputError, collected_warnings, some_of, warn
from simdiv.core.files import MAX_FILE_BYTES
from simdiv.core.keywords import public
from simdiv.readers import roles
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.captions import NO_CLIP_COLUMN, caption_table
from simdiv.readers.cells import counted
from simdiv.readers.columns import Column, simplified
from simdiv.readers.joining import NAME_THE_IDS, Key, best_keys, keyed_by, other_keys
from simdiv.readers.reader import is_path, require_use
from simdiv.readers.reference_files import side_by_side
from simdiv.readers.roles import ReadOptions
from simdiv.readers.system_file import SystemFile, SystemOptions, read_system_file

_ENDS_AS_A_FILE = re.compile(r"[^\s.]\.[A-Za-z0-9]+$|^\S*[/\\]\S+$|^ref\w*$")
_USE_CANDIDATES = "To score several captions for each clip, use candidates (--candidates)."


@public
def read_system(
    predictions: Any,
    references: Any,
    *,
    prediction_column: Column | None = None,
    caption_column: Column | None = None,
    clip_column: Column | None = None,
    prediction_clip_column: Column | None = None,
    subset: bool = False,
    candidates: bool = False,
    encoding: str = "utf-8",
    sheet: str | None = None,
    most_bytes: int = MAX_FILE_BYTES,
) -> tuple[list[Any], list[tuple[str, ...]]]:
    """Files or tables, joined by id, as the inputs of `caption_similarity`.

    Args:
        references: one source, or a list of paths of which each adds its captions to the same clips.
        caption_column, clip_column: of the references, by name or by number from 1.
        prediction_column, prediction_clip_column: the same for the predictions.
        subset: leave out, with a warning, the clips that have no prediction.
        candidates: give a list of captions for each clip, from repeated rows or from lists.
    """
    sources = list(references) if are_paths(references) else [references]
    require_use([predictions, *sources], sheet, encoding)
    reading = ReadOptions(
        caption_column=caption_column, clip_column=clip_column, encoding=encoding, sheet=sheet, most_bytes=most_bytes
    )
    options = SystemOptions(
        prediction_column=prediction_column,
        prediction_clip_column=prediction_clip_column,
        subset=subset,
        candidates=candidates,
    )
    systems, table = join_systems(
        [predictions],
        lambda: [caption_table(source, reading, roles.AS_REFERENCES) for source in sources],
        reading,
        options,
    )
    return systems[0], table.captions.clips()


def are_paths(references: Any) -> bool:
    """A list of texts may also be the captions themselves, but those do not end as files do."""
    if not isinstance(references, list | tuple) or not references or not all(map(is_path, references)):
        return False
    return all(not isinstance(path, str) or _ENDS_AS_A_FILE.search(path) for path in references)


def join_systems(
    sources: Sequence[Any],
    read_references: Callable[[], list[CaptionTable]],
    reading: ReadOptions,
    options: SystemOptions,
) -> tuple[list[list[Any]], CaptionTable]:
    """Each system's captions in the order of the references' clips; and the references, with a line for each file."""
    with collected_warnings() as warnings:
        references = side_by_side(read_references())
    joins, lines = [], []
    for place, source in enumerate(sources):
        system = read_system_file(source, references, reading, options)
        found, references, how = _joined(
            system, references, options, is_settled=place > 0, is_chosen=reading.clip_column is not None
        )
        joins.append(found)
        counts = f"{counted(sum(map(len, found.values())), 'prediction')} for {counted(len(found), 'clip')}"
        lines.append(f"{system.others.source}: {counts}; captions from {system.origin}, joined {how}")
    for message in warnings:
        if NO_CLIP_COLUMN not in message or references.clip_ids is None:  # the join may have found that column
            warn(message)
    total = references.captions.clip_count
    clips = [clip for clip in range(total) if all(clip in found for found in joins)] if options.subset else range(total)
    if not clips:
        raise InputError("No clip has a prediction from every system.")
    if len(clips) < total:
        lines.append(f"Subset: scored on {len(clips):,} of {total:,} clips; the others lack a prediction")
        warn(f"{lines[-1]}.")
        references = references.only(np.array(clips))
    systems = [[found[clip] if options.candidates else found[clip][0] for clip in clips] for found in joins]
    return systems, replace(references, reading=(*references.reading, *lines))


def _joined(
    system: SystemFile, references: CaptionTable, options: SystemOptions, is_settled: bool, is_chosen: bool = False
) -> tuple[dict[int, list[str]], CaptionTable, str]:
    """The captions for each clip's number; the references, regrouped if need be; and how they were joined."""
    may_regroup = not is_settled and not is_chosen and _ids_are_in_doubt(references)
    theirs = _reference_keys(references, system, may_regroup, is_chosen)
    source = system.others.source
    if (keys := best_keys(system.keys, theirs, source)) is None:
        _require_nothing_to_join_by(system, references, theirs)
        return _by_position(system, references, options), references, "by position"
    own, other, matched = keys
    if may_regroup and not other.is_guess:
        references = keyed_by(references, other.name)
        other = Key.of(other.name, references.clip_ids or [])
    if repeated := [clip for clip, count in Counter(other.ids).items() if count > 1]:
        raise InputError(f"The references list these clips more than once: {some_of(repeated)}.")
    number = {clip: place for place, clip in enumerate(other.ids)}
    clips = [number.get(matched.partners.get(clip, ""), -1) for clip in own.ids]
    found = _gathered(system, clips, own.ids, options)
    problems = []
    if not options.subset and (missing := [clip for place, clip in enumerate(other.ids) if place not in found]):
        problems.append(f"has no prediction for {some_of(missing)}")
    if extra := list(dict.fromkeys(clip for clip in own.ids if clip not in matched.partners)):
        problems.append(f"has predictions without references: {some_of(extra)}")
    if problems:
        advice = "" if extra else " To score only the clips that have one, use subset (--subset)."
        raise InputError(f"{source} {', and '.join(problems)}.{advice}")
    columns = repr(own.name) if own.name == other.name else f"{own.name!r} = {other.name!r}"
    return found, references, f"by {columns} {matched.how}".rstrip()


def _ids_are_in_doubt(references: CaptionTable) -> bool:
    """None at all, or a plain `id` that may number the captions."""
    is_plain_id = simplified(references.clip_column or "") in roles.ROW_ID
    return references.clip_ids is None or (is_plain_id and not references.captions.grouped)


def _reference_keys(references: CaptionTable, system: SystemFile, may_regroup: bool, is_chosen: bool) -> list[Key]:
    """The clips' ids, and any other column that could be: for each caption if `may_regroup`, else for each clip."""
    keys = [Key.of(references.clip_column or "id", references.clip_ids, is_guess=True)] if references.clip_ids else []
    own = system.keys[0] if system.keys else None
    is_plain = keys and own and not own.counts_rows and set(own.ids) <= set(keys[0].ids)
    return keys if is_chosen or is_plain else keys + other_keys(references, for_each_caption=may_regroup)


def _require_nothing_to_join_by(system: SystemFile, references: CaptionTable, theirs: list[Key]) -> None:
    def first(keys: list[Key], count: int) -> Key | None:
        return next((key for key in keys if key.is_guess or key.tells_apart(count)), None)

    source = system.others.source
    own, other = first(system.keys, 2), first(theirs, len(set(system.rows)))
    if own and other:
        raise InputError(
            f"{source} and the references share no id: {own.name!r} holds {some_of(own.ids, 2)}, and their "
            f"{other.name!r} holds {some_of(other.ids, 2)}. {NAME_THE_IDS}"
        )
    if key := own or other:
        lacking, flag = (references.name, "clip") if own else (source, "prediction-clip")
        raise InputError(
            f"{lacking} has no column of ids to join to {key.name!r}. Give it with {flag.replace('-', '_')}_column "
            f"(--{flag}-column), or take the ids out of the other file to join by position."
        )


def _by_position(system: SystemFile, references: CaptionTable, options: SystemOptions) -> dict[int, list[str]]:
    found = _gathered(system, system.rows, ["this row"] * len(system.rows), options)
    if len(found) != references.captions.clip_count:
        raise InputError(
            f"{system.others.source} has {len(found)} predictions, for {references.captions.clip_count} clips; "
            "and there are no ids to join by."
        )
    return found


def _gathered(
    system: SystemFile, clips: list[int], names: Sequence[str], options: SystemOptions
) -> dict[int, list[str]]:
    """Without `candidates`, a clip may repeat its one prediction, as tools do that write a row for each reference."""
    found: dict[int, list[str]] = {}
    for place, (clip, text) in enumerate(zip(clips, system.texts, strict=True)):
        if clip not in found:
            found[clip] = [text]
        elif options.candidates:
            found[clip].append(text)
        elif clip >= 0 and text != found[clip][0]:
            problem = f"{names[place]!r} has a second, different prediction, from {system.origin}"
            raise InputError(f"{system.others.place(place)}: {problem}. {_USE_CANDIDATES}")
    found.pop(-1, None)
    return found
