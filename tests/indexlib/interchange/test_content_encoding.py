import gzip
import random
import tracemalloc
import zlib
from functools import partial

import brotli
import pytest

from indexlib.interchange.content_encoding import (
    ContentEncodingError,
    CutShortError,
    decode_content,
    zstd,
)

CONTENT = random.Random(1).randbytes(40_000).hex().encode()
to_brotli = partial(brotli.compress, quality=2)
ENCODINGS = [
    ("gzip", gzip.compress),
    ("X-GZip", gzip.compress),
    ("gzip", lambda content: gzip.compress(content[:100]) + gzip.compress(content[100:])),
    ("deflate", zlib.compress),
    ("deflate", partial(zlib.compress, wbits=-15)),
    ("br", to_brotli),
    ("zstd", zstd.compress),
    ("zstd", lambda content: zstd.compress(content[:100]) + zstd.compress(content[100:])),
    ("gzip, br", lambda content: to_brotli(gzip.compress(content))),
    ("zstd,identity\ngzip", lambda content: gzip.compress(zstd.compress(content))),
]


@pytest.mark.parametrize(("header", "encode"), ENCODINGS)
def test_a_body_is_decoded_whole_or_not_at_all(header, encode):
    body = encode(CONTENT)
    assert decode_content(body, header) == decode_content(body, header, len(CONTENT)) == CONTENT
    for length in (1, len(body) // 2, len(body) - 1):
        with pytest.raises(CutShortError) as caught:
            decode_content(body[:length], header)
        assert CONTENT.startswith(caught.value.start)


@pytest.mark.parametrize(("header", "encode"), ENCODINGS)
def test_decoding_stops_at_the_limit(header, encode):
    body = encode(bytes(8_000_000))
    tracemalloc.start()
    content = decode_content(body, header, 100_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert content == bytes(100_001)
    assert peak < 2_000_000


@pytest.mark.parametrize("header", ["", "identity", "UTF-8", "none", "gzip", "zstd"])
def test_a_plain_body_is_read_whatever_it_is_called(header):
    assert decode_content(b"<p>plain", header) == b"<p>plain"


def test_bytes_after_the_stream_are_ignored():
    assert decode_content(gzip.compress(CONTENT) + b"\r\n<!-- 0.2 s -->", "gzip") == CONTENT


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("gzip", gzip.compress(CONTENT)[:-8] + bytes(8)),
        ("br", b"<html>this is no brotli"),
        ("compress", b"\x1f\x9d\x90"),
    ],
    ids=["checksum", "other bytes", "unsupported"],
)
def test_what_cannot_be_decoded_is_an_error(header, body):
    with pytest.raises(ContentEncodingError, match=header):
        decode_content(body, header)
