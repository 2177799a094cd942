"""What a page and its headers ask of a search engine."""

from datetime import UTC, datetime

import pytest

from indexlib.text.restrictions import shown_text, withheld_spans
from tests.support.documents import convert, pdf

NOON = datetime(2031, 12, 3, 12, tzinfo=UTC)
FREE = {"noindex": False, "max_snippet": None, "noarchive": False, "unavailable_after": None}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("NoSnippet", {"max_snippet": 0}),
        ("max-snippet: 50, max-snippet:20", {"max_snippet": 20}),
        ("max-snippet:50, nosnippet", {"max_snippet": 0}),
        ("max-snippet:-1, max-image-preview:none", {}),
        ("max-snippet:many", {}),
        ("noindex max-snippet:50", {"noindex": True, "max_snippet": 50}),
        ("max-image-preview:large noindex", {"noindex": True}),
        ("nocache", {"noarchive": True}),
        ("otherbot: nosnippet, noarchive", {}),
        ("otherbot: max-snippet:5, Freshdex: max-snippet:9", {"max_snippet": 9}),
        ("otherbot: unavailable_after: 2020-01-01", {}),
        ("unavailable_after: soon, noarchive", {"noarchive": True}),
        ("unavailable_after: 2031-12-03", {"unavailable_after": NOON.replace(hour=0)}),
        *(
            (
                f"unavailable_after: {date}{gap}noarchive",
                {"unavailable_after": NOON, "noarchive": True},
            )
            for gap in (", ", " ")
            for date in (
                "2031-12-03T14:00:00+02:00",
                "2031-12-03 07:00:00 EST",
                "3 Dec 2031 04:00:00 PST",
                "03-Dec-2031 12:00:00 UTC",
                "December 3, 2031 12:00",
            )
        ),
        ("unavailable_after: Wed, 03 Dec 2031 12:00:00 GMT", {"unavailable_after": NOON}),
        (
            "freshdex: unavailable_after: Wednesday, 03-Dec-31 12:00:00 GMT",
            {"unavailable_after": NOON},
        ),
    ],
)
def test_robots_rules_are_read_from_tags_and_headers(rules, expected):
    by_tag = convert(f'<meta name="ROBOTS" content="{rules}"><p>Text')
    by_header = convert("Text", "text/plain", headers={"x-robots-tag": rules})
    for document in (by_tag, by_header):
        assert {name: getattr(document, name) for name in FREE} == FREE | expected


def test_the_strictest_of_all_tags_for_us_holds():
    document = convert(
        '<meta name="robots" content="max-snippet:90"><meta name="otherbot" content="nosnippet">'
        '<meta name="freshdex" content="max-snippet:40 unavailable_after: 2031-12-03T12:00Z">'
        f"{'<div>' * 2000}Heavy enough for a worker",
        headers={
            "x-robots-tag": "otherbot: noindex\nmax-snippet:60, unavailable_after: 2040-01-01"
        },
    )
    assert (document.max_snippet, document.unavailable_after) == (40, NOON)
    assert not document.noindex


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("<p>Call <span data-nosnippet>secret 555</span> now", "Call … now"),
        ('<p>Open<div data-nosnippet="false"><p>secret<p><b>two</b></div>end', "Open\n…\nend"),
        ("<p>Open<div data-nosnippet>secret<p>never closed", "Open\n…"),
        ("<pre>a = 1\n<span data-nosnippet>secret =\n  2</span>\nb</pre>", "a = 1\n…\nb"),
        ("<p>A pass<span data-nosnippet>secret</span>word here", "A … here"),
        ("<p>Cat <span data-nosnippet>a</span> hat", "Cat … hat"),
        ('<p>Open <span data-nosnippet><img alt="secret"></span>', "Open …"),
        ("<h1 data-nosnippet>secret</h1><p>Open", "…\nOpen"),
        ("<body data-nosnippet><p>secret", ""),
        ("<nav data-nosnippet><a href=/a>Open</a></nav><p>Open sea", "Open sea"),
        (
            "<title>Top</title><header data-nosnippet><a href=/>Up</a><h1>Top</h1></header><p>Sea",
            "…\nSea",
        ),
    ],
)
def test_data_nosnippet_marks_passages(markup, shown):
    document = convert(f"<!doctype html>{markup}")
    assert shown_text(document.text, withheld_spans(document.text, document.nosnippet)) == shown
    assert ("secret" in document.text) == ("secret" in markup)
    assert "secret" not in document.title


def test_data_nosnippet_reaches_into_the_selected_content():
    document = convert(
        "<p>Menu<div data-nosnippet>a<main>secret</main></div>", content_selector="main"
    )
    assert document.nosnippet == ["secret"]


def test_a_title_that_is_only_the_first_line_is_withheld_too():
    rules, url = {"x-robots-tag": "nosnippet"}, "http://a.test/plan.txt"
    assert convert("The secret plan", "text/plain", url, rules).title == "plan.txt"
    assert convert(pdf("The secret plan", "Plan"), "application/pdf", url, rules).title == "Plan"


@pytest.mark.parametrize(
    ("header", "canonical"),
    [
        ('</b>; rel="alternate canonical"', "/b"),
        ("</x>; rel=next, </b,c>;REL = Canonical", "/b,c"),
        ('</x>; rel=next\n</b>; title="a, <c>; rel=next"; rel=canonical', "/b"),
        ('</x>; title="; rel=canonical"; rel=next', None),
        ("</x>; rel=next; rel=canonical", None),
        ("</x>; rel=canonical-ish", None),
        ('</x>; rel=canonical; anchor="/other"', None),
    ],
)
def test_the_link_header_gives_the_canonical_url(header, canonical):
    document = convert("Text", "text/plain", "http://a.test/a", {"link": header})
    assert document.canonical == (canonical and f"http://a.test{canonical}")


def test_xml_base_holds_on_any_element_of_a_feed():
    atom = """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/">
        <entry><link href="one"/></entry>
        <entry xml:base="2027/"><link href="two"/></entry>
        <entry xml:base="2027/"><link xml:base="../2028/" href="three"/></entry>
        <entry xml:base="file:///etc/"><link href="passwd"/></entry></feed>"""
    rss = '<rss><channel xml:base="/a/"><item xml:base="b/"><link>c</link></item></channel></rss>'
    feeds = [convert(feed, "application/xml", "http://a.test/feed") for feed in (atom, rss)]
    paths = [each.url.removeprefix("http://a.test") for feed in feeds for each in feed.listed]
    assert paths == ["/blog/one", "/blog/2027/two", "/blog/2028/three", "/passwd", "/a/b/c"]
