"""Stored text is decompressed in parts, and words are counted without the tokenizer."""

import random
from array import array
from itertools import accumulate, pairwise

import indexlib
from indexlib.schema import STORED_FIELDS
from indexlib.segment.file import SegmentFile, encode_file
from indexlib.segment.stored import SEPARATOR, StoredEncoder, StoredFields
from tests.support.corpora import add, page

PIECES = ["kite", "pg_dump", "__", "C++", "-j", "--dry-run", "a.b.c", "x->y", "%s%d", "{{", "4.2"]
PIECES += ["größe", "図書館", "é", "—", "HashMap", "$PATH", "/etc/hosts", "it's", "\n", "=" * 200]


def test_records_of_any_size_and_redundancy_come_back_whole():
    rng = random.Random(1)

    def value():
        size = rng.choices([0, 5, 300, 8192, 30_000], [3, 9, 9, 1, 1])[0]
        period = rng.choice([1, 2, 7, 15, 16, 17, 40, size + 1])
        return (bytes(rng.choices(range(0xF0), k=period)) * (size // period + 1))[:size]

    records = [{name: value() for name in STORED_FIELDS} for _ in range(150)]
    joined = [SEPARATOR.join(record.values()) for record in records]
    encoder, bounds = StoredEncoder(), [0, 1, 2, 3, 40, 41, 150]
    for first, end in pairwise(bounds):
        ends = [*accumulate(map(len, joined[first:end]), initial=encoder.size)][1:]
        encoder.add(array("Q", ends).tobytes(), memoryview(b"".join(joined[first:end])))
    sections = encoder.finish()
    stored = StoredFields(SegmentFile(b"".join(encode_file(sections))))
    assert [stored.read(row) for row in range(len(records))] == records


def test_a_match_far_into_any_text_is_the_one_that_is_highlighted(tmp_path):
    rng = random.Random(2)

    def filler(pieces):
        words = rng.choices(pieces, k=rng.choice([1, 30, 300, 3000]))
        return "".join(word + rng.choice([" ", " ", " ", "", ", "]) for word in words)

    kinds = PIECES, [piece for piece in PIECES if piece.isascii()]
    texts = [f"{filler(kinds[n % 2])} needle {filler(PIECES)}" for n in range(80)]
    add(tmp_path, *(page(f"http://a.test/{n}", text) for n, text in enumerate(texts)))
    indexlib.build(tmp_path)
    with indexlib.open_index(tmp_path) as index:
        hits = [hit for n in range(80) for hit in index.search(f"needle site:a.test/{n}").hits]
    assert len(hits) >= len(texts)
    for hit in hits:
        assert [hit.snippet[start:end] for start, end in hit.highlights] == ["needle"]
