import pytest

from indexlib.sources.model import Source
from indexlib.sources.ownership import SourceMap


def source(name, *seeds, **rules):
    return Source(name=name, seeds=seeds, **rules)


def owner(sources, url, via=None):
    found = sources.owner(url, via)
    return found and found.source.name


def test_the_closest_folder_owns_a_url_and_then_the_narrowest_scope():
    sources = SourceMap(
        [
            source("web", "http://hub.org/", scope="web"),
            source("domain", "http://www.a.org/x/", scope="domain"),
            source("host", "http://a.org/blog/", scope="host"),
            source("docs", "http://a.org/docs/"),
            source("api", "http://a.org/docs/api/"),
        ]
    )
    urls = ["a.org/docs/api/x", "a.org/docs/x", "a.org/x", "shop.a.org/", "b.org/"]
    owners = [owner(sources, f"https://{url}", "http://hub.org/") for url in urls]
    assert owners == ["api", "docs", "host", "domain", "web"]
    assert owner(sources, "http://b.org/", via="http://a.org/docs/") is None
    assert owner(sources, "http://b.org/", via="http://dropped.org/") is None


@pytest.mark.parametrize("order", [1, -1])
def test_the_more_private_source_wins_a_tie(order):
    both = [
        source("public", "http://a.org/d/a.html", scope="host"),
        source("staff", "http://a.org/d/", scope="host", readers=("staff",)),
    ]
    sources = SourceMap(both[::order])
    assert owner(sources, "http://a.org/d/x") == owner(sources, "http://a.org/x") == "staff"


def test_only_the_owners_rules_count_and_none_refuses_a_seed():
    docs = source("docs", "http://a.org/old/", deny=("x$", "/old/"))
    rest = source("rest", "http://a.org/", allow=("g/a", "g/b"), depth=2, url_filters=("no.pdf",))
    sources = SourceMap([docs, rest], load_filter=lambda path: lambda url: "pdf" not in url)
    assert sources.refusal("http://a.org/old/a") == "it matches deny=/old/ (source docs)"
    assert sources.refusal("http://a.org/old/") is None
    assert sources.refusal("http://a.org/bx", depth=2) is None
    assert "depth=2" in sources.refusal("http://a.org/bx", depth=3)
    assert "allow=g/a|g/b" in sources.refusal("http://a.org/c")
    assert "no.pdf" in sources.refusal("http://a.org/a.pdf")


def test_a_root_counts_while_its_seed_does():
    sources = SourceMap([source("docs", "http://a.org/latest/")])
    sources.add_redirect("http://a.org/latest/", "http://b.org/3/", [])
    sources.add_root("http://c.org/", "http://dropped.org/")
    assert sources.owner("http://b.org/3/x").seed == "http://a.org/latest/"
    assert sources.refusal("http://b.org/2/x") and sources.refusal("http://c.org/")


def test_a_sites_sitemap_is_read_for_any_source_that_wants_it():
    one, other = source("a", "http://a.org/a/", deny=("xml",)), source("b", "http://a.org/b/")
    assert SourceMap([one, other]).refusal("http://a.org/map.xml", is_listing=True) is None
    assert "deny" in SourceMap([one]).refusal("http://a.org/map.xml", is_listing=True)
