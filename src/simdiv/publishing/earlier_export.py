"""Tells the files of an earlier export from the user's work, by the digests that the export recorded."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from simdiv.core.errors import InputError, some_of

RECORD = "simdiv-export.json"
_FORMAT_VERSION = 1


def record_of(files: Mapping[str, bytes]) -> bytes:
    digests = {name: _digest(content) for name, content in files.items()}
    return json.dumps({"format": _FORMAT_VERSION, "files": digests}, indent=1).encode() + b"\n"


def obsolete_files(folder: Path, new: Mapping[str, bytes]) -> list[Path]:
    """The earlier export's files that `new` lacks. Raises if writing `new`, or removing those, would lose work."""
    if not (folder / RECORD).is_file():
        if present := sorted(path.name for path in folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files ({some_of(present)}). Export to an empty folder.")
        return []
    recorded = _read_record(folder / RECORD)

    def is_ours(name: str) -> bool:
        if not (folder / name).is_file():
            return False
        found = _digest((folder / name).read_bytes())
        return found == recorded.get(name) or (name in new and found == _digest(new[name]))  # as after an interruption

    # The names come from the folder, so a record cannot point outside it.
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    touched = [name for name in names if name in new or name in recorded]
    if edited := [name for name in touched if not is_ours(name)]:
        raise InputError(
            f"{folder} has files that were edited since the last export: {some_of(edited)}. Nothing was written. "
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
