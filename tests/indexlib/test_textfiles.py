import codecs
import gzip

import pytest

from indexlib import textfiles
from indexlib.errors import InputError
from indexlib.textfiles import content_lines, numbered_lines, read_text

TEXT = "# seeds\n\n  Grüße aus der Küche \nlast"


@pytest.mark.parametrize(
    "saved",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        *(TEXT.encode(name) for name in ("utf-16-le", "utf-16-be")),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        gzip.compress(TEXT.encode("utf-16")),
    ],
    ids=range(11),
)
def test_every_way_of_saving_reads_alike(tmp_path, saved):
    path = tmp_path / "my séeds.txt"
    path.write_bytes(saved)
    assert read_text(path) == TEXT
    assert list(content_lines(path)) == [(3, "Grüße aus der Küche"), (4, "last")]


def test_a_legacy_encoding_is_detected_and_named(tmp_path, caplog):
    russian = "Съешь же ещё этих мягких французских булок, да выпей чаю"
    (tmp_path / "q").write_bytes(russian.encode("cp1251"))
    assert list(numbered_lines(tmp_path / "q")) == [(1, russian)]
    assert "is read as cp1251" in caplog.text


@pytest.mark.parametrize("start", ["plain\n" * 200, "BM25 looks like the start of an image\n"])
def test_utf8_is_read_where_the_sample_tells_nothing(tmp_path, monkeypatch, start):
    monkeypatch.setattr(textfiles, "_SAMPLE_BYTES", 1000)
    (tmp_path / "q").write_bytes(f"{start}café".encode())
    assert read_text(tmp_path / "q") == f"{start}café"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\n" * 200 + b"\0\1\0", "line 201: this isn't text"),
        (b"ok\n" + b"x" * 2000, "line 2: longer than"),
        (gzip.compress(b"words\n" * 99)[:-9], "unfinished gzip"),
        (b"ok\n" * 500 + b"caf\xe9\n", "line 501: this isn't valid utf-8"),
        (None, "Can't read"),
    ],
    ids=["binary", "long", "cut", "undecodable", "missing"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(textfiles, "MAX_LINE_CHARACTERS", 1000)
    monkeypatch.setattr(textfiles, "_SAMPLE_BYTES", 1000)
    if content:
        (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "f")
