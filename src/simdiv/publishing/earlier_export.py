"""Tells the files of an earlier export from the user's work, by the digests that the export recorded."""

import hashlib
import json
import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path

from simdiv.core.errors import InputError, some_of

RECORD = "simdiv-export.json"
MARK = "# Written by simdiv export."
_FORMAT_VERSION = 1


def record_of(files: Mapping[str, bytes]) -> bytes:
    digests = {name: _digest(content) for name, content in files.items()}
    return json.dumps({"format": _FORMAT_VERSION, "files": digests}, indent=1).encode() + b"\n"


def obsolete_files(folder: Path, new: Mapping[str, bytes]) -> list[Path]:
    """The earlier export's files that `new` lacks. Raises if writing `new`, or removing those, would lose work."""
    project = folder / "pyproject.toml"
    has_record = (folder / RECORD).is_file()
    if has_record:
        recorded = _read_record(folder / RECORD)
    elif project.is_file() and MARK.encode() in project.read_bytes():
        recorded = _record_of_first_release(folder.name)
    elif present := sorted(path.name for path in folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files ({some_of(present)}). Export to an empty folder.")
    else:
        return []

    def is_ours(name: str) -> bool:
        if not (folder / name).is_file():
            return False
        content = (folder / name).read_bytes()
        if name in new and _digest(content) == _digest(new[name]):  # an interrupted export leaves such files
            return True
        return _digest(content if has_record else _without_owner(content)) == recorded.get(name)

    # The names come from the folder, so a record cannot point outside it.
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    touched = [name for name in names if name in new or name in recorded]
    if edited := [name for name in touched if not is_ours(name)]:
        cause = "edited since the last export" if has_record else f"edited, or exported without a {RECORD}"
        raise InputError(
            f"{folder} has files that were {cause}: {some_of(edited)}. Nothing was written. "
            "Move them away, or export to another folder."
        )
    return [folder / name for name in touched if name not in new]


def _digest(content: bytes) -> str:
    """The same after git has changed the line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_record(path: Path) -> dict[str, str]:
    try:
        stated = json.loads(path.read_bytes())
        if stated["format"] == _FORMAT_VERSION:
            return dict(stated["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Export to another folder.") from error
    raise InputError(f"{path} has format {stated['format']}, and this simdiv reads {_FORMAT_VERSION}. Upgrade simdiv.")


def _record_of_first_release(space: str) -> dict[str, str]:
    """simdiv 0.1.0 wrote no record, so we carry the digests of what it exported."""
    lines = (resources.files("simdiv.publishing") / "exported_by_0.1.0.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {name: digest for holder, name, digest in rows if holder in ("*", space)}


def _without_owner(content: bytes) -> bytes:
    """A file as 0.1.0 wrote it when no owner was named."""
    address = rb"(?<=# From: )git\+https://huggingface\.co/spaces/[\w.-]+/\w+"
    content = re.sub(address, b"<folder or git+URL of the simdiv repository>", content)
    return re.sub(rb'(?m)(^\w+ = evaluate\.load\(")[\w.-]+/', rb"\1metrics/", content)
