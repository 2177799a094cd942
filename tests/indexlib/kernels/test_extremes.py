"""Lists and texts at the edges of the formats: many blocks, wide numbers, huge counts."""

import random

import pytest

from indexlib.kernels._native import use_avx2
from tests.support.indexes import ids, index_of, marked


@pytest.fixture(params=[True, False], ids=["avx2", "portable"])
def either_decoder(request):
    use_avx2(request.param)
    yield
    use_avx2(True)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    rng = random.Random(9)
    shares = {"all": 1, "half": 0.5, "some": 0.05, "few": 0.002}
    texts = [
        " ".join(w for w, p in shares.items() if rng.random() < p for _ in range(rng.randint(1, 4)))
        + " pad" * rng.randrange(30)
        for _ in range(20_000)
    ]
    return index_of(tmp_path_factory.mktemp("many"), texts), [set(text.split()) for text in texts]


@pytest.mark.parametrize("words", ["all", "half some", "all few", "all half some few", "pad some"])
@pytest.mark.parametrize(("match", "combine"), [("all", all), ("any", any)])
def test_pruning_over_many_windows_changes_nothing(many, either_decoder, words, match, combine):
    index, texts = many
    everything = index.top(words, 30_000, match, "bm25")
    assert len(everything) == sum(combine(w in text for w in words.split()) for text in texts)
    for k in (1, 10, 500):
        assert index.top(words, k, match, "bm25") == everything[:k]


def test_a_deadline_gives_a_partial_answer_that_says_so(many):
    index, _ = many
    answer = index.search("all half", deadline=0)
    assert 0 < answer.coverage < 1
    assert answer.hits
    assert not answer.total_is_exact


def test_a_word_with_more_hits_than_the_skip_table_can_say(tmp_path, either_decoder):
    texts = ["echo"] * 300 + ["echo " * 70_000 + "last word"]
    index = index_of(tmp_path, texts)
    assert index.document(index.top("echo", 1, ranking="bm25")[0][0]).id == "300"
    (hit,) = index.search('"echo last word"').hits
    assert marked(hit) == ["echo", "last", "word"]


def test_a_very_long_token_is_found_by_its_start(tmp_path):
    index = index_of(tmp_path, ["x" * 5000 + " after", "é" * 5000])
    assert ids(index.search("x" * 300)) == ["0"]
    assert ids(index.search("é" * 300)) == ["1"]
    assert len(index.search("after").hits[0].snippet) < 700


def test_documents_without_words(tmp_path):
    index = index_of(
        tmp_path, ["...", {"id": "titled", "title": "Only a title", "text": ""}, "word"]
    )
    assert ids(index.search("title")) == ["titled"]
    assert ids(index.search("word")) == ["2"]
