"""Lists and texts at the edges of the formats: many blocks, wide numbers, huge counts."""

import random
import subprocess
import sys

import pytest

import indexlib
from indexlib.kernels._native import use_avx2
from indexlib.maintenance.removal import take_down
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


def test_bursts_and_lulls_in_documents_and_positions(tmp_path, either_decoder):
    rng = random.Random(6)

    def gap():
        return int(2 ** rng.uniform(0, rng.choice([1, 2, 4, 8])))

    texts = []
    while len(texts) < 6000:
        hits = ("pad " * (gap() - 1) + rng.choice(["kite", "kites", "red"]) for _ in range(gap()))
        texts += [*["pad"] * (gap() - 1), " ".join(hits)]
    index = index_of(tmp_path, texts)
    for phrase in ("kite", "red kite", "kite pad pad red", "kite kite kite"):
        found = {index.document(number).id for number, _ in index.top(f'"{phrase}"', len(texts))}
        assert found == {str(n) for n, text in enumerate(texts) if phrase in text.replace("s", "")}


def test_a_union_is_exact_when_its_rarest_word_is_taken_down(tmp_path):
    texts = ["rare"] * 12 + ["common " + "pad " * (number % 40) for number in range(1000)]
    index_of(tmp_path, texts).close()
    for number in range(3):
        take_down(tmp_path, str(number))
    with indexlib.open_index(tmp_path) as index:
        everything = index.top("rare common", 2000, "any", "bm25")
        assert len(everything) == 1009
        for k in (5, 9, 10, 12):
            assert index.top("rare common", k, "any", "bm25") == everything[:k]


def test_ids_that_share_much_and_come_in_any_order_are_found(tmp_path):
    rng = random.Random(7)
    names = [f"{'x' * rng.randrange(300)}{n}{'y' * rng.randrange(40)}" for n in range(500)]
    index = index_of(tmp_path, [{"id": name, "text": "kite"} for name in names])
    assert [index.find(name).id for name in names] == names
    assert index.find("x" * 20) is None


def test_stored_text_comes_back_whole_however_it_compresses(tmp_path):
    rng = random.Random(8)

    def stretch():
        size = int(2 ** rng.uniform(0, 14))
        period = "".join(rng.choices("abcdefgh ijkl0123é東", k=rng.choice([1, 3, 15, 17, size])))
        return (period * (size // len(period) + 1))[:size]

    texts = ["".join(stretch() for _ in range(rng.randint(1, 5))) + "." for _ in range(120)]
    index = index_of(tmp_path, texts)
    assert [index.find(str(number)).text for number in range(len(texts))] == texts


def test_a_word_with_a_list_for_every_language_and_kind_of_hit(tmp_path):
    languages = [
        "en",
        "ca",
        "cs",
        "da",
        "de",
        "es",
        "fi",
        "fr",
        "hu",
        "id",
        "it",
        "nl",
        "no",
        "pl",
        "pt",
        "ro",
        "sv",
        "tr",
    ]
    rows = [
        {"id": f"{lang}{number}", "lang": lang, "text": "pad", field: "kit"}
        for number, field in enumerate(["text", "description"] * 128)
        for lang in languages
    ]
    best = index_of(tmp_path, rows).top("kit", len(rows))
    assert sorted(number for number, _ in best) == list(range(len(rows)))


def test_python_exits_cleanly_while_daemon_threads_search(tmp_path):
    index_of(tmp_path, ["kite"] * 1000).close()
    program = """
import itertools, sys, threading, time, indexlib
index = indexlib.open_index(sys.argv[1])
index.search("kite")
for _ in range(4):
    answers = map(index.search, itertools.repeat("kite"))
    threading.Thread(target=all, args=[answers], daemon=True).start()
time.sleep(0.05)
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path], check=False).returncode == 0


def test_python_exits_cleanly_while_daemon_threads_run_the_kernels_of_a_build():
    program = """
import threading, time
from indexlib.kernels._native import Inverter, page_checksums
def work():
    while True:
        page_checksums([bytes(1 << 16)])
        Inverter().finish()
for _ in range(4):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
