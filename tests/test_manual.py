"""The manual's links lead somewhere, and its Python examples run."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import indexlib
from tests.compatibility.facts import RELEASES, copy_of
from tests.compatibility.interface import SERVERS_METHODS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")])


def tokens_of(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        text = "\n\n".join("".join(cell["source"]) for cell in cells)
    return MarkdownIt("js-default").parse(text)


def links_of(page):
    inline = [child for token in tokens_of(page) for child in token.children or []]
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors_of(page):
    tokens = tokens_of(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in texts}


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    return target.exists() and (not parts.fragment or parts.fragment in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [link for link in links_of(page) if not resolves(page, link)] == []


def test_one_table_has_all_the_limits():
    has_table = re.compile(r"^\|.*\| Past it \|$", re.MULTILINE).search
    assert [page.name for page in PAGES if has_table(page.read_text("utf-8"))] == ["limits.md"]


def test_one_page_has_the_settings_defaults():
    has_table = re.compile(r"^\| Setting \| Default \|", re.MULTILINE).search
    assert [page.name for page in PAGES if has_table(page.read_text("utf-8"))] == ["settings.md"]


def test_the_python_page_has_every_public_name():
    text = (ROOT / "docs/python.md").read_text("utf-8")
    members = {name for name in vars(indexlib.Index) if name[0] != "_"} - {
        "close",
        *SERVERS_METHODS,
    }
    fields = indexlib.Answer._fields + indexlib.Hit._fields + indexlib.Document._fields
    names = [*indexlib.__all__, *members, *fields]
    assert [name for name in names if not re.search(rf"[`=]{name}\b", text)] == []


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    copy_of(RELEASES[-1], tmp_path)
    monkeypatch.chdir(tmp_path)
    tokens = tokens_of(ROOT / "docs/python.md")
    exec("\n".join(token.content for token in tokens if token.info == "python"), {})
    assert "Red kite" in capsys.readouterr().out


def test_the_architecture_page_names_files_that_exist():
    checked = 0
    for line in (ROOT / "docs/architecture.md").read_text().splitlines():
        row = re.match(r"\| `([\w/]+/)` \|", line)
        folders = ["", row[1]] if row else ["", "crawler", "crawler/worker", "indexlib"]
        for name in re.findall(r"`([\w/]+(?:/|\.py|\.[ch]pp))`", line):
            assert any((ROOT / folder / name).exists() for folder in folders), name
            checked += 1
    assert checked > 200
