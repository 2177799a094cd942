"""Seeded fuzzing of the tokenizer, the query parser and the segment reader.

FRESHDEX_TEST_FUZZ multiplies the number of inputs.
"""

import os
import random
import re

import pytest

import indexlib
from indexlib.kernels._native import (
    features_of,
    join_blocks,
    nesting_of,
    one_line,
    tidy_lines,
    without_link_targets,
)
from indexlib.segment.file import SegmentFile
from indexlib.text.folding import fold
from indexlib.text.tokens import tokenize
from indexlib.versions.opening import open_version
from tests.support.indexes import index_of

SCALE = int(os.environ.get("FRESHDEX_TEST_FUZZ", "1"))
TEXT = [*"aAbZ09__..++## \n\t-'\x00\x1f\x1béß東京한ก\u0301\u200d\u00adﷺ😀ｶﾞ", "kite", "HTTPServer"]
TEXT += [*"$%@*>:={[/\\\u2010\u200cکプの", " -", "->>"]
SYNTAX = [
    *'"“()()-+*:/ ',
    *(" AND ", " OR ", " NOT ", " NEAR ", " NEAR/2 ", " NEAR/0 ", " NEAR/99999999999 ", " ", " "),
    *("title:", "url:", "anchor:", "site:", "lang:", "link:", "before:", "after:", "contains:"),
    *("category:", "filetype:", "2024", "0000", "-13-", "http://", "[", "%", "\ud800"),
]


def noise(rng, pieces, most):
    def piece():
        code = rng.randrange(0xD7FF) if rng.random() < 0.9 else rng.randrange(0xE000, 0x110000)
        return chr(code) if rng.random() < 0.1 else rng.choice(pieces)

    return "".join(piece() for _ in range(rng.randrange(most)))


def test_tokens_are_ordered_pieces_of_the_text():
    rng = random.Random(1)
    for _ in range(3000 * SCALE):
        text = noise(rng, TEXT, 40)
        tokens = tokenize(text)
        assert all(token and token in text and fold(token) for token, _, _ in tokens), text
        positions = [position for _, position, _ in tokens]
        assert positions == sorted(positions), text
        assert set(positions) == set(range(len(set(positions)))), text


def test_the_kernels_of_conversion_take_any_text():
    rng = random.Random(5)
    for _ in range(2000 * SCALE):
        text = noise(rng, [*TEXT, "<", "</", "\xa0", "\x7f"], 40)
        joined = join_blocks(text)
        assert join_blocks(joined.replace("\n", "\0")) == joined
        assert all(line == line.strip(" ") and "  " not in line for line in joined.split("\n"))
        assert list(filter(str.isalnum, joined)) == list(filter(str.isalnum, text))
        assert one_line(text) == joined.replace("\n", " ")
        assert tidy_lines(text.split("\0")) == joined.splitlines()
        assert one_line(f"\ud800{text}") == one_line(f"?{text}")
        assert features_of(text.encode())[1] >= 1
        assert nesting_of(text.encode())[0] <= text.count("<")


def test_links_lose_their_targets_and_nothing_else():
    rng = random.Random(7)
    target = re.compile(r"\]\([a-z]++:[^ \n()]*+(?:\([^ \n()]*+\)[^ \n()]*+)*+\)")
    assert without_link_targets("[é](http://a/b_(c)) [d](#e)".encode()) == "[é] [d](#e)".encode()
    for _ in range(5000 * SCALE):
        markdown = noise(rng, ["](a:", "](", *"()): \naAé]!"], 14)
        assert without_link_targets(markdown.encode()).decode() == target.sub("]", markdown)


def test_any_text_is_found_by_itself_as_a_phrase(tmp_path):
    rng = random.Random(2)
    texts = [noise(rng, TEXT, 25) for _ in range(300 * SCALE)]
    index = index_of(tmp_path, texts)
    for number, text in enumerate(texts):
        if tokenize(text) and not set(text) & set('"“”„«»「」'):
            hits = index.search(f'"{text}"', k=len(texts), ranking="bm25").hits
            (hit,) = [hit for hit in hits if hit.id == str(number)] or pytest.fail(ascii(text))
            assert hit.snippet in text
            assert hit.highlights, ascii(text)
            assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)


def test_any_query_gets_an_answer_or_a_clear_refusal(tmp_path):
    rng = random.Random(3)
    index = index_of(tmp_path, [noise(rng, TEXT, 200) for _ in range(50)])
    answered = 0
    for _ in range(2500 * SCALE):
        query = noise(rng, TEXT + SYNTAX * 2, 14)
        try:
            answer = index.search(query, match=rng.choice(["auto", "any"]), explain=True)
        except indexlib.QueryError as refusal:
            assert "only excludes" in str(refusal), ascii(query)
        else:
            answered += bool(answer.hits)
        assert len(index.complete(query, 3)) <= 3
    assert answered > 500


def test_a_damaged_file_gives_the_right_answer_or_an_error(tmp_path):
    rng = random.Random(4)
    words = [f"w{number}" for number in range(3000)]
    with index_of(tmp_path, [" ".join(rng.choices(words, k=60)) for _ in range(600)]) as index:
        queries = ["w1 w2", "w29*", '"w5 w6" OR w2999']
        expected = [index.search(query).hits for query in queries]
    with open_version(tmp_path) as version:
        segment = version.manifest.segments[0]
        files = [version.path(file) for file in (segment.data, segment.anchors, segment.signals)]
    outcomes = set()
    for _ in range(150 * SCALE):
        file = rng.choices(files, [6, 1, 1])[0]
        whole = file.read_bytes()
        damaged = bytearray(whole)
        damaged[rng.randrange(rng.choice([40, len(whole)]))] ^= 1 << rng.randrange(8)
        file.write_bytes(damaged[: rng.choice([None, None, None, rng.randrange(len(whole))])])
        with pytest.raises(indexlib.DamagedError, match=file.name):
            SegmentFile(file).verify()
        try:
            with indexlib.open_index(tmp_path) as index:
                assert [index.search(query).hits for query in queries] == expected
            outcomes.add("answered")
        except indexlib.DamagedError:
            outcomes.add("refused")
        file.write_bytes(whole)
    assert "refused" in outcomes
