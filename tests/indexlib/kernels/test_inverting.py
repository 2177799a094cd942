"""A segment is encoded a batch at a time, and sorted a share at a time. Neither may show."""

import random
from collections import defaultdict

import pytest

import indexlib
from indexlib.corpus import chunks
from indexlib.kernels._native import Inverter
from indexlib.outline import Section
from indexlib.segment.file import SegmentFile, encode_file
from indexlib.storage.store import seal_of
from indexlib.text.tokens import tokenize
from indexlib.versions.opening import open_version
from tests.support.corpora import WORDS, add, page, prose
from tests.support.indexes import ids, index_of


def test_tokens_are_the_same_wherever_they_fall_in_a_block():
    text = f"See os.path: getHTTPValue, (C++) -j a_B {'x' * 70}Yz. It's 4.2.1 -> é図書 end."
    expected = tokenize(text)
    for before in range(70):
        for after in (0, 1, 20, 70):
            assert tokenize(" " * before + text + " " * after) == expected


def test_a_segment_is_the_same_however_its_rows_are_batched(tmp_path, monkeypatch):
    rng = random.Random(1)

    def row(number):
        text = f"Kites {prose(number, 200)} " + rng.choice(["flying", "flies", "Flew"])
        rare = {
            "lang": "de",
            "headings": ["Kites", prose(number, 2)],
            "category": f"c{number % 3}",
            "nosnippet": [text[6:30]],
            "markdown": f"# {text}",
            "sections": [Section(1, "Kites", "top", "heading", 0, len(text), 0, len(text) + 2)],
        }
        columns = {name: value for name, value in rare.items() if rng.random() < 0.2}
        links = [f"http://a.test/{rng.randrange(60)}" for _ in range(rng.randrange(3))]
        return page(f"http://a.test/{number}", text, links, **columns)

    def data_files(batch_bytes):
        monkeypatch.setattr(chunks, "_BATCH_BYTES", batch_bytes)
        indexlib.build(tmp_path, full=True, threads=1)
        with open_version(tmp_path) as version:
            return [seal_of(segment.data.name) for segment in version.manifest.segments]

    add(tmp_path, *map(row, range(60)))
    add(tmp_path, *map(row, [0, 7, 8, 9, 10, 30, 59]))
    assert data_files(1 << 20) == data_files(10_000) == data_files(1)


@pytest.mark.parametrize("commonest", [0, 2000], ids=["even", "one word fills several shares"])
def test_every_share_of_a_large_segment_keeps_its_documents_and_positions(tmp_path, commonest):
    rng = random.Random(2)
    words = [f"{word}{number}" for word in WORDS for number in range(10)]
    weights = [1 + commonest * (word == "gal5") for word in words]
    texts = [rng.choices(words, weights, k=rng.randrange(1000)) for _ in range(600)]
    holders = defaultdict(set)
    for number, text in enumerate(texts):
        for start in range(len(text) - 1):
            holders[text[start], text[start + 1]].add(str(number))
    rare = sorted(pair for pair, found in holders.items() if len(found) <= 10)
    with index_of(tmp_path, [" ".join(text) for text in texts]) as index:
        for pair in rng.sample(rare, 150):
            assert {*ids(index.search('"{} {}"'.format(*pair)))} == holders[pair]


def test_a_section_in_parts_is_the_same_as_in_one():
    content = random.Random(3).randbytes(30_000)
    parts = [content[:1], b"", content[1:4096], content[4096:20_000], content[20_000:]]
    file = b"".join(encode_file({"a": parts}))
    assert file == b"".join(encode_file({"a": content}))
    assert SegmentFile(file).read("a") == content


def test_a_finished_inverter_takes_nothing_more():
    inverter = Inverter()
    inverter.finish()
    with pytest.raises(RuntimeError, match="out of order"):
        inverter.add_documents(bytes(1))
