import codecs
import gzip

import pytest

from indexlib import textfiles
from indexlib.errors import InputError
from indexlib.textfiles import content_lines, numbered_lines, read_text

TEXT = "# seeds\n\n  crèmerie brûlée à côté \nlast"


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
    assert list(content_lines(path)) == [(3, "crèmerie brûlée à côté"), (4, "last")]


def test_a_legacy_encoding_is_detected_also_after_much_ascii(tmp_path):
    russian = "Съешь же ещё этих мягких французских булок, да выпей чаю"
    (tmp_path / "q").write_bytes(b"plain\n" * 20_000 + russian.encode("cp1251"))
    assert list(numbered_lines(tmp_path / "q"))[-1] == (20_001, russian)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"ok\n" * 200 + b"\0\1\0", "line 201: this isn't text"),
        (b"ok\n" + b"x" * 2000, "line 2: longer than"),
        (gzip.compress(b"words\n" * 99)[:-9], "unfinished gzip"),
        (None, "Can't read"),
    ],
    ids=["binary", "long", "cut", "missing"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(textfiles, "MAX_LINE_CHARACTERS", 1000)
    if content:
        (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "f")
