"""The project's own manual as a small web site, so that a first run has something to crawl."""

import re
import shutil
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from indexlib.corpus.reader import scan_corpus
from indexlib.files import open_store
from indexlib.server.rendering import render

PATH = "/freshdex-manual/"

# A wheel has the pages inside this package; a checkout has them at its top.
_PACKED = Path(__file__).parent / "docs"
FOLDER = _PACKED if _PACKED.is_dir() else Path(__file__).parents[2] / "docs"

_MARKDOWN = MarkdownIt("js-default")  # tables on, raw HTML off


def is_manual(url: str) -> bool:
    return PATH in url


def discard_manual_crawl(data: str) -> None:
    """Empty a data folder for a new start, unless it has even one page that isn't the manual's."""
    if not open_store(data).is_local:
        return
    damage: list[Exception] = []
    chunks = scan_corpus(data, ["id"], tombstones=True, taken_down=True, on_damage=damage.append)
    if all(is_manual(id_) for chunk in chunks for id_ in chunk["id"].to_pylist()) and not damage:
        for part in ("index", "corpus", "frontier"):
            if Path(data, part).is_dir():
                shutil.rmtree(Path(data, part))


def _pages() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(FOLDER.glob("*.md"))}


def _title(markdown: str) -> str:
    return markdown.strip().partition("\n")[0].lstrip("# ").replace("`", "")


def _html(markdown: str) -> Markup:
    html = _MARKDOWN.render(markdown)
    html = re.sub(r'(<a href="[\w-]+)\.md\b', r"\1", html)
    html = re.sub(r'<a href="\.\./[^"]*">(.*?)</a>', r"\1", html)  # The source tree isn't served.
    html = re.sub(r' style="text-align:\w+"', "", html)
    return Markup(re.sub(r"<(h[2-6])>(.*?)</\1>", _with_anchor, html))


def _with_anchor(heading: re.Match[str]) -> str:
    anchor = re.sub(r"<[^>]*>|[^\w -]", "", heading[2]).lower().replace(" ", "-")
    return f'<{heading[1]} id="{anchor}">{heading[2]}</{heading[1]}>'


def _contents(request: Request) -> Response:
    links = "".join(f"- [{_title(text)}]({name}.md)\n" for name, text in _pages().items())
    title = "The Freshdex manual"
    summary = "How to crawl, index, search and serve with Freshdex."
    body = _html(f"# {title}\n\n{summary}\n\n{links}")
    return render(request, "manual.html", title=title, summary=summary, body=body)


def _page(request: Request) -> Response:
    text = _pages().get(request.path_params["name"])
    if text is None:
        raise HTTPException(404, "the manual has no such page")
    return render(request, "manual.html", title=_title(text), body=_html(text))


ROUTES: list[BaseRoute] = [
    Route(PATH, _contents),
    Route(PATH + "{name}", _page),
    Mount(PATH, StaticFiles(directory=FOLDER)),  # for the images
]
