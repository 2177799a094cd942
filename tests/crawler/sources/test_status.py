import json

from crawler.cli import main
from tests.support.crawling import crawl
from tests.support.web import Site, redirect, status


def page(word, *links):
    anchors = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return f"<title>{word}</title><p>A page about the {word} and where it lives.{anchors}"


def test_sources_are_listed_with_their_pages_and_problems(tmp_path, capsys):
    data = tmp_path / "data"
    pages = {
        "/birds/": page("bird", "owl", "old/dodo", "broken"),
        "/birds/owl": page("owl"),
        "/birds/broken": status(500),
        "/fish/": redirect("/fish/gone"),
    }
    (tmp_path / "rows.jsonl").write_text('{"id": "1", "text": "A wren."}')
    with Site(pages) as site:
        (tmp_path / "seeds.txt").write_text(f"{site.url('/birds/')} Birds\n{site.url('/fish/')}")
        crawl(data, str(tmp_path / "seeds.txt"), deny="/old/", RETRY_TIMES=0)
    assert main(["import", str(tmp_path / "rows.jsonl"), "--data", str(data)]) == 0
    capsys.readouterr()

    assert main(["sources", "--json", "--data", str(data)]) == 0
    birds, fish, imported = json.loads(capsys.readouterr().out)["sources"]
    assert (birds["pages"], birds["category"], birds["readers"]) == (2, "Birds", ["everyone"])
    assert birds["last_success"] and birds["problems"][0]["url"] == site.url("/birds/broken")
    assert (fish["pages"], fish["last_success"]) == (0, None)
    assert f"it leads to {site.url('/fish/gone')}" in fish["problems"][0]["message"]
    assert (imported["name"], imported["pages"], imported["seeds"]) == ("imported", 1, [])

    (data / "freshdex.toml").write_text("[[source]]\nnmae = 'birds'\n")
    assert main(["sources", "--data", str(data)]) == 2
    printed = capsys.readouterr()
    assert f"{fish['name']}: {site.url('/fish/')} failed" in printed.out
    assert "line 2" in printed.err


def test_listing_an_empty_folder_creates_nothing(tmp_path, capsys):
    assert main(["sources", "--data", str(tmp_path / "data")]) == 0
    assert "has no sources" in capsys.readouterr().err
    assert not (tmp_path / "data").exists()
