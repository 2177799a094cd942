import gzip
import io
import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from indexlib.corpus.reader import latest_record
from indexlib.corpus.writer import PageWriter
from indexlib.takedowns.visible import read_corpus
from pipelines.convert.converter import Converter
from pipelines.items import PageItem
from tests.support.corpora import command
from tests.support.documents import pdf

KITES = "<title>Kites</title><h1>Crèmerie</h1><p>Ends with </DOC> <a href=b>on</a>".encode("cp1252")
HEADERS = {
    "content-type": "text/html; charset=cp1252",
    "content-encoding": "gzip",
    "set-cookie": "secret=1",
    "x-note": "é",
}
PAGES = {"kites": KITES, "report": pdf("Tide tables"), "hidden": b"<p>withdrawn"}
COMPARED = ["id", "url", "has_own_id", "title", "text"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    data = tmp_path_factory.mktemp("corpus")
    with Converter() as converter, PageWriter(data) as writer:
        for name, body in [("kites", b"<p>superseded"), *PAGES.items(), ("gone", b"<p>gone")]:
            item = PageItem(url=f"https://a.example/{name}", status=200, headers=HEADERS, body=body)
            item.fill(converter.convert(item.raw()))
            writer.add(item.row())
        writer.add(PageItem(url="https://a.example/gone", deleted=True).row())
        writer.add(PageItem(url=None, id="a <b>\nc", title="Nö\r\nX: y", text="1 < 2\n&amp;").row())
    return data


@pytest.fixture
def data(corpus, tmp_path, capsys):
    shutil.copytree(corpus, tmp_path / "data")
    assert command(capsys, tmp_path / "data", "remove", "https://a.example/hidden")[0] == 0
    return tmp_path / "data"


def rows(data, columns):
    found = read_corpus(data, columns).sort_by("id").to_pylist()
    return [row | {"title": " ".join(row["title"].split())} for row in found]


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(
    ("kind", "columns"),
    [
        ("jsonl", [*COMPARED, "headings", "links", "fetched_at", "date"]),
        ("warc", [*COMPARED, "headings", "links", "fetched_at", "date", "status"]),
        ("trec", ["id", "url", "has_own_id", "title"]),
    ],
    ids=["jsonl", "warc", "trec"],
)
def test_an_export_imports_as_the_same_live_documents(data, capsys, kind, columns, suffix):
    out, copy = data / f"out{suffix}", data / "copy"
    assert "Wrote 3 documents" in command(capsys, data, "export", "--format", kind, out)[1]
    content = gzip.decompress(out.read_bytes()) if suffix else out.read_bytes()
    assert not any(word in content for word in (b"withdrawn", b"superseded", b"secret", b"/gone"))
    assert command(capsys, copy, "import", out)[::2] == (0, "")
    columns = [*columns, *(["links"] if kind == "trec" else [])]
    expected = rows(data, columns)
    if kind == "trec":
        expected[2]["links"] = []  # a PDF is written as its text
    assert rows(copy, columns) == expected


def test_a_chunk_of_one_corpus_imports_into_another(corpus, tmp_path, capsys):
    chunks = sorted((corpus / "corpus" / "pages").glob("*.parquet"))
    assert command(capsys, tmp_path, "import", *chunks)[::2] == (0, "")
    assert rows(tmp_path, [*COMPARED, "body"]) == rows(corpus, [*COMPARED, "body"])


def test_warcio_reads_our_warc_with_its_digests(data, capsys):
    command(capsys, data, "export", "--format", "warc", data / "out.warc.gz")
    with (data / "out.warc.gz").open("rb") as stream:
        bodies = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(stream, check_digests="raise")
            if record.rec_type == "response"
        }
    assert bodies == {f"https://a.example/{name}": PAGES[name] for name in ("kites", "report")}


def test_whoosh_searches_our_export(data, capsys):
    assert command(capsys, data, "export", "--format", "whoosh", data / "w")[0] == 0
    from whoosh import index

    with index.open_dir(data / "w").searcher() as searcher:
        assert [hit["id"] for hit in searcher.find("text", "table")] == ["https://a.example/report"]
        assert searcher.doc_count() == 3
    status, _, errors = command(capsys, data, "export", "--format", "whoosh", data / "w")
    assert (status, "already exists" in errors) == (2, True)


def test_standard_output_holds_only_the_documents(data, capsys):
    _, out, _ = command(capsys, data, "export", "--format", "jsonl", "-")
    assert len([json.loads(line) for line in out.splitlines()]) == 3


def test_without_a_corpus_nothing_is_written(tmp_path, capsys):
    status, _, errors = command(capsys, tmp_path, "export", "--format", "trec", tmp_path / "out")
    assert (status, "no corpus" in errors, (tmp_path / "out").exists()) == (1, True, False)


def archive(*responses):
    writer = BufferWARCWriter(gzip=False)
    for name, status, headers, body in responses:
        http = StatusAndHeaders(status, list(headers.items()), protocol="HTTP/1.1")
        url = f"https://a.example/{name}"
        writer.write_record(
            writer.create_warc_record(
                url, "response", io.BytesIO(body), len(body), http_headers=http
            )
        )
    return writer.get_contents()


def test_an_archives_answers_are_read_as_a_crawl_would(tmp_path, capsys):
    packed = gzip.compress(b"<p>packed")
    chunked = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    whole = archive(
        ("a", "200 OK", {"Transfer-Encoding": "chunked", "Content-Encoding": "gzip"}, chunked),
        ("old", "301 Moved", {"Location": "a"}, b""),
        ("busy", "503 Busy", {}, b"<p>later"),
        ("logo", "200 OK", {}, b"GIF89a"),
        ("last", "200 OK", {}, b"<p>cut off in the middle"),
    )
    (tmp_path / "a.warc").write_bytes(whole[:-12])
    status, out, errors = command(capsys, tmp_path, "import", tmp_path / "a.warc")
    assert read_corpus(tmp_path, ["text"]).to_pylist() == [{"text": "packed"}]
    assert latest_record(tmp_path, "https://a.example/old")["redirect_to"] == "https://a.example/a"
    assert "status 503: 1" in out
    assert "image/gif: 1" in out
    assert (status, "record 5: the file ends in the middle" in errors) == (1, True)


@pytest.mark.skipif(not shutil.which("wget"), reason="wget isn't installed")
def test_we_read_wgets_warc(tmp_path, capsys):
    (tmp_path / "index.html").write_text("<p>home <a href=r.pdf>r</a> <a href=missing>m</a>")
    (tmp_path / "r.pdf").write_bytes(pdf("Tide tables"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        subprocess.run(["wget", "-qr", "--no-proxy", "--warc-file=site", url], cwd=tmp_path)
        server.shutdown()
    assert command(capsys, tmp_path, "import", tmp_path / "site.warc.gz")[0] == 0
    assert read_corpus(tmp_path, ["url", "text"]).sort_by("url").to_pylist() == [
        {"url": url, "text": "home r m"},
        {"url": f"{url}r.pdf", "text": "Tide tables"},
    ]
