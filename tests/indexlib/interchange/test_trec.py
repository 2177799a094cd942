import contextlib
import io
import random

import pytest

from indexlib.errors import InputError
from indexlib.interchange import trec
from indexlib.interchange.entries import Record

PIECES = [
    *(b"<DOC>", b"</DOC>", b"<DOCNO>", b"</DOCNO>", b"<DOCHDR>", b"</DOCHDR>", b"<TEXT>", b"<doc>"),
    *(
        b"</doc>",
        b"<docno>",
        b"<DOCOLDNO>",
        b"</DOCOLDNO>",
        b"<DOC ",
        b"\n",
        b"\r",
        b" ",
        b"<",
        b">",
    ),
    *(b"http://a.example/", b"http://[", b"a: b", b"7", b"\xff\xfe", b"\0", b"\xc3", b"&#60;"),
]


def read(data):
    return list(trec.read(io.BufferedReader(io.BytesIO(data)), "f"))


def written(document_id, body):
    document = {"id": document_id, "url": None, "headers": None, "filetype": "html", "body": body}
    return b"".join(trec.write([document | {"title": "", "text": ""}]))


def fuzz(seed, count):
    """Noise never raises anything but InputError, and never costs the document before it."""
    rng = random.Random(seed)
    sound = written("first", b"<p>kite" + b" " * 500)
    for _ in range(count):
        noise = b"".join(rng.choices(PIECES, k=rng.randrange(30)))
        with contextlib.suppress(InputError):
            read(noise)
        assert read(sound + noise)[0].id == "first", noise
        # As a page or an id, the same noise can't end its document or forge another.
        document_id = f"x{noise.decode('ascii', 'ignore')}x".replace("\0", "")
        entries = read(sound + written(document_id, b"<p>" + noise) + sound)
        assert [entry.id for entry in entries] == ["first", document_id, "first"], noise


def test_fuzzed_files():
    fuzz(seed=1, count=2000)


def test_an_id_that_looks_escaped_comes_back_as_it_was():
    assert read(written("a&#60;<b", b"x"))[0].id == "a&#60;<b"


@pytest.mark.parametrize("block", [1, 7, 64, 100])
def test_a_tag_may_lie_across_blocks(monkeypatch, block):
    data = b"".join(written(str(n), b"<p>" + b"x" * n) for n in range(40))
    whole = read(data)
    monkeypatch.setattr(trec, "_BLOCK_BYTES", block)
    assert read(data) == whole
    assert len(whole) == 40


def test_a_page_may_hold_lower_case_doc_elements():
    (record,) = read(b"<DOC><DOCNO>1</DOCNO><DOCHDR></DOCHDR><doc><a/></doc> end</DOC>")
    assert isinstance(record, Record)
    assert record.body == b"<doc><a/></doc> end"


def test_the_older_format_has_headlines():
    (record,) = read(b"<doc>\n<docno>A1</docno>\n<HL>Tides</HL><TEXT>High</TEXT>\n</doc>\n")
    assert (record.id, record.body.strip()) == ("A1", b"<h1>Tides</h1><div>High</div>")
