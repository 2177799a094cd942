"""A corpus of release 0.1.0 has restrictions only in its stored bytes and headers."""

import indexlib
from indexlib.corpus.folders import list_chunks
from indexlib.storage import open_store
from pipelines.change import was_edited
from tests.support.corpora import page
from tests.support.old_formats import add_in_format_1


def test_the_first_build_obeys_what_the_old_converters_passed_over(tmp_path):
    def old(name, text, markup, **columns):
        body = f"<!doctype html><title>{name}</title>{markup}".encode()
        columns = {
            "title": name,
            "body": body,
            "filetype": "html",
            "converter": "html.convert/1",
        } | columns
        add_in_format_1(tmp_path, page(f"http://a.test/{name}", text, **columns))

    old("tag", "ferry one", '<meta name="robots" content="nosnippet">ferry one')
    old("gone", "ferry two", '<meta name="robots" content="noindex max-snippet:50">ferry two')
    old("about", "ferry nosnippet", "ferry nosnippet")
    # Its text was made with a selector, which left the first paragraph out.
    old("part", "ferry four secret", "<p data-nosnippet>Menu<p>ferry four <b data-nosnippet>secret")
    # A pipeline edited its text, so the marked passage is no longer found there.
    old("edit", "ferry six call XXXX", "ferry six <b data-nosnippet>call 0134", fingerprint=1)
    headers = "x-robots-tag: nosnippet\n"
    old("five.txt", "ferry five", "", title="ferry five", filetype="txt", headers=headers)
    indexlib.build(tmp_path)
    with indexlib.open_index(tmp_path) as index:
        snippets = {hit.title: hit.snippet for hit in index.search("ferry").hits}
    assert snippets == {
        "tag": "",
        "about": "ferry nosnippet",
        "part": "ferry four …",
        "five.txt": "",
        "edit": "",
    }
    rows = indexlib.read_corpus(tmp_path).to_pylist()
    assert [row["title"] for row in rows if was_edited(row)] == ["edit"]
    chunks = list_chunks(open_store(tmp_path))
    assert not indexlib.build(tmp_path).published
    assert list_chunks(open_store(tmp_path)) == chunks
