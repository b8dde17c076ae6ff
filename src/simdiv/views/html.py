"""The pieces that pages are made of. Each returns markup in which users' text is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from simdiv import __version__
from simdiv.core.files import FilePath, replacing
from simdiv.core.tables import Table, number
from simdiv.stats.estimate import Estimate


@cache
def templates() -> Environment:
    return Environment(
        loader=PackageLoader("simdiv.views"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )


def part(name: str, *arguments: Any, **options: Any) -> Markup:
    """A macro of `parts.html`."""
    return getattr(templates().get_template("parts.html").module, name)(*arguments, **options)


def write_page(path: FilePath, title: str, sections: Mapping[str, Sequence[Markup]], credit: str = "") -> None:
    """One file that needs no script, font or network. Empty sections are left out."""
    template = templates().get_template("report.html")
    with replacing(path) as draft:
        page = template.render(title=title, sections=sections, version=__version__, credit=credit)
        draft.write_text(page, "utf-8", errors="replace")


def table(content: Table) -> Markup:
    return part("table", content)


def figures(estimates: Mapping[str, Estimate], keys: Iterable[str]) -> Markup:
    """Headline values, in large type."""
    chosen = filter(None, map(estimates.get, keys))
    return part("figures", {each.key.label: number(each.value, each.key.style) for each in chosen})


def paragraph(text: str, kind: str = "note") -> Markup:
    """`kind` is note, notice or problem."""
    return part("paragraph", text, kind)


def side_by_side(parts: Iterable[Markup]) -> Markup:
    return part("box", list(parts), "grid")


def highlighted(captions: Sequence[str], matches: Sequence[Sequence[Mapping[str, Any]]], note: str) -> Markup:
    rows = []
    for caption, found in zip(captions, matches, strict=True):
        pieces: list[tuple[str, Any]] = []
        position = 0
        for match in found:
            pieces += [(caption[position : match["start"]], None), (match["text"], match)]
            position = match["end"]
        rows.append([*pieces, (caption[position:], None)])
    return part("marked", "Sounds in the captions", rows, note)
