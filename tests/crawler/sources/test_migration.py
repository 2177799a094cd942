import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from crawler.frontier.contract import Step, Table
from crawler.frontier.opening import open_frontier
from crawler.sources.migration import add_earlier_crawl, mark_done
from indexlib import read_corpus
from indexlib.errors import UsageError
from indexlib.sources.file import load_config
from indexlib.sources.ownership import SourceMap
from tests.compatibility.birds import HOME

RELEASED = Path(__file__).parents[2] / "compatibility/releases/0.1.0/data"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "data")


def migrate(data, **settings):
    add_earlier_crawl(data, {"DATA_DIR": data, **settings})
    mark_done(data)
    return load_config(data).sources


def refused(data):
    sources = SourceMap(load_config(data).sources)
    rows = read_corpus(data, ["url", "depth"]).to_pylist()
    crawled = [row for row in rows if row["depth"] is not None]
    assert len(crawled) == 8
    return [row["url"] for row in crawled if sources.refusal(row["url"], depth=row["depth"])]


def rewrite_frontier(data, seeds, roots=(), **rules):
    with closing(open_frontier({"DATA_DIR": data})) as frontier:
        puts = [(Table.SEEDS, url, None) for url in frontier.table(Table.SEEDS)]
        puts += [(Table.SEEDS, url, category.encode()) for url, category in seeds.items()]
        puts += [(Table.CRAWL, f"root {url}", b"") for url in roots]
        puts.append((Table.CRAWL, "rules", json.dumps({"format": 1, **rules}).encode()))
        frontier.step(Step("test", puts=puts))


@pytest.mark.parametrize("has_frontier", [True, False])
def test_a_released_folder_gets_its_file(data, has_frontier):
    if not has_frontier:
        shutil.rmtree(data / "frontier")
    sources = migrate(data)
    assert {seed for source in sources for seed in source.seeds} == {HOME, f"{HOME}lakes/"}
    assert not refused(data) and not any(source.keep for source in sources)


def test_the_last_rules_are_saved_and_drop_no_stored_page(data):
    rewrite_frontier(data, {f"{HOME}nests/": "Nests"}, scope="host", deny="/owl", depth="5")
    (source,) = migrate(data)
    assert (source.scope, source.deny, source.depth) == ("host", ("/owl",), 5)
    assert (source.category, source.keep) == ("Nests", (f"{HOME}owl",))
    assert not refused(data)


def test_where_a_seed_redirected_to_becomes_a_seed(data):
    rewrite_frontier(data, {"http://old.localhost/": ""}, [HOME, "http://unused.localhost/"])
    assert [source.seeds for source in migrate(data)] == [("http://old.localhost/",), (HOME,)]
    assert not refused(data)


def test_a_file_written_by_hand_gains_the_other_sites_once(data):
    rewrite_frontier(data, {HOME: "", "http://other.localhost/": ""}, deny="kite")
    text = f"[[source]]\nname = 'birds'\nseeds = '{HOME}'\ndeny = 'owl'\n"
    (data / "freshdex.toml").write_text(text)
    rules = [(source.name, source.deny) for source in migrate(data)]
    assert rules == [("birds", ("owl",)), ("other.localhost", ("kite",))]
    assert refused(data) == [f"{HOME}owl"]

    (data / "freshdex.toml").write_text(text)
    assert [source.name for source in migrate(data)] == ["birds"]


def test_a_site_that_has_credentials_becomes_private(data):
    rewrite_frontier(data, {HOME: "", "http://other.localhost/": ""})
    sources = migrate(data, HOST_CREDENTIALS='{"birds.localhost": {"basic": "ann:hush"}}')
    assert [source.groups for source in sources] == [set(), {"everyone"}]


def test_a_read_only_file_is_told_what_it_lacks(data):
    (data / "freshdex.toml").write_text("[[source]]\nname = 'new'\nseeds = 'new.localhost'\n")
    (data / "freshdex.toml").chmod(0o444)
    with pytest.raises(UsageError, match=f"read-only.*lacks: {HOME}"):
        migrate(data)
