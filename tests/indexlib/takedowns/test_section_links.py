"""A pasted link to a section of a Docsify page names that page."""

import json

import pytest

import indexlib
from crawler.cli import main
from indexlib.maintenance.removal import restore, take_down
from tests.support.corpora import found, prose

SITE = "https://a.example/"
FRONT, GUIDE, SHOP, ITEM = (SITE + route for route in ("", "#/guide", "#/shop", "#/shop?id=7"))


@pytest.fixture
def data(tmp_path):
    headings = {
        FRONT: "<html data-hash-router=true><h2 id=about><a href='#/?id=about'>About</a></h2>",
        GUIDE: "<h2 id=café><a href='#/guide?id=café'>Café</a></h2>",
        SHOP: "<h2 id=7>Shop</h2>",
        ITEM: "<h2>Kettle</h2>",
    }
    rows = (
        json.dumps({"url": url, "html": f"{heading}<p>wren {prose(number, 40)}"})
        for number, (url, heading) in enumerate(headings.items())
    )
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    folder = ["--data", str(tmp_path / "data")]
    assert main(["import", str(tmp_path / "rows.jsonl"), *folder]) == main(["build", *folder]) == 0
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("link", "page"),
    [
        (f"{GUIDE}?id=caf%C3%A9", GUIDE),
        (" a.example/#/guide?id=café\n", GUIDE),
        (f"{FRONT}#/?id=about", FRONT),
        (ITEM, ITEM),
    ],
)
def test_every_command_takes_the_link_for_its_page(data, capsys, link, page):
    for command, key in (("why", "url"), ("get", "id")):
        capsys.readouterr()
        assert main([command, link, "--json", "--data", str(data)]) == 0
        assert json.loads(capsys.readouterr().out)[key] == page
    (data / "ranking.toml").write_text(f'[[pin]]\nquery = "heron"\nurls = ["{link.strip()}"]')
    with indexlib.open_index(data) as index:
        assert index.find(link).id == page
        assert [(hit.id, hit.pinned) for hit in index.search("heron").hits] == [(page, True)]
    assert take_down(data, link).removed == [page]
    assert {*found(data, "wren")} == {FRONT, GUIDE, SHOP, ITEM} - {page}
    assert restore(data, link).restored == [page]


@pytest.mark.parametrize("page", [GUIDE, SHOP])
def test_an_id_that_is_no_section_hides_no_other_page_and_gets_a_warning(data, page):
    removal = take_down(data, f"{page}?id=8")
    assert removal.warnings[-1] == f"if id=8 names a section, remove its page {page} instead."
    assert len(found(data, "wren")) == 4
    with indexlib.open_index(data) as index:
        assert index.find(f"{page}?id=8") is None
