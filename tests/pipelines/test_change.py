"""What counts as a change between two fetches of a page."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pyarrow as pa
import pytest

from indexlib.corpus.schema import PAGES
from pipelines.change import CONTENT_COLUMNS, content_key
from pipelines.convert.converter import Converter
from pipelines.items import PageItem

URL = "http://a.test/page"
FIRST = datetime(2026, 5, 4, 11, 22, 33, tzinfo=UTC)
SECOND = datetime(2026, 5, 9, 16, 7, 48, tzinfo=UTC)
PROSE = "<p>The harbour office is open to all who moor on the east quay.</p>" * 15


@pytest.fixture(scope="module")
def row():
    with Converter() as converter:

        def make(markup="", at=FIRST, headers=None):
            body = f"<!doctype html><title>Harbour</title>{PROSE}{markup}".encode()
            page = PageItem(url=URL, body=body, fetched_at=at, headers=headers or {})
            page.fill(converter.convert(page.raw()))
            return page.row()

        yield make


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Starts on 2027-03-01 09:10:00", "Starts on 2027-03-05 09:50:00"),
        ("Best lap 01:02:03", "Best lap 01:01:59"),
        ("Opens at 09:00", "Opens at 10:00"),
        ("Dinner is served at 19:00", "Dinner is served at 20:00"),
        ("The price is now 12", "The price is now 13"),
        ("Updated 3 times", "Updated 4 times"),
        ("Deadline: 2024-01-02", "Deadline: 2024-02-02"),
        ("Last updated: 3 March 2024", "Last updated: 14 April 2024"),
        ("The bridge closed 3 days ago.", "The bridge closed 9 days ago."),
        ("The museum had 1,234 visitors", "The museum had 1,301 visitors"),
        ("<p>11:22:01 start<p>11:22:30 stop", "<p>16:07:11 start<p>16:07:40 stop"),
        ('<meta name="description" content="Old">', '<meta name="description" content="New">'),
        ('<meta name="date" content="2020-01-01">', '<meta name="date" content="2020-01-02">'),
        ('<meta name="robots" content="all">', '<meta name="robots" content="noindex">'),
        ('<link rel="canonical" href="/a">', '<link rel="canonical" href="/b">'),
        ('<a href="/a">map</a>', '<a href="/a" rel="nofollow">map</a>'),
        ('<a href="/a?id=1">map</a>', '<a href="/a?id=2">map</a>'),
        ('<nav><a href="/a">map</a></nav>', '<nav><a href="/a">chart</a></nav>'),
        ('<meta name="robots" content="all">', '<meta name="robots" content="nosnippet">'),
        ('<meta name="robots" content="all">', '<meta name="robots" content="noarchive">'),
        ("<p>Tides</p>", "<p data-nosnippet>Tides</p>"),
        ('<p class="ad"><a href="/a">Buy</a></p>', '<p><a href="/a">Buy</a></p>'),
        ("<p>Tides</p>", "<h2>Tides</h2>"),
        ("<p>High tide</p>", "<p>High <b>tide</b></p>"),
    ],
)
def test_what_is_stored_and_indexed_is_a_change(row, before, after):
    assert content_key(row(before)) != content_key(row(after, SECOND))
    assert content_key(row(after, SECOND)) == content_key(row(after, SECOND + timedelta(seconds=5)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Generated at 10:11:12", "Generated at 23:59:01"),
        (
            "Page generated on <b>2020-01-02 10:11</b>.",
            "Page generated on <b>2020-03-04 01:02</b>.",
        ),
        ("Page rendered at 1712345678.123", "Page rendered at 1712345699.9"),
        ("Harbour | Served in 12 ms", "Harbour | Served in 7 ms"),
        ("Posted 5 minutes ago", "Posted an hour ago"),
        ('<a href="/c">5 minutes ago</a>', '<a href="/c">2 hours ago</a>'),
        ("You are visitor <b>999</b>", "You are visitor <b>1,301</b>"),
        ("This page has been viewed 7 times.", "This page has been viewed 12 times."),
        (
            '<div class="ad"><a href="http://b.test/1">Buy rope</a></div>',
            '<div class="ad"><a href="/click?ad=2">Buy oars</a></div>',
        ),
        ('<iframe id="top-ad" src="/1"></iframe>', '<iframe id="top-ad" src="/2"></iframe>'),
        ('<input type="hidden" value="a1">', '<input type="hidden" value="b2">'),
        ('<a href="/out?csrf_token=a1">Leave</a>', '<a href="/out?csrf_token=b2">Leave</a>'),
    ],
)
def test_a_stamp_a_counter_an_advert_or_a_token_is_no_change(row, before, after):
    assert content_key(row(before)) == content_key(row(after, SECOND))


@pytest.mark.parametrize(
    "clock",
    [
        lambda now: f"{now:%H:%M:%S}",
        lambda now: f"<h2>It is {now.isoformat()}</h2>{PROSE}",
        lambda now: f"<p>Starts on 2027-03-01 09:10:00<p>{format_datetime(now, usegmt=True)}",
        lambda now: (now + timedelta(hours=5, minutes=30)).ctime(),
        lambda now: f"{now - timedelta(hours=7):%m/%d/%Y %I:%M:%S %p}",
        lambda now: f"Last updated: {now:%d %B %Y}",
        lambda now: f"Local time: {now + timedelta(hours=2):%H:%M}",
        lambda now: f'<a href="/map?t={now.timestamp():.0f}">map</a> {now.timestamp()}',
        lambda now: f'<meta name="date" content="{now.isoformat()}">',
    ],
)
def test_the_time_of_the_fetch_is_no_change(row, clock):
    assert content_key(row(clock(FIRST))) == content_key(row(clock(SECOND), SECOND))


def test_last_modified_is_a_change_unless_it_follows_the_clock(row):
    def key(modified, at):
        return content_key(row(at=at, headers={"last-modified": format_datetime(modified)}))

    assert key(FIRST, FIRST) == key(SECOND, SECOND)
    assert key(FIRST.replace(year=2020), FIRST) != key(FIRST.replace(year=2021), SECOND)


def test_a_stored_row_has_the_key_of_its_item(row):
    rows = [
        row('<h2>Map</h2><a href="/a" rel="nofollow">map</a><time datetime="2020-01-02"></time>'),
        PageItem(url=URL, body=b"one").row(),
        PageItem(url=URL, body=b"two").row(),
        PageItem(url=URL, body=b"two", problem="it took too long").row(),
        PageItem(url=URL, deleted=True).row(),
        PageItem(url=URL, deleted=True, redirect_to="http://a.test/").row(),
    ]
    stored = pa.Table.from_pylist(rows, PAGES).select(CONTENT_COLUMNS).to_pylist()
    keys = list(map(content_key, rows))
    assert keys == list(map(content_key, stored))
    assert len(set(keys)) == len(rows)
