import gzip
import json
import random
import shutil
from datetime import UTC, datetime

import pytest

from pipelines.convert.converter import Converter
from pipelines.document import Link, Listed, Source
from tests.support import documents
from tests.support.documents import URL

PHRASE = "A red kite circles"
SAMPLES = {
    "pdf": documents.pdf(PHRASE),
    "docx": documents.docx(PHRASE),
    "xlsx": documents.xlsx(PHRASE),
    "pptx": documents.pptx(PHRASE),
    "odt": documents.odt(PHRASE),
    "epub": documents.epub(PHRASE),
    "rtf": documents.rtf(PHRASE).encode(),
    "html": f"\n<!-- c --><!DOCTYPE html><p>{PHRASE}".encode(),
    "xml": f'<?xml version="1.0"?><birds><bird>{PHRASE}</bird></birds>'.encode(),
}
MARCH = datetime(2021, 3, 4, tzinfo=UTC)


@pytest.fixture(scope="module")
def convert():
    with Converter() as converter:

        def convert(body, label="", url=URL):
            body = body.encode() if isinstance(body, str) else body
            return converter.convert(Source(url, body, {"content-type": label}))

        yield convert


@pytest.mark.parametrize("filetype", SAMPLES)
@pytest.mark.parametrize("label", ["", "text/html", "text/plain", "application/msword"])
def test_the_bytes_decide_whatever_the_label(convert, filetype, label):
    document = convert(SAMPLES[filetype], label)
    assert (document.filetype, document.problem) == (filetype, None)
    assert PHRASE in document.text


def test_a_gzipped_file_is_read_as_what_it_holds(convert):
    assert convert(gzip.compress(SAMPLES["pdf"])).content_type == "application/pdf"


@pytest.mark.skipif(not shutil.which("gs"), reason="Ghostscript isn't installed")
def test_postscript(convert):
    assert convert(documents.postscript(PHRASE)).text == PHRASE
    assert "Ghostscript" in convert("%!PS\nnonsense").problem


def test_postscript_without_ghostscript_says_so(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs Ghostscript" in documents.convert(documents.postscript(PHRASE)).problem


def test_a_pdfs_title_date_and_links(convert):
    document = convert(documents.pdf(PHRASE, "Kites"))
    assert (document.title, document.date) == ("Kites", MARCH)
    assert document.links == [Link("https://b.example/", PHRASE)]
    assert convert(documents.pdf(PHRASE, "Microsoft Word - draft3")).title == PHRASE
    assert "scanned" in convert(documents.pdf("")).problem


def test_a_word_files_title_and_emphasis(convert):
    document = convert(documents.docx(PHRASE, "Kites"))
    assert (document.title, document.emphasis) == ("Kites", ["house"])
    assert document.text == f"{PHRASE}\nlighthouse"


def test_markdown(convert):
    text = "<p>Badge</p>\n\n# Kites\n\nA **red** [kite](k.md).\n\n    fly()\n"
    document = convert(
        f"---\ndate: 2021-03-04\n---\n{text}", "text/plain", "https://a.example/R.md"
    )
    assert (document.filetype, document.title, document.date) == ("md", "Kites", MARCH)
    assert (document.text, document.emphasis) == ("Badge\nKites\nA red kite.\nfly()", ["red"])
    assert document.links == [Link("https://a.example/k.md", "kite")]
    assert convert(text, "text/markdown").filetype == "md"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_plain_text_keeps_what_looks_like_markup(convert, encoding):
    document = convert(
        "==\r\nCafé notes\r\n\r\nuse <b> &amp; %PDF-1".encode(encoding), "text/plain"
    )
    assert (document.filetype, document.title) == ("txt", "Café notes")
    assert document.text == "==\nCafé notes\nuse <b> &amp; %PDF-1"


def test_xml_fields_are_separate_and_entities_are_never_expanded(convert, tmp_path):
    (tmp_path / "other").write_text("elsewhere")
    document = convert(
        f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY x SYSTEM "{(tmp_path / "other").as_uri()}">'
        '<!ENTITY y "inside">]><r><title>T</title><a>tide</a><a>li<b>ght</b> &x;&y; R&D</a></r>'
    )
    assert (document.title, document.text) == ("T", "T\ntide\nlight &x;&y; R&D")


@pytest.mark.parametrize("body", [b"\x89PNG\r\n\x1a\n", random.Random(1).randbytes(999)], ids="ab")
def test_what_has_no_converter_says_so_and_is_no_result(convert, body):
    document = convert(body, "text/html")
    assert document.problem.startswith("no converter for")
    assert (document.text, document.noindex, document.fingerprint) == ("", True, None)


@pytest.mark.parametrize("filetype", SAMPLES)
def test_a_damaged_file_costs_only_itself(convert, filetype):
    rng = random.Random(filetype)
    for _ in range(20):
        body = bytearray(SAMPLES[filetype])
        body[rng.randrange(len(body))] = rng.randrange(256)
        document = convert(bytes(body[: rng.randrange(10, 2 * len(body))]))
        assert "the converter failed" not in (document.problem or "")
    assert PHRASE in convert(SAMPLES[filetype]).text


SITEMAP = """
<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="i">
<url><loc> https://a.example/a?b=1&c=2 </loc><lastmod>2021-03-04</lastmod>
<i:image><i:loc>https://a.example/x.png</i:loc></i:image></url>
<url><loc><![CDATA[https://a.example/d?e&f]]></loc><lastmod>soon</lastmod></url>
<url><loc>file:///x</loc></url><url></url></urlset>"""
LISTED = [Listed("https://a.example/a?b=1&c=2", MARCH), Listed("https://a.example/d?e&f")]


@pytest.mark.parametrize(
    ("body", "listed"),
    [
        (SITEMAP, LISTED),
        (SITEMAP.encode("utf-16"), LISTED),
        (gzip.compress(SITEMAP.encode()), LISTED),
        (SITEMAP[: SITEMAP.index("<url><loc>file")], LISTED),
        (
            "<sitemapindex><sitemap><loc>/s.xml?page=2</loc></sitemap></sitemapindex>",
            [Listed("https://a.example/s.xml?page=2", None, True)],
        ),
        (
            "\ufeffhttps://a.example/1\r\n\r\nhttps://a.example/2",
            [Listed("https://a.example/1"), Listed("https://a.example/2")],
        ),
        (
            "<rss><channel><title>News&nbsp;&#xd83d;</title><link>/</link><item><link>/1</link>"
            "<pubDate>Thu, 04 Mar 2021 00:00:00 GMT</pubDate></item>"
            "<item><guid>https://a.example/2</guid></item></channel></rss>",
            [Listed("https://a.example/1", MARCH), Listed("https://a.example/2")],
        ),
        (
            '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/b/"><entry><link rel="edit" '
            'href="e"/><link href="1"/><updated>2021-03-04T00:00:00Z</updated></entry></feed>',
            [Listed("https://a.example/b/1", MARCH)],
        ),
        (
            '<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/"><item><link>/1</link></item></r:RDF>',
            [Listed("https://a.example/1")],
        ),
    ],
    ids=["xml", "utf-16", "gzip", "cut", "index", "text", "rss", "atom", "rdf"],
)
def test_sitemaps_and_feeds_are_known_by_their_bytes(convert, body, listed):
    document = convert(body, "text/html")
    assert (document.listed, document.noindex, document.problem) == (listed, True, None)


def test_a_text_that_only_begins_with_a_url_is_a_document(convert):
    assert convert("https://a.example/\nis where kites live", "text/plain").filetype == "txt"


def test_the_public_documents(convert, public_data):
    folder = public_data / "documents"
    for case in json.loads((folder / "expected.json").read_text()):
        if case["format"] != "ps" or shutil.which("gs"):
            document = convert((folder / case["file"]).read_bytes())
            assert document.filetype == case["format"]
            assert case["phrase"] in " ".join(document.text.split()), case["file"]
