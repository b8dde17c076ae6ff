"""What every demo shares: results, downloads, the Python call, progress, and errors in plain words."""

import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder
from markupsafe import Markup

from simdiv.core.errors import InputError, collected_warnings
from simdiv.core.progress import reporting_to
from simdiv.core.tables import to_json
from simdiv.demos.visitors import refuse_addresses
from simdiv.views import html
from simdiv.views.formats import write_csv


@dataclass(frozen=True)
class Answer:
    parts: Sequence[Markup]
    result: Mapping[str, Any]  # downloads as JSON
    rows: Sequence[Mapping[str, Any]]  # downloads as CSV
    code: str


def call(module: str, setup: str, inputs: Sequence[str], **options: Any) -> str:
    """The Python that reproduces a result."""
    arguments = [f"{name}={name}" for name in inputs] + [f"{name}={value!r}" for name, value in options.items()]
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return f"import simdiv\n\n{setup}\nresult = simdiv.load({module!r}).compute(\n{listed})\nprint(result)"


def results(answer: Callable[..., Answer], inputs: Sequence[Any], *triggers: Any) -> None:
    """Lays out the output here, and fills it with `answer(*inputs)` at each trigger."""
    shown = gr.HTML(min_height=120, apply_default_css=False, padding=False)
    with gr.Row():
        downloads = [gr.DownloadButton(f"Download {kind}", size="sm", visible=False) for kind in ("JSON", "CSV")]
    with gr.Accordion("The same in Python", open=False):
        code = gr.Code(language="python", show_label=False, interactive=False, max_lines=24)

    def respond(progress: gr.Progress = gr.Progress(), *values: Any) -> list[Any]:  # noqa: B008
        progress(0, "Working")
        try:
            with collected_warnings() as warnings, reporting_to(progress):
                found = answer(*values)
        except InputError as error:
            return [_page([_message(str(error), "problem")]), *(gr.update(visible=False) for _ in downloads), ""]
        signature = [html.paragraph(found.result.signature)] if hasattr(found.result, "signature") else []
        page = _page([*(_message(warning, "notice") for warning in warnings), *found.parts, *signature])
        return [page, *(gr.update(value=path, visible=True) for path in _files(found, downloads[0])), found.code]

    for component in inputs:
        refuse_addresses(component)
    outputs = [shown, *downloads, code]
    gr.on(
        triggers,
        respond,
        list(inputs),
        outputs,
        show_progress_on=shown,
        api_visibility="private",
        trigger_mode="always_last",
    )


def _files(answer: Answer, button: Any) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "result.json"), Path(folder, "items.csv")
        signature = {"signature": answer.result.signature} if hasattr(answer.result, "signature") else {}
        paths[0].write_text(
            to_json({key: value for key, value in answer.result.items() if key != "details"} | signature)
        )
        write_csv(answer.rows, paths[1])
        return list(map(button.move_resource_to_block_cache, paths))


def _page(parts: Sequence[Markup]) -> str:
    return str(html.part("box", parts, "sd")).encode(errors="replace").decode()


def _message(text: str, kind: str) -> Markup:
    """Visitors see their file's name, not where the server put it; and have no flags to pass."""
    without_folder = re.sub(re.escape(str(Path(get_upload_folder()).resolve())) + r"[/\\]\w+[/\\]", "", text)
    return html.paragraph(
        re.sub(r"Give a name or a number with \w+ \(\S+\)", "Give the column a usual name", without_folder), kind
    )
