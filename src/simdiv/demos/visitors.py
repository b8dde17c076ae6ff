"""What a visitor may send. A Space is public, so everything here is capped."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from pprint import pformat
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder

from simdiv.core.errors import InputError
from simdiv.core.files import lines_of
from simdiv.readers.caption_table import CaptionTable
from simdiv.readers.captions import ANY_CAPTIONS, caption_table
from simdiv.readers.roles import ReadOptions

MAX_UPLOAD_BYTES = 5 << 20
MAX_UNPACKED_BYTES = 32 << 20
MAX_CAPTIONS = 60_000
MAX_CHARACTERS = 1000
READING = ReadOptions(most_bytes=MAX_UNPACKED_BYTES)


@dataclass(frozen=True)
class Given:
    """Captions, and the Python that gets them as `predictions`."""

    rows: list[Any]
    code: str
    table: CaptionTable | None = None


def upload_box(label: str = "Or upload a file; it replaces the text above") -> gr.File:
    return gr.File(label=label, height=150)


def uploaded(path: str) -> Path:
    file = Path(path).resolve()
    if not file.is_relative_to(Path(get_upload_folder()).resolve()):
        raise InputError("Only uploaded files can be read.")
    if file.stat().st_size > MAX_UPLOAD_BYTES:
        raise InputError(f"This demo takes files of up to {MAX_UPLOAD_BYTES >> 20} MB.")
    return file


def uploaded_captions(path: str, tiers: tuple[tuple[str, ...], ...] = ANY_CAPTIONS) -> CaptionTable:
    table = caption_table(uploaded(path), READING, tiers)
    require_at_most(table.captions.texts)
    return table


def given_captions(text: str, path: str | None) -> Given:
    """From the upload, or else from the text: a caption a line, with an empty line between clips."""
    if path:
        table = uploaded_captions(path)
        captions = table.captions
        how = "clips()" if captions.grouped else "texts"
        code = f"table = simdiv.read_captions({Path(path).name!r})\npredictions = table.captions.{how}"
        return Given(list(captions.clips() if captions.grouped else captions.texts), code, table)
    clips = blocks(text)
    rows: list[Any] = clips[0] if len(clips) == 1 else clips
    return Given(rows, assignment("predictions", rows))


def blocks(text: str | None) -> list[list[str]]:
    if len(text or "") > MAX_UPLOAD_BYTES:
        raise InputError(f"This demo takes up to {MAX_UPLOAD_BYTES:,} characters.")
    lines = [line.strip() for line in lines_of(text or "")]
    found = [list(block) for filled, block in groupby(lines, key=bool) if filled]
    if not found:
        raise InputError("There is no text. Type or paste some, or upload a file.")
    require_at_most(list(filter(None, lines)))
    return found


def require_at_most(texts: Sequence[str], most: int = MAX_CAPTIONS, purpose: str = "") -> None:
    advice = "simdiv itself takes more."
    if len(texts) > most:
        raise InputError(f"This demo takes {most:,} texts{purpose}, and got {len(texts):,}; {advice}")
    if max(map(len, texts), default=0) > MAX_CHARACTERS:
        raise InputError(f"This demo takes texts of up to {MAX_CHARACTERS:,} characters; {advice}")


def assignment(name: str, value: Any) -> str:
    literal = pformat(value, width=MAX_CHARACTERS if len(repr(value)) > 20_000 else 110)
    return f"{name} = " + literal.replace("\n", "\n" + " " * (len(name) + 3))


def refuse_addresses(component: Any) -> None:
    """Gradio would download an address that a request gives in place of an uploaded file."""
    keep = component.async_move_resource_to_block_cache

    async def only_local(path: Any) -> Any:
        if "://" in str(path):
            raise gr.Error("Only uploaded files can be read.", print_exception=False)
        return await keep(path)

    component.async_move_resource_to_block_cache = only_local
