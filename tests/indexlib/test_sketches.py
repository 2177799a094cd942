import random
import string

import pytest

from indexlib.sketches import are_near_duplicates, fingerprint, near_duplicate_pairs, sketch
from tests.support.corpora import unpack


def words(seed, count):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(count))


def alike(first, second):
    return bool(are_near_duplicates(unpack([first]), unpack([second]))[0])


@pytest.mark.parametrize("length", [200, 1000, 20_000])
def test_a_timestamp_makes_a_near_duplicate(length):
    text = words(1, length)
    first, second = f"{text} Printed 2024-01-02 10:11:12", f"{text} Printed 2025-03-04 23:59:01"
    assert fingerprint("T", first) != fingerprint("T", second)
    assert alike(sketch("T", first), sketch("T", second))


@pytest.mark.parametrize("length", [0, 20, 200, 1000])
def test_another_sentence_makes_another_page(length):
    for seed in range(30):
        first, second = (f"{words(seed, length)} {words(-seed - n, 8)}" for n in (100, 200))
        assert not alike(sketch("T", first), sketch("T", second))


def test_a_shared_menu_earns_no_allowance():
    menu = words(1, 500)
    first, second = (sketch("T", f"{menu} The kite is {c}.", len(menu)) for c in ("red", "blue"))
    assert not alike(first, second)


def test_another_title_makes_another_page():
    assert not alike(sketch("Item 1", words(1, 500)), sketch("Item 2", words(1, 500)))


def test_text_without_spaces_is_compared_by_its_characters():
    rng = random.Random(2)
    text, other = ("".join(chr(rng.randrange(0x4E00, 0x9000)) for _ in range(600)) for _ in "ab")
    assert alike(sketch("", text), sketch("", text[:300] + "々" + text[301:]))
    assert not alike(sketch("", text), sketch("", text[:570] + other[:30]))


def test_pairs_are_found_among_many_in_any_order():
    texts = [words(seed, 300) for seed in range(200)]
    texts += [f"{text} visitor 17" for text in texts[:50]]
    order = random.Random(3).sample(range(250), 250)
    pairs = near_duplicate_pairs(unpack([sketch("", texts[n]) for n in order]))
    found = {frozenset((order[a], order[b])) for a, b in zip(*pairs, strict=True)}
    assert found == {frozenset((n, 200 + n)) for n in range(50)}


def test_nothing_to_compare():
    assert sketch("Title", "") is None
    assert len(near_duplicate_pairs(unpack([]))[0]) == 0
